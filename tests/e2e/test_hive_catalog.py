"""The Hive catalog, on real metastores of each version."""

import pytest

from harness import wait_until
from lake import HIVE, Lake, use_catalog

pytestmark = pytest.mark.slow

GENERIC = """CREATE TABLE Orders (
  ID INT PRIMARY KEY NOT ENFORCED COMMENT '水', ts TIMESTAMP(3), twice AS ID * 2, WATERMARK FOR ts AS ts
) COMMENT 'made up' WITH ('connector' = 'datagen', 'fields.ID.kind' = 'sequence', 'fields.ID.start' = '1',
  'fields.ID.end' = '${LAST}');"""


@pytest.fixture(params=[2, 3, 4])
def version(request, metastores):
    return metastores(request.param)


@pytest.fixture
def lake(weir, version):
    return Lake(weir, version)


def test_generic_tables_and_views_last(weir, lake):
    declared = weir.run(GENERIC + "SHOW CREATE TABLE Orders").rows()[0][0]
    lake.run(GENERIC + "CREATE VIEW v (n) AS SELECT twice FROM Orders")
    assert sorted(lake.declaration("ORDERS").replace(",", "").splitlines()[1:]) == sorted(
        declared.replace(",", "").splitlines()[1:]
    )
    assert lake.run("SELECT n FROM v", env={"LAST": "2"}).rows() == [["2"], ["4"]]
    assert lake.rows("SHOW TABLES") == [["orders"], ["v"]]
    assert lake.rows("SHOW VIEWS") == [["v"]]
    lake.run("DROP VIEW v; ALTER TABLE orders SET ('fields.ID.end' = '1'); ALTER TABLE orders RENAME TO o")
    assert lake.rows("SELECT ID FROM o") == [["1"]]
    lake.run("DROP TABLE o")
    assert lake.rows("SHOW TABLES") == []


def test_a_hive_table_is_written_altered_and_dropped(lake):
    lake.run(
        HIVE + "CREATE TABLE T (A int COMMENT 'first') PARTITIONED BY (P string, n int) STORED AS parquet;"
        "INSERT INTO TABLE t PARTITION (p = 'x', N) SELECT 1, 2; INSERT INTO t VALUES (2, 'a/b', NULL)"
    )
    lake.run("ALTER TABLE t ADD b STRING AFTER a; ALTER TABLE t SET ('k' = '$${v}'); ALTER TABLE t RENAME TO u")
    lake.run("INSERT INTO u VALUES (3, 'new', 'x', 2)")
    assert lake.rows("TABLE u") == [["1", None, "x", "2"], ["2", None, "a/b", None], ["3", "new", "x", "2"]]
    assert "COMMENT 'first'" in lake.declaration("u")
    assert "'k' = '$${v}'" in lake.declaration("u")
    assert "name or place of column 'a'" in lake.refusal("ALTER TABLE u RENAME a TO c", status=1)
    assert list(lake.folder.rglob("part-*"))
    lake.run("DROP TABLE u")
    assert not list(lake.folder.rglob("part-*"))


def test_an_external_table_keeps_its_files_and_like_takes_no_location(weir, lake):
    folder = weir.directory / "outside"
    folder.mkdir()
    (folder / "old").write_text("1,a\n")
    table = "CREATE EXTERNAL TABLE e (n int, s string) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${AT}';"
    like = "SET table.sql-dialect = default; CREATE TABLE first LIKE e; INSERT INTO e VALUES (2, 'b')"
    lake.run(HIVE + table + like, env={"AT": str(folder)})
    lake.run("CREATE TABLE later LIKE e; ALTER TABLE e SET ('k' = 'v')")
    assert lake.rows("TABLE e") == [["1", "a"], ["2", "b"]]
    assert lake.rows("TABLE first UNION ALL TABLE later") == []
    lake.run("DROP TABLE e")
    assert sorted(path.read_text() for path in folder.iterdir()) == ["1,a\n", "2,b\n"]


