"""Fixtures for tests that drive real processes. Each pytest-xdist worker has servers of its own.

A test that needs other server settings, or that stops a server, starts its own: `with MariaDB("--skip-log-bin")`.
"""

import pytest

from harness import Cluster, MariaDB, MySQL, PostgreSQL, RunningServer, Weir


@pytest.fixture(scope="session")
def mariadb():
    with MariaDB() as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    # Syncing guards against a crash of the machine, which no test causes.
    with PostgreSQL("--fsync=off") as server:
        yield server


@pytest.fixture(scope="session")
def mysql(pytestconfig):
    with MySQL(pytestconfig.getoption("mysqld"), "--skip-log-bin", "--innodb-flush-log-at-trx-commit=2") as server:
        yield server


@pytest.fixture(scope="session")
def opengauss(pytestconfig):
    return RunningServer(pytestconfig.getoption("opengauss"))


def pytest_generate_tests(metafunc):
    like_mysql = ["mariadb", *(["mysql"] if metafunc.config.getoption("mysqld") else [])]
    like_postgres = ["postgres", *(["opengauss"] if metafunc.config.getoption("opengauss") else [])]
    for fixture, servers in {"my": like_mysql, "pg": like_postgres, "db": like_mysql + like_postgres}.items():
        if fixture in metafunc.fixturenames:
            metafunc.parametrize(fixture, servers, indirect=True)


def fresh_database(server, writable=False):
    database = server.create_writable_database() if writable else server.create_database()
    yield database
    server.drop_database(database)


@pytest.fixture
def source(mariadb):
    """An empty database on the shared MariaDB."""
    yield from fresh_database(mariadb)


@pytest.fixture
def target(postgres):
    """An empty database on the shared PostgreSQL."""
    yield from fresh_database(postgres)


@pytest.fixture
def db(request):
    """An empty database that Weir may write to, on each server in turn."""
    yield from fresh_database(request.getfixturevalue(request.param), writable=True)


@pytest.fixture
def my(request):
    """The same, on each server that speaks MySQL's protocol."""
    yield from fresh_database(request.getfixturevalue(request.param), writable=True)


@pytest.fixture
def pg(request):
    """The same, on each that speaks PostgreSQL's."""
    yield from fresh_database(request.getfixturevalue(request.param), writable=True)


@pytest.fixture
def weir():
    with Weir() as launcher:
        yield launcher
        for process in launcher.processes:
            if process.stderr:
                print(process.describe())  # pytest shows this only if the test failed
        if reports := launcher.sanitizer_reports():
            pytest.fail("\n".join(reports), pytrace=False)


@pytest.fixture
def cluster(weir):
    """A JobManager and two TaskManagers of two slots each."""
    return Cluster(weir)
