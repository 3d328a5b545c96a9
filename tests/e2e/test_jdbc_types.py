"""Values arrive as they are, by every write path, or are refused by name."""

import random
import re

import pytest

from harness import wait_until_equal
from sinks import BULK, both_connectors, follow, insert, quoted, sink

SETUP = """
    CREATE TYPE mood AS ENUM ('low', 'high');
    CREATE DOMAIN code AS varchar(3);
    CREATE DOMAIN positive AS int CHECK (VALUE > 0);
"""
NINES = "9" * 38
UUID = "123e4567-e89b-12d3-a456-426614174000"


def same(*texts):
    return [(text, text) for text in texts]


# Declared type, the target's type, and values as (text that is cast to the first, text that the second prints).
COLUMNS = [
    ("BOOLEAN", "boolean", same("true", "false")),
    ("BOOLEAN", "smallint", [("true", "1"), ("false", "0")]),
    ("TINYINT", "smallint", same("-128", "127")),
    ("TINYINT", "boolean", [("1", "true"), ("0", "false")]),
    ("SMALLINT", "smallint", same("-32768", "32767")),
    ("INT", "int", same("-2147483648", "2147483647")),
    ("INT", "bigint", same("-2147483648")),
    ("INT", "positive", same("1")),
    ("INT", "text", same("-7")),
    ("BIGINT", "bigint", same("-9223372036854775808", "9223372036854775807")),
    ("BIGINT", "smallint", same("32767")),
    ("BIGINT", "numeric(21, 2)", [("9223372036854775807", "9223372036854775807.00")]),
    ("FLOAT", "real", same("3.4028235e+38", "1e-45", "0.1", "NaN", "-Infinity")),
    ("FLOAT", "double precision", [("0.1", "0.10000000149011612")]),
    ("DOUBLE", "double precision", same("1.7976931348623157e+308", "5e-324", "-0", "NaN", "Infinity")),
    ("DOUBLE", "numeric", [("1e20", "100000000000000000000"), *same("0.1", "NaN")]),
    ("DECIMAL(38, 0)", "numeric(38)", same(NINES, "-" + NINES)),
    ("DECIMAL(38, 38)", "numeric", same("0." + NINES, "-0." + "0" * 37 + "1")),
    ("DECIMAL(10, 4)", "numeric(10, 2)", [("-1.2300", "-1.23")]),
    ("DECIMAL(22, 2)", "bigint", [("9223372036854775807.00", "9223372036854775807")]),
    ("STRING", "text", same("a\tb", "a\nb", "a\r", 'it\'s "so"', "a\\", "\\N", "", "NULL", "\\.", "{a,b}", " 水坝🌊 ")),
    ("STRING", "varchar(2)", same("水坝", "a ")),
    ("STRING", "char(4)", [("ab", "ab"), ("abcd  ", "abcd")]),
    ("STRING", "code", same("abc")),
    ("STRING", "uuid", [(UUID.upper(), UUID)]),
    ("STRING", "json", same('{"b": "\\n\\"",  "a":1}')),
    ("STRING", "jsonb", [('{"b":1,"a":[2]}', '{"a": [2], "b": 1}')]),
    ("STRING", "mood", same("high")),
    ("STRING", "text[]", same('{a,"b c",NULL}')),
    ("STRING", "bit(3)", same("101")),
    ("STRING", "bytea", [("\\x41", "\\x5c783431")]),
    ("BYTES", "bytea", [("\\\t水", "\\x5c09e6b0b4"), ("", "\\x")]),
    ("DATE", "date", [("0000-02-29", "0001-02-29 BC"), *same("0001-01-01", "1582-10-10", "9999-12-31")]),
    ("DATE", "timestamp(0)", [("2024-03-01", "2024-03-01 00:00:00")]),
    ("TIME(3)", "time", same("00:00:00", "23:59:59")),
    ("TIMESTAMP(6)", "timestamp", same("0042-05-06 07:08:09", "1969-12-31 23:59:59.25", "9999-12-31 23:59:59.999999")),
    ("TIMESTAMP(9)", "timestamp", [("0000-01-01 00:00:00.000001000", "0001-01-01 00:00:00.000001 BC")]),
    ("TIMESTAMP(9)", "text", same("2024-03-01 10:00:00.123456789")),
    ("TIMESTAMP(3)", "timestamptz", [("2024-03-01 10:00:00.5", "2024-03-01 02:00:00.5+00")]),
    ("TIMESTAMP(0)", "timestamptz", [("0000-01-01 00:00:00", "0002-12-31 16:00:00+00 BC")]),
    ("TIMESTAMP_LTZ(6)", "timestamptz", [("2024-03-01 10:00:00.000001", "2024-03-01 02:00:00.000001+00")]),
    ("TIMESTAMP_LTZ(3)", "timestamp(3)", same("2024-03-01 10:00:00.001")),
]


