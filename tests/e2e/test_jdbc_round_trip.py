"""Every type goes from MySQL to PostgreSQL and back at its extremes, by each way of writing."""

import pytest

from harness import create_table, differences, jdbc_options

SEPARATORS = ["'\\t'", "'\\n\\r'", "'a''\"'", "'\\\\'", "'\\\\N'", "''", "'NULL'", "'{a,b}'", "' 水坝🌊 '"]

# The declared type, MySQL's, PostgreSQL's, and values in MySQL's SQL.
TYPES = [
    ("BOOLEAN", "BOOLEAN", "boolean", ["TRUE", "FALSE"]),
    ("BOOLEAN", "BIT(1)", "boolean", ["1", "0"]),
    ("TINYINT", "TINYINT", "smallint", ["-128", "127"]),
    ("SMALLINT", "SMALLINT", "smallint", ["-32768", "32767"]),
    ("SMALLINT", "TINYINT UNSIGNED", "smallint", ["0", "255"]),
    ("INT", "MEDIUMINT", "int", ["-8388608", "8388607"]),
    ("INT", "INT", "int", ["-2147483648", "2147483647"]),
    ("INT", "YEAR", "int", ["1901", "2155", "0"]),
    ("BIGINT", "INT UNSIGNED ZEROFILL", "bigint", ["7", "4294967295"]),
    ("BIGINT", "BIGINT", "bigint", ["-9223372036854775808", "9223372036854775807"]),
    ("DECIMAL(20, 0)", "BIGINT UNSIGNED", "numeric(20)", ["0", "18446744073709551615"]),
    ("DECIMAL(38, 0)", "DECIMAL(38, 0)", "numeric(38)", ["9" * 38, "-" + "9" * 38]),
    ("DECIMAL(38, 30)", "DECIMAL(38, 30)", "numeric", ["-0." + "0" * 29 + "1", "9" * 8 + "." + "9" * 30]),
    ("STRING", "DECIMAL(65, 30)", "numeric(65, 30)", ["9" * 35 + "." + "9" * 30]),
    ("FLOAT", "FLOAT", "real", ["3.4028234663852886E38", "-1.401298464324817E-45", "0.1", "16777217", "7.038531E-26"]),
    ("DOUBLE", "DOUBLE", "float8", ["1.7976931348623157E308", "-5E-324", "0.1E0 + 0.2E0", "1E23"]),
    ("CHAR(3)", "CHAR(3)", "char(3)", ["'abc'", "'🌊🌊🌊'"]),
    ("VARCHAR(9)", "VARCHAR(9)", "varchar(9)", SEPARATORS),
    ("STRING", "LONGTEXT", "text", [*SEPARATORS, "REPEAT('é\\\\', 700000)"]),
    ("STRING", "VARCHAR(9) CHARSET latin1", "text", ["'€ÿ'"]),
    ("STRING", "VARCHAR(9) CHARSET gbk", "text", ["'水坝'"]),
    ("STRING", "VARCHAR(9) CHARSET utf16", "text", ["'水🌊'"]),
    ("STRING", "ENUM('a''b', 'c\\\\d', '2', '1')", "text", ["'a''b'", "'c\\\\d'", "'1'"]),
    ("STRING", "SET('a', 'b')", "text", ["''", "'a,b'"]),
    ("STRING", "JSON", "json", ["""'{"a": [1, "\\\\"水"]}'""", "'null'"]),
    ("BINARY(3)", "BINARY(3)", "bytea", ["x'000000'", "x'ff275c'"]),
    ("BYTES", "LONGBLOB", "bytea", ["x''", f"x'{bytes(range(256)).hex()}'", "x'e5275c'", "REPEAT(x'00ff', 900000)"]),
    ("BYTES", "BIT(64)", "bytea", ["18446744073709551615", "1"]),
    ("BYTES", "POINT", "bytea", ["POINT(1.5, -2)"]),
    ("DATE", "DATE", "date", ["'0001-01-01'", "'1582-10-10'", "'9999-12-31'"]),
    ("TIME(6)", "TIME(6)", "time", ["'00:00:00'", "'23:59:59.999999'"]),
    ("STRING", "TIME", "text", ["'-838:59:59'", "'838:59:59'"]),
    (
        "TIMESTAMP(6)",
        "DATETIME(6)",
        "timestamp",
        ["'0001-01-01'", "'2024-03-31 02:30:00'", "'9999-12-31 23:59:59.999999'"],
    ),
    (
        "TIMESTAMP_LTZ(6)",
        "TIMESTAMP(6) NULL",
        "timestamptz",
        ["'1970-01-01 00:00:01'", "'2024-10-27 00:30:00'", "'2024-10-27 01:30:00'", "'2038-01-19 03:14:07.999999'"],
    ),
]


def columns(kind):
    return "id INT, " + ", ".join(f"c{n} {spec[kind]}" for n, spec in enumerate(TYPES))


@pytest.mark.parametrize(
    ("key", "verb", "connector"),
    [
        (", PRIMARY KEY (id)", "INTO", "jdbc"),
        ("", "INTO", "jdbc"),
        (", PRIMARY KEY (id)", "OVERWRITE", "gbase8c"),
        ("", "OVERWRITE", "jdbc"),
    ],
    ids=["upsert", "append", "overwrite", "overwrite-no-key"],
)
def test_every_type_makes_the_round_trip(weir, my, pg, key, verb, connector):
    my.execute(f"CREATE TABLE t ({columns(1)}{key}); CREATE TABLE back LIKE t")
    pg.execute(f"CREATE TABLE t ({columns(2)}{key})")
    for row in range(max(len(values) for *_, values in TYPES) + 1):
        cells = [values[row] if row < len(values) else "NULL" for *_, values in TYPES]
        my.execute(f"INSERT INTO t VALUES ({row}, {', '.join(cells)})")

    declared = columns(0) + (f"{key} NOT ENFORCED" if key else "")
    weir.run(
        "SET 'table.local-time-zone' = 'Europe/Berlin';"
        + create_table("there", declared, jdbc_options(pg, "t"), {"connector": connector})
        + create_table("here", declared, jdbc_options(my, "t"))
        + create_table("back", declared, jdbc_options(my, "back"))
        + f"INSERT {verb} there SELECT * FROM here; INSERT {verb} back SELECT * FROM there",
        "-p",
        "2",
    )

    # A FLOAT is widened, since its text has only six digits.
    exact = ", ".join(f"c{n} * 1E0" if spec[1] == "FLOAT" else f"c{n}" for n, spec in enumerate(TYPES))
    assert my.query(f"SELECT {exact} FROM back ORDER BY id") == my.query(f"SELECT {exact} FROM t ORDER BY id")
    drivers_differ = ("BIT(1)", "FLOAT", "JSON", "TIME")
    alike = ", ".join(f"c{n}" for n, spec in enumerate(TYPES) if spec[1] not in drivers_differ)
    assert not differences(my, pg, "t", columns=alike)
