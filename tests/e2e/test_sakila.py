"""MySQL's Sakila sample database arrives equal. Runs only with --sakila=FILE, as the dump is not part of Weir."""

import gzip
import subprocess

import pytest

from harness import Column, Table, wait_until_equal

# From MySQL's type to Weir's and PostgreSQL's.
TYPES = {
    "tinyint(1)": ("BOOLEAN", "BOOLEAN"),
    "tinyint(3) unsigned": ("SMALLINT", "SMALLINT"),
    "smallint(6)": ("SMALLINT", "SMALLINT"),
    "smallint(5) unsigned": ("INT", "INT"),
    "mediumint(8) unsigned": ("BIGINT", "BIGINT"),
    "int(11)": ("INT", "INT"),
    "year(4)": ("INT", "INT"),
    "decimal(4,2)": ("DECIMAL(4, 2)", "NUMERIC(4, 2)"),
    "decimal(5,2)": ("DECIMAL(5, 2)", "NUMERIC(5, 2)"),
    "datetime": ("TIMESTAMP(0)", "TIMESTAMP(0)"),
    "timestamp": ("TIMESTAMP_LTZ(0)", "TIMESTAMPTZ(0)"),
    "blob": ("BYTES", "BYTEA"),
    **dict.fromkeys(["char", "varchar", "text", "enum", "set"], ("STRING", "TEXT")),
}


def describe(database, name):
    columns = []
    for column, mysql_type, *_ in database.query(f"SHOW COLUMNS FROM {name}"):
        weir_type, postgres_type = TYPES.get(mysql_type) or TYPES[mysql_type.partition("(")[0]]
        columns.append(Column(column, weir_type, postgresql=postgres_type))
    key = [row[4] for row in database.query(f"SHOW INDEX FROM {name} WHERE key_name = 'PRIMARY'")]
    return Table(name, columns, key=", ".join(key))


@pytest.fixture
def original(mariadb):
    """A second copy, to fill the source from again."""
    database = mariadb.create_database()
    yield database
    mariadb.drop_database(database)


def test_all_tables_arrive_equal_by_snapshot_and_by_binlog(pytestconfig, source, original, target, weir):
    dump = gzip.decompress(pytestconfig.getoption("sakila").read_bytes())
    for database in (source, original):
        subprocess.run(database.server.client_command(database), input=dump, check=True)
    tables = [describe(source, name) for (name,) in source.query("SHOW TABLES")]
    assert len(tables) == 16
    for table in tables:
        table.create(target)
    job = weir.start_script("".join(table.sync_script(source, target) for table in tables))

    def rows_once_equal():
        for table in tables:
            wait_until_equal(source, target, table.name, watch=[job])
        return sum(target.count(table.name) for table in tables)

    def for_each_table(statement):
        source.execute("SET foreign_key_checks = 0;" + ";".join(statement.format(table.name) for table in tables))

    all_rows = sum(original.count(table.name) for table in tables)
    assert rows_once_equal() == all_rows > 40_000
    for_each_table("DELETE FROM {0}")
    assert rows_once_equal() == 0
    for_each_table(f"INSERT INTO {{0}} SELECT * FROM {original.name}.{{0}}")
    assert rows_once_equal() == all_rows
    assert job.stop() == 0