def cast(text, declared):
    return f"CAST({'NULL' if text is None else quoted(text)} AS {declared})"


@both_connectors
@pytest.mark.parametrize("count", [12, BULK])
def test_types_at_their_extremes(weir, target, connector, count):
    """Each column runs through its values and NULL. The second run shifts them, and so updates every row."""
    created = ", ".join(f"c{i} {stored}" for i, (_, stored, _) in enumerate(COLUMNS))
    declared = ", ".join(f"c{i} {type_}" for i, (type_, _, _) in enumerate(COLUMNS))
    target.execute(f"{SETUP} CREATE TABLE t (id int PRIMARY KEY, {created})")
    prelude = "SET 'table.local-time-zone' = '+08:00';\n"
    prelude += sink(target, f"id INT, {declared}, PRIMARY KEY (id) NOT ENFORCED", connector)
    for shift in (0, 1):
        rows, expected = [], []
        for row in range(count):
            picked = [[*values, (None, None)][(row + shift) % (len(values) + 1)] for _, _, values in COLUMNS]
            casts = (cast(given, column[0]) for (given, _), column in zip(picked, COLUMNS, strict=True))
            rows.append(f"{row}, {', '.join(casts)}")
            expected.append(tuple(printed for _, printed in picked))
        weir.run(prelude + insert(*rows))
        texts = ", ".join(f"c{i}::text" for i in range(len(COLUMNS)))
        assert target.query(f"SELECT {texts} FROM t ORDER BY id") == expected


# Declared type, the target's column, a value that it takes, one that it does not, and the reason given.
REFUSALS = [
    ("STRING", "text", "a", "ab\0cd", "NUL byte"),
    ("STRING", "varchar(3)", "abc", "abcd", "too long"),
    ("STRING", "varchar(3)", "abc", "abc ", "too long"),
    ("STRING", "code", "abc", "abcd", "too long"),
    ("STRING", "varchar(3)[]", "{abc}", "{abcd}", "too long"),
    ("STRING", "jsonb", "{}", "{", "invalid input syntax"),
    ("STRING", "mood", "low", "odd", "invalid input value"),
    ("STRING", "text NOT NULL", "a", None, "not-null"),
    ("INT", "positive", "1", "0", "check constraint"),
    ("INT", "int CHECK (v < 5)", "1", "5", "check constraint"),
    ("BIGINT", "int", "1", "2147483648", "out of range"),
    ("DECIMAL(10, 2)", "numeric(4, 2)", "1", "100", "overflow"),
    ("DECIMAL(10, 4)", "numeric(10, 2)", "1.23", "1.234", "lose digits"),
    ("DECIMAL(10, 2)", "int", "1", "1.5", "lose digits"),
    ("TIMESTAMP(9)", "timestamp", "2024-03-01 10:00:00.123456", "2024-03-01 10:00:00.1234567", "lose digits"),
    ("TIMESTAMP(3)", "timestamp(0)", "2024-03-01 10:00:00", "2024-03-01 10:00:00.5", "lose digits"),
]


@both_connectors
@pytest.mark.parametrize(("declared", "stored", "good", "bad", "reason"), REFUSALS, ids=range(len(REFUSALS)))
def test_a_refused_value_is_named(weir, target, connector, declared, stored, good, bad, reason):
    target.execute(f"{SETUP} CREATE TABLE t (id int PRIMARY KEY, w text, v {stored})")
    value = f"CAST(X'{bad.encode().hex()}' AS STRING)" if bad and "\0" in bad else cast(bad, declared)
    rows = [f"{row}, 'w', {value if row == 77 else cast(good, declared)}" for row in range(BULK)]
    columns = f"id INT, w STRING, v {declared}, PRIMARY KEY (id) NOT ENFORCED"
    stderr = weir.run(sink(target, columns, connector) + insert(*rows), status=1).stderr
    assert 'table "public"."t" refuses the row with id=77, in column "v"' in stderr
    assert reason in stderr
    assert target.count("t") == 0


def test_a_refused_row_without_a_key_is_named_by_its_values(weir, target):
    target.execute("CREATE TABLE t (id int, v varchar(1))")
    script = sink(target, "id INT, v STRING") + insert("1, 'a'", "2, 'bb'")
    assert "the row with id=2, v='bb', in column \"v\"" in weir.run(script, status=1).stderr


def test_rounding_is_announced(weir, target):
    target.execute("CREATE TABLE t (v real)")
    job = weir.run(sink(target, "v DOUBLE") + insert(cast("0.123456789", "DOUBLE")))
    assert "is real, so DOUBLE values may be rounded" in job.stderr
    assert target.value("SELECT v::text FROM t") == "0.12345679"


CASELESS = "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"


