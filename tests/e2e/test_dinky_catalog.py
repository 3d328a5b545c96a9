"""Catalogs in Dinky's tables. Dinky itself is not run: its side is the layout that is written out here."""

import pytest

from catalogs import use_catalog
from generated import DISCARD, PRINT, numbers
from harness import cdc_options, create_table, free_port, wait_until
from sources import wait_for_changes

TIMES = "update_time DATETIME, create_time DATETIME NOT NULL DEFAULT NOW()"
S = "VARCHAR(255)"
# As Dinky 0.6.6 makes them, whose properties hold 255 characters.
OLD_TABLES = {
    "database": f"id INT AUTO_INCREMENT PRIMARY KEY, database_name {S} NOT NULL, description {S}",
    "database_property": f"`key` {S}, `value` {S}, database_id INT, PRIMARY KEY (`key`, database_id)",
    "table": f"id INT AUTO_INCREMENT PRIMARY KEY, table_name {S} NOT NULL, table_type {S} NOT NULL, "
    f"database_id INT NOT NULL, description {S}",
    "table_property": f"`key` {S}, `value` {S}, table_id INT, PRIMARY KEY (`key`, table_id)",
    "column": f"column_name {S}, column_type {S} NOT NULL, data_type {S} NOT NULL, expr {S}, description {S} NOT NULL, "
    "table_id INT, `primary` BIT(1), PRIMARY KEY (table_id, column_name)",
    "function": f"id INT AUTO_INCREMENT PRIMARY KEY, function_name {S} NOT NULL, class_name {S} NOT NULL, "
    f"database_id INT NOT NULL, function_language {S}",
}

DECLARATION = """CREATE TABLE orders (
  id INT COMMENT '编号', price DECIMAL(10, 3), t TIMESTAMP(3), part STRING, twice AS `id` * 2,
  name STRING METADATA FROM 'file.name' VIRTUAL,
  WATERMARK FOR t AS `t` - INTERVAL '5' SECOND, PRIMARY KEY (id, part) NOT ENFORCED
) COMMENT 'it''s \\ 🌊' PARTITIONED BY (part)
WITH ('connector' = 'filesystem', 'path' = '${FOLDER}', 'format' = 'json');
"""
PROPERTIES = {
    "schema.0.name": "id",
    "schema.0.data-type": "INT NOT NULL",
    "schema.0.comment": "编号",
    "schema.1.name": "price",
    "schema.1.data-type": "DECIMAL(10, 3)",
    "schema.2.name": "t",
    "schema.2.data-type": "TIMESTAMP(3)",
    "schema.3.name": "part",
    "schema.3.data-type": "VARCHAR(2147483647) NOT NULL",
    "schema.4.name": "twice",
    "schema.4.data-type": "INT NOT NULL",
    "schema.4.expr": "`id` * 2",
    "schema.5.name": "name",
    "schema.5.data-type": "VARCHAR(2147483647)",
    "schema.5.metadata": "file.name",
    "schema.5.virtual": "true",
    "schema.primary-key.name": "PK_id_part",
    "schema.primary-key.columns": "id,part",
    "schema.watermark.0.rowtime": "t",
    "schema.watermark.0.strategy.expr": "`t` - INTERVAL '5' SECOND",
    "schema.watermark.0.strategy.data-type": "TIMESTAMP(3)",
    "partition.keys.0.name": "part",
    "comment": "it's \\ 🌊",
    "connector": "filesystem",
    "path": "${FOLDER}",
    "format": "json",
}


def install_dinky(database):
    for name, columns in OLD_TABLES.items():
        database.execute(f"CREATE TABLE metadata_{name} ({columns}, {TIMES}) COLLATE utf8mb4_general_ci")
    database.execute("INSERT INTO metadata_database (id, database_name) VALUES (7, 'default_database')")


def store(database, name, properties, kind="TABLE"):
    database.execute(
        "INSERT INTO metadata_table (table_name, table_type, database_id) VALUES (%s, %s, 7)", [name, kind]
    )
    number = database.value("SELECT MAX(id) FROM metadata_table")
    for key, value in properties.items():
        database.execute(
            "INSERT INTO metadata_table_property (`key`, `value`, table_id) VALUES (%s, %s, %s)", [key, value, number]
        )
    return number


def stored(database, name):
    join = "metadata_table_property JOIN metadata_table ON id = table_id"
    return dict(database.query(f"SELECT `key`, `value` FROM {join} WHERE table_name = %s", [name]))


def names(database):
    return sorted(name for (name,) in database.query("SELECT table_name FROM metadata_table"))


