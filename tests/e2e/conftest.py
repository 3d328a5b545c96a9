"""Fixtures for tests that drive real processes. Each pytest-xdist worker has servers of its own.

A test that needs other server settings, or that stops a server, starts its own: `with MariaDB("--skip-log-bin")`.
"""

import pytest

from harness import Cluster, MariaDB, PostgreSQL, Weir


@pytest.fixture(scope="session")
def mariadb():
    with MariaDB() as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    # Syncing guards against a crash of the machine, which no test causes.
    with PostgreSQL("--fsync=off") as server:
        yield server


def fresh_database(server):
    database = server.create_database()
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