@both_connectors
@pytest.mark.parametrize("rows_per_flush", [1, 0])
@pytest.mark.parametrize(
    ("declared", "stored", "first", "second", "reason"),
    [
        ("STRING", "other.citext", "a", "A", "cannot tell the two apart"),
        ("STRING", "text COLLATE caseless", "a", "A", "cannot tell the two apart"),
        ("STRING", "char(3)", "a", "a ", "ends in a space"),
        ("DOUBLE", "double precision", "0.0", "-0.0", "-0.0 from 0.0"),
        ("TIMESTAMP(0)", "timestamptz", "2024-03-31 03:30:00", "2024-03-31 02:30:00", "the clocks change"),
    ],
    ids=range(5),
)
def test_keys_that_the_target_holds_equal(
    weir, target, connector, rows_per_flush, declared, stored, first, second, reason
):
    target.execute(f"CREATE SCHEMA other; CREATE EXTENSION citext SCHEMA other; {CASELESS}")
    target.execute(f"CREATE TABLE t (k {stored} PRIMARY KEY, v int)")
    columns = f"k {declared}, v INT, PRIMARY KEY (k) NOT ENFORCED"
    script = "SET 'table.local-time-zone' = 'Europe/Berlin';\n"
    script += sink(target, columns, connector, {"sink.buffer-flush.max-rows": rows_per_flush})
    script += insert(f"{cast(first, declared)}, 1", f"{cast(second, declared)}, 2")
    assert reason in weir.run(script, status=1).stderr
    assert target.count("t WHERE v = 2") == 0


def test_binary_copy_stores_what_text_does(weir, target):
    decimals = {
        f"DECIMAL({p}, {s})": "numeric"
        for p, s in [(1, 0), (5, 1), (9, 2), (18, 3), (20, 4), (38, 0), (38, 17), (38, 38)]
    }
    types = {"BOOLEAN": "bool", "TINYINT": "int2", "SMALLINT": "int2", "INT": "int4", "BIGINT": "int8", "FLOAT": "real"}
    types |= {
        "DOUBLE": "float8",
        "CHAR(2)": "char(3)",
        "STRING": "text",
        "BYTES": "bytea",
        "DATE": "date",
        "TIME(6)": "time",
    }
    types |= {"TIMESTAMP(6)": "timestamptz", "TIMESTAMP(3)": "timestamp", "TIMESTAMP_LTZ(6)": "timestamp", **decimals}
    dice = random.Random(5)

    def value(declared):
        if declared in decimals:
            precision, scale = map(int, re.findall(r"\d+", declared))
            digits = dice.choice([0, 1, 10**precision - 1, dice.randrange(10 ** dice.randint(1, precision))])
            return f"{dice.choice('+-')}{digits}E-{scale}"
        day, time = dice.choice(["0000-01-02", "1969-12-31", "2000-01-01", "9999-12-30"]), "23:59:59.999999"
        texts = {
            "bool": "true",
            "int2": "-128",
            "int4": "-2147483648",
            "int8": "9223372036854775807",
            "date": day,
            "time": time,
        }
        texts |= {"real": dice.choice(["-0.0", "NaN", "1E-45"]), "float8": dice.choice(["-Infinity", "0.1"])}
        return f"{day} {time}" if "TIMESTAMP" in declared else texts.get(types[declared], dice.choice(["", "\t水"]))

    rows = [
        ", ".join(cast(value(declared) if dice.random() < 0.9 else None, declared) for declared in types)
        for _ in range(BULK)
    ]
    stored = ", ".join(f"c{n} {name}" for n, name in enumerate(types.values()))
    target.execute(f"CREATE TABLE t ({stored}, is_binary bool DEFAULT (current_query() LIKE '%binary%'))")
    for connector in ("jdbc", "gbase8c"):
        declaration = sink(target, ", ".join(f"c{n} {name}" for n, name in enumerate(types)), connector)
        weir.run("SET 'table.local-time-zone' = 'Asia/Kolkata';" + declaration + insert(*rows))
    texts = ", ".join(f"c{n}::text" for n in range(len(types)))
    binary, text = (target.query(f"SELECT {texts} FROM t WHERE {test} is_binary ORDER BY ctid") for test in ("", "NOT"))
    assert len(binary) == BULK
    assert binary == text


def test_a_column_whose_type_changes_under_a_job_is_not_misread(weir, source, target):
    source.execute("CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (0, 0)")
    target.execute("CREATE TABLE t (id int PRIMARY KEY, v int)")
    columns = "id INT, v INT, PRIMARY KEY (id) NOT ENFORCED"
    job = weir.start_script(sink(target, columns) + follow(source, columns))
    wait_until_equal(source, target, "t", watch=[job])
    target.execute("ALTER TABLE t ALTER v TYPE real")
    source.execute("INSERT INTO t SELECT seq, seq FROM seq_1_to_5000")
    wait_until_equal(source, target, "t", watch=[job])
