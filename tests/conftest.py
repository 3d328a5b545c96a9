"""Command-line options. pytest reads them before it looks into the folders below this one."""

from pathlib import Path


def pytest_addoption(parser):
    parser.addoption("--sakila", type=Path, metavar="FILE", help="also sync this gzipped dump of the Sakila database")
    parser.addoption("--mysqld", type=Path, metavar="PROGRAM", help="also run the JDBC tests on this MySQL server")
    parser.addoption(
        "--opengauss", metavar="URL", help="also run them on postgresql://user:password@host:port/postgres"
    )


def pytest_ignore_collect(collection_path, config):
    return True if collection_path.name == "test_sakila.py" and not config.getoption("sakila") else None