def test_dinky_can_open_what_weir_writes(weir, my):
    weir.run(use_catalog(my) + DECLARATION + "CREATE VIEW v COMMENT 'few' AS SELECT part, id FROM orders")
    assert stored(my, "orders") == PROPERTIES
    assert my.query("SELECT table_name, table_type, description FROM metadata_table ORDER BY id") == [
        ("orders", "TABLE", PROPERTIES["comment"]),
        ("v", "VIEW", "few"),
    ]
    assert stored(my, "v") == {
        "OriginalQuery": "SELECT part, id FROM orders",
        "ExpandedQuery": "SELECT part, id FROM `c`.`default_database`.`orders`",
    }
    assert my.query("SELECT column_name, column_type, data_type, description FROM metadata_column ORDER BY 1") == [
        ("id", "physical", "INT NOT NULL", ""),
        ("part", "physical", "VARCHAR(2147483647) NOT NULL", ""),
    ]


def test_weir_opens_what_dinky_wrote(weir, my):
    install_dinky(my)
    store(my, "orders", PROPERTIES)
    expanded = "SELECT `orders`.`twice`, `orders`.`name`\nFROM `c`.`default_database`.`orders` AS `orders`"
    view = store(my, "v", {"OriginalQuery": "SELECT twice, name FROM orders", "ExpandedQuery": expanded}, "VIEW")
    for column in [("name", "VARCHAR(2147483647)"), ("twice", "INT NOT NULL")]:
        columns = "column_name, data_type, column_type, description, table_id"
        my.execute(f"INSERT INTO metadata_column ({columns}) VALUES (%s, %s, 'physical', '', {view})", column)
    (weir.directory / "in/part=a").mkdir(parents=True)
    (weir.directory / "in/part=a/f").write_text('{"id": 4, "price": 1.5, "t": "2024-03-15 10:20:30"}')
    script = use_catalog(my, "dlink_mysql") + "SELECT * FROM ORDERS; SELECT * FROM v"
    assert weir.run(script, env={"FOLDER": "in"}).rows() == [
        ["4", "1.500", "2024-03-15 10:20:30.000", "a", "8", "f"],
        ["8", "f"],
    ]
    assert "FOLDER" in weir.run(script, status=2).stderr


def test_a_table_declared_in_one_process_shows_live_rows_in_another(weir, source, my):
    source.execute("CREATE TABLE t (id INT PRIMARY KEY, buyer VARCHAR(20)); INSERT INTO t VALUES (1, '买家')")
    table = create_table("src", "id INT, buyer STRING", cdc_options(source, "t"), {"password": "${SECRET}"})
    weir.run(use_catalog(my) + table + create_table("later", "id INT", {"connector": "not-there-yet"}))
    (weir.directory / "init.sql").write_text(use_catalog(my))
    job = weir.start_script("select * from src", "--init", "init.sql", env={"SECRET": "weir"})
    wait_for_changes(job, 1)
    source.execute("DELETE FROM t")
    assert wait_for_changes(job, 2) == [("+I", ["1", "买家"]), ("-D", ["1", "买家"])]


def test_changes_last(weir, my):
    steps = [
        "CREATE DATABASE ods COMMENT 'raw' WITH ('k' = 'v'); CREATE TABLE ods.t (a INT) WITH ('x' = '1', 'y' = '2')",
        "USE ODS; ALTER TABLE t SET ('x' = '3'); ALTER TABLE t RESET ('y'); ALTER TABLE t ADD b AS a + 1",
        "ALTER TABLE ods.t RENAME TO `u'; --`; CREATE TEMPORARY TABLE gone (a INT); CREATE VIEW ods.v AS SELECT 1 AS n",
    ]
    for step in steps:
        weir.run(use_catalog(my) + step)
    assert weir.run(use_catalog(my) + "SHOW TABLES; SHOW TABLES IN ods").rows() == [["u'; --"], ["v"]]
    assert {key: value for key, value in stored(my, "u'; --").items() if "type" not in key} == {
        "schema.0.name": "a",
        "schema.1.name": "b",
        "schema.1.expr": "a + 1",
        "x": "3",
    }
    assert "is not empty" in weir.run(use_catalog(my) + "DROP DATABASE ods", status=2).stderr
    weir.run(use_catalog(my) + "DROP DATABASE ods CASCADE")
    assert {table: count for table in OLD_TABLES if (count := my.count(f"metadata_{table}"))} == {"database": 1}


def test_a_rejected_script_and_a_check_write_nothing(weir, my):
    weir.run(use_catalog(my) + "CREATE TABLE t (a INT); SELECT nothing", status=2)
    weir.call("check", weir.script(use_catalog(my) + "CREATE TABLE t (a INT)"))
    assert my.query("SHOW TABLES") == []


