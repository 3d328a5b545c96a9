"""MySQL's Sakila sample database arrives equal. Runs only with --sakila=FILE, as the dump is not part of Weir."""

import gzip
import subprocess

import pytest

from harness import Column, Table, differences, wait_until_equal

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


def load(config, source, other, target):
    """Fills both MySQL databases, and makes the tables in the target."""
    dump = gzip.decompress(config.getoption("sakila").read_bytes())
    for database in (source, other):
        subprocess.run(database.server.client_command(database), input=dump, check=True)
    tables = [describe(source, name) for (name,) in source.query("SHOW TABLES")]
    assert len(tables) == 16
    for table in tables:
        table.create(target)
    return tables


def test_all_tables_copy_equal_in_batch_there_and_back(pytestconfig, source, original, target, weir):
    tables = load(pytestconfig, source, original, target)
    weir.run("".join(table.copy_script(original, target, "OVERWRITE") for table in tables), "-p", "2")
    source.execute(
        "SET foreign_key_checks = 0; GRANT INSERT, UPDATE ON * TO weir;"
        + "".join(f"DELETE FROM {table.name};" for table in tables)
    )
    # The tables refer to each other in a circle, so no order of copying would satisfy the foreign keys.
    script = "".join(table.copy_script(target, source) for table in tables)
    weir.run(
        script.replace(
            f":{source.port}/{source.name}", f":{source.port}/{source.name}?sessionVariables=foreign_key_checks=0"
        ),
        "-p",
        "2",
    )
    assert sum(target.count(table.name) for table in tables) > 40_000
    for table in tables:
        assert not differences(original, target, table.name) + differences(original, source, table.name)


def test_all_tables_arrive_equal_by_snapshot_and_by_binlog(pytestconfig, source, original, target, weir):
    tables = load(pytestconfig, source, original, target)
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
