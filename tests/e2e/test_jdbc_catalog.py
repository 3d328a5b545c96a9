"""The jdbc catalog, and the arrays that its tables may have."""

import pytest

from catalogs import use_catalog
from sinks import scan, sink
from sources import read_in_each_phase

MYSQL_COLUMNS = [
    ("BIGINT UNSIGNED PRIMARY KEY", "18446744073709551615", "DECIMAL(20, 0)", "18446744073709551615"),
    ("TINYINT(1)", "1", "BOOLEAN", "TRUE"),
    ("TINYINT UNSIGNED", "255", "SMALLINT", "255"),
    ("INT UNSIGNED", "4294967295", "BIGINT", "4294967295"),
    ("DECIMAL(10, 2)", "1.5", "DECIMAL(10, 2)", "1.50"),
    ("DECIMAL(50, 1)", "2", "STRING", "2.0"),
    ("DOUBLE", "0.1", "DOUBLE", "0.1"),
    ("VARCHAR(7)", "'水坝'", "VARCHAR(7)", "水坝"),
    ("TEXT", "'t'", "STRING", "t"),
    ("ENUM('a', 'b')", "'b'", "STRING", "b"),
    ("BLOB", "x'00ff'", "BYTES", "x'00ff'"),
    ("YEAR", "2024", "INT", "2024"),
    ("DATETIME(3)", "'2024-03-15 10:20:30.5'", "TIMESTAMP(3)", "2024-03-15 10:20:30.500"),
]
POSTGRES_COLUMNS = [
    ("bigint PRIMARY KEY", "1", "BIGINT", "1"),
    ("smallint", "2", "SMALLINT", "2"),
    ("boolean", "true", "BOOLEAN", "TRUE"),
    ("numeric", "1.5", "DECIMAL(38, 18)", "1.500000000000000000"),
    ("varchar(7)", "'水坝'", "VARCHAR(7)", "水坝"),
    ("jsonb", "'{\"a\":1}'", "STRING", '{"a": 1}'),
    ("timestamptz", "'2024-03-15 10:20:30+08'", "TIMESTAMP_LTZ(6)", "2024-03-15 02:20:30.000000"),
    ("int[]", "'{1,NULL}'", "ARRAY<INT>", "[1, NULL]"),
    ("text[]", "ARRAY['a\"b', 'NULL', '']", "ARRAY<STRING>", '[a"b, NULL, ]'),
    ("numeric(5, 2)[]", "'{}'", "ARRAY<DECIMAL(5, 2)>", "[]"),
    ("date[]", "'{2024-02-29}'", "ARRAY<DATE>", "[2024-02-29]"),
]


def test_tables_are_read_and_written_with_no_ddl(weir, db):
    kinds, values, types, texts = zip(
        *(MYSQL_COLUMNS if db.server.dialect == "mysql" else POSTGRES_COLUMNS), strict=True
    )
    for name in ("t", "copy"):
        db.execute(f"CREATE TABLE {name} ({', '.join(f'c{n} {kind}' for n, kind in enumerate(kinds))})")
    db.execute(f"INSERT INTO t VALUES ({', '.join(values)})")
    job = weir.run(use_catalog(db, "jdbc") + "INSERT INTO copy SELECT * FROM t;" * 2 + "SELECT * FROM copy")
    assert [kind for _, kind in job.columns()] == list(types)
    assert job.rows() == [list(texts)]
    assert db.query("SELECT * FROM copy") == db.query("SELECT * FROM t")


def test_names_are_listed_and_stay_text(weir, pg):
    pg.execute('CREATE SCHEMA "s\'x"; CREATE TABLE "s\'x"."A""b" (n int); CREATE VIEW v AS SELECT 5 AS n')
    job = weir.run(use_catalog(pg, "jdbc") + "SHOW TABLES; INSERT INTO `s'x.A\"b` SELECT * FROM `public.v`")
    assert job.rows() == [["public.v"], ["s'x.A\"b"]]
    assert pg.query('TABLE "s\'x"."A""b"') == [(5,)]


def test_it_can_only_be_read(weir, db):
    db.execute("CREATE TABLE orders (n INT)")
    assert [db.name] in weir.run(use_catalog(db, "jdbc") + "SHOW DATABASES").rows()
    assert "can only be read" in weir.run(use_catalog(db, "jdbc") + "DROP TABLE orders", status=2).stderr
    assert "unknown table 'order5'" in weir.run(use_catalog(db, "jdbc") + "SELECT * FROM order5", status=2).stderr
    [[text]] = weir.run(use_catalog(db, "jdbc") + "SHOW CREATE TABLE orders").rows()
    assert "'password' = '******'" in text


@pytest.mark.parametrize("rows", [1, 500])
def test_arrays_go_into_postgres_by_each_write_path(weir, pg, rows):
    pg.execute("CREATE TABLE t (id int PRIMARY KEY, a text[], b bigint[])")
    script = sink(pg, "id INT, a ARRAY<STRING>, b ARRAY<INT>, PRIMARY KEY (id) NOT ENFORCED")
    numbers = ", ".join(map(str, range(rows)))
    for text in ["old", '{a,"b\\}']:
        select = (
            f"SELECT n, ARRAY['{text}', CAST(NULL AS STRING), 'NULL'], ARRAY[n] FROM UNNEST(ARRAY[{numbers}]) u (n)"
        )
        weir.run(f"{script} INSERT INTO sink {select}")
        assert pg.query("TABLE t ORDER BY id") == [(n, [text, None, "NULL"], [n]) for n in range(rows)]


def test_an_array_that_cannot_be_carried_is_refused(weir, pg):
    pg.execute("CREATE TABLE t (a int[]); INSERT INTO t VALUES ('{{1},{2}}')")
    assert "dimension" in weir.run(scan(pg, "a ARRAY<INT>") + "SELECT * FROM src", status=1).stderr
    too_large = sink(pg, "a ARRAY<BIGINT>") + "INSERT INTO sink SELECT ARRAY[3000000000]"
    assert "range" in weir.run(too_large, status=1).stderr


def test_a_mysql_set_is_captured_as_an_array(weir, source):
    source.execute("CREATE TABLE t (id INT PRIMARY KEY, s SET('a', 'b', '水'))")

    def insert(first):
        source.execute(f"INSERT INTO t VALUES ({first}, 'a,水'), ({first} + 1, ''), ({first} + 2, NULL)")

    snapshot, log = read_in_each_phase(weir, source, "s ARRAY<STRING>", insert)
    assert snapshot == log == [["[a, 水]"], ["[]"], [None]]