def test_databases(weir, lake, version):
    name, folder = f"{lake.name}_b", weir.directory / "db"
    lake.run(HIVE + f"CREATE DATABASE {name} COMMENT 'c' LOCATION '{folder}' WITH DBPROPERTIES ('a' = 'b')")
    lake.run(
        f"ALTER DATABASE {name} SET ('c' = 'd'); CREATE TABLE {name}.t WITH ('connector' = 'hive') AS SELECT 1 AS n"
    )
    assert [path.read_text() for path in (folder / "t").glob("part-*")] == ["1\n"]
    assert lake.rows("SHOW TABLES") == []
    assert "not empty" in lake.refusal(f"DROP DATABASE {name}")
    lake.run(f"DROP DATABASE {name} CASCADE")
    assert [name] not in lake.rows("SHOW DATABASES")
    assert f"no database '{name}'" in weir.run(use_catalog(version.conf_dir, name), status=2).stderr


def test_partitions_by_other_types_are_found_again(lake):
    keys = "b boolean, d decimal(9,2), ts timestamp, `day` date, f double"
    insert = "INSERT INTO t VALUES (1, TRUE, 100.00, TIMESTAMP '2024-03-15 08:00:00', DATE '2024-03-15', 1.5)"
    lake.run(HIVE + f"CREATE TABLE t (n int) PARTITIONED BY ({keys}); {insert}")
    lake.run(insert)
    assert lake.rows("TABLE t") == [["1", "TRUE", "100.00", "2024-03-15 08:00:00.000000000", "2024-03-15", "1.5"]] * 2
    [folder] = {path.parent.relative_to(lake.folder) for path in lake.folder.rglob("part-*")}
    assert str(folder) == "t/b=true/d=100/ts=2024-03-15 08%3A00%3A00/day=2024-03-15/f=1.5"


def test_statistics_stop_being_exact(lake, version):
    key, value = "COLUMN_STATS_ACCURATE", '{"BASIC_STATS":"true"}'
    lake.run(
        HIVE
        + f"CREATE TABLE t (n int) TBLPROPERTIES ('{key}' = '{value}'); CREATE TABLE p (n int) PARTITIONED BY (a int)"
    )
    storage = {
        1: [{1: "n", 2: "int"}],
        3: "org.apache.hadoop.mapred.TextInputFormat",
        4: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
        7: {2: "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"},
    }
    version.call("add_partition", {1: ["1"], 2: lake.name, 3: "p", 6: storage, 7: {key: value, "kept": "yes"}})

    def stored():
        return [
            version.call("get_table_req", {1: lake.name, 2: "t"}),
            version.call("get_partition", lake.name, "p", ["1"]),
        ]

    assert [value.encode() in reply for reply in stored()] == [True, True]
    lake.run("INSERT INTO t VALUES (1); INSERT INTO p VALUES (1, 1)")
    assert [value.encode() in reply for reply in stored()] == [False, False]
    assert b"kept" in stored()[1]


def test_check_writes_nothing(weir, lake):
    lake.run(HIVE + "CREATE TABLE old (a int); INSERT INTO old VALUES (1)")
    script = "DROP TABLE old; CREATE TABLE old (s string); CREATE TABLE t (s string); INSERT INTO t SELECT * FROM old"
    weir.call("check", weir.script(lake.start + HIVE + script))
    assert lake.rows("SHOW TABLES") == [["old"]]
    assert lake.rows("TABLE old") == [["1"]]


def test_a_job_outlasts_the_metastore(weir, metastore):
    lake = Lake(weir, metastore)
    incoming = weir.directory / "in"
    incoming.mkdir()
    (incoming / "a").write_text("1,1\n")
    job = weir.start_script(
        lake.start + "SET 'execution.checkpointing.interval' = '200ms';"
        "SET 'restart-strategy.exponential-delay.max-backoff' = '1s';"
        "CREATE TEMPORARY TABLE s (n INT, p INT) WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'csv',"
        " 'source.monitor-interval' = '50ms');"
        "CREATE TABLE t (n INT, p INT) PARTITIONED BY (p) WITH ('connector' = 'hive'); INSERT INTO t TABLE s"
    )
    wait_until(lambda: list(lake.folder.glob("t/p=1/part-*")), "the first row", watch=[job])
    metastore.kill()
    try:
        (incoming / ".b").write_text("2,2\n")
        (incoming / ".b").rename(incoming / "b")
        wait_until(lambda: "could not connect to the metastore" in job.stderr, "a failure", watch=[job])
    finally:
        metastore.start()
    wait_until(lambda: lake.rows("TABLE t") == [["1", "1"], ["2", "2"]], "both rows", watch=[job])