def test_a_change_that_fails_halfway_leaves_nothing(weir, my):
    weir.run(use_catalog(my) + "CREATE TABLE t (a INT) WITH ('k' = 'old')")
    before = stored(my, "t")
    my.execute("CREATE UNIQUE INDEX one_of_each ON metadata_table_property (`value`(20))")
    for statement in ["CREATE TABLE u (b DATE) WITH ('k' = 'old')", "ALTER TABLE t SET ('k' = 'a')"]:
        assert "Duplicate" in weir.run(use_catalog(my) + statement, status=1).stderr
    assert (names(my), stored(my, "t")) == (["t"], before)


def test_clients_at_once(weir, my):
    def race(statement):
        clients = [weir.start_script(use_catalog(my) + statement.replace("#", str(n))) for n in range(6)]
        return sorted(client.wait() for client in clients)

    assert race("CREATE TABLE IF NOT EXISTS t (a INT); ALTER TABLE t SET ('k#' = 'v')") == [0] * 6
    assert {f"k{n}" for n in range(6)} < set(stored(my, "t"))
    assert race("CREATE TABLE u (c# INT)").count(0) == 1
    assert (names(my), my.count("metadata_database"), len(stored(my, "u"))) == (["t", "u"], 1, 2)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"schema.1.data-type": "DECIMAL(10,"}, "column 'price'"),
        ({"schema.1.data-type": None}, "has no value"),
        ({"schema.7.name": "x"}, "has no place in its schema"),
        ({"schema.primary-key.columns": "nope"}, "unknown column 'nope'"),
        ({"schema.4.expr": "my_udf(id)"}, "my_udf"),
    ],
)
def test_a_damaged_entry_is_an_error_for_that_table_alone(weir, my, damage, message):
    install_dinky(my)
    store(my, "bad", PROPERTIES | damage)
    store(my, "good", PROPERTIES)
    assert message in weir.run(use_catalog(my) + "SELECT * FROM bad", status=2, env={"FOLDER": "."}).stderr
    job = weir.run(use_catalog(my) + "SHOW TABLES; DESCRIBE good; DROP TABLE bad")
    assert [row[0] for row in job.rows()[:3]] == ["bad", "good", "id"]
    assert names(my) == ["good"]


def test_a_property_too_long_for_an_old_column_is_refused(weir, my):
    install_dinky(my)
    weir.run(use_catalog(my) + create_table("fits", "a INT", {"password": "水" * 255}))
    script = use_catalog(my) + create_table("t", "a INT", {"password": "zq" * 128})
    error = weir.run(script, status=2).stderr
    assert "it has 256 characters, and metadata_table_property.value holds 255" in error
    assert "zq" not in error
    my.execute("ALTER TABLE metadata_table_property MODIFY `value` MEDIUMTEXT")
    weir.run(script)
    assert (stored(my, "fits")["password"], stored(my, "t")["password"]) == ("水" * 255, "zq" * 128)


def test_a_catalog_that_cannot_be_reached_is_named(weir, my):
    error = weir.run(use_catalog(my, options={"password": "zq1"}), status=2).stderr
    assert "catalog 'c'" in error and "Access denied" in error and "zq" not in error
    nowhere = {"url": f"jdbc:mysql://127.0.0.1:{free_port()}/d"}
    assert "catalog 'c'" in weir.run(use_catalog(my, options=nowhere), status=1).stderr


def changing_script(database):
    changes = "DROP TABLE IF EXISTS marker;" + numbers(rate=1000) + DISCARD + PRINT
    return use_catalog(database) + changes + "INSERT INTO screen SELECT * FROM numbers"


def test_a_resumed_script_does_not_change_the_catalog_again(weir, my):
    for statement in ["CREATE TABLE marker (a INT)", "SHOW TABLES"]:
        job = weir.start_script(changing_script(my), "--state-dir", "state")
        wait_until(lambda: job.stdout, "a row", watch=[job])  # noqa: B023
        job.kill()
        weir.run(use_catalog(my) + statement)
    assert "marker" in names(my)
    assert "already exists" in weir.run(changing_script(my), status=2).stderr


def test_what_stands_above_a_restored_job_destroys_nothing(weir, cluster, my):
    job = cluster.submit(changing_script(my))
    cluster.wait_for_state(job, "RUNNING")
    savepoint = cluster.call("stop", job).stdout.split()[-1]
    weir.run(use_catalog(my) + "CREATE TABLE marker (a INT)")
    cluster.wait_for_state(cluster.submit(changing_script(my), "-s", savepoint), "RUNNING")
    assert "marker" in names(my)
