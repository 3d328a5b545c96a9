"""What is written in each format, by Weir in the tests and by Flink in tests/fixtures/make_formats.py."""

from harness import create_table

FLAT = (
    "id INT, yes BOOLEAN, tiny TINYINT, big BIGINT, single FLOAT, wide DOUBLE, price DECIMAL(20, 8), text STRING, "
    "octets BYTES, `day` DATE, clock TIME(0), wall TIMESTAMP(6), instant TIMESTAMP_LTZ(3), numbers ARRAY<INT>, "
    "pair ROW<a INT, b STRING>"
)
DEEP = FLAT + ", named MAP<STRING, ARRAY<DOUBLE>>"
ROWS = r"""
{"id":1,"yes":true,"tiny":-128,"big":9223372036854775807,"single":1.1,"wide":1e21,"price":100,"text":"plain",
 "octets":"AAH/","day":"2024-02-29","clock":"10:20:30","wall":"2024-03-15 10:20:30.123456",
 "instant":"2024-03-15 10:20:30.5Z","numbers":[1,2],"pair":{"a":1,"b":"x"},"named":{"k":[0.5,null]}}
{"id":2,"yes":false,"tiny":0,"big":-1,"single":1e-10,"wide":0.001,"price":-0.00000012,
 "text":"a,\"b\"\\N\t\n\u0001/水🌊","octets":"","day":"1969-12-31","clock":"00:00:00","wall":"1900-01-01 00:00:00",
 "instant":"1970-01-01 00:00:00Z","numbers":[7],"pair":{"a":null,"b":"y z"},"named":{}}
{"id":3}
{"id":4,"wide":"NaN","single":"-Infinity","price":0,"text":" # "}
{"id":5,"wide":12345678.9,"price":123456789012.5,"text":""}
""".replace("\n ", "").lstrip()
CHANGES = """\
{"before":null,"after":{"id":1,"text":"a"},"op":"c"}
{"before":{"id":1,"text":"a"},"after":{"id":1,"text":null},"op":"u"}
{"before":{"id":1,"text":null},"after":null,"op":"d"}
"""
SHORT = "id INT, text STRING"
CSV = {"csv.null-literal": "n/a"}

# For each name: the format, the columns and the options.
CASES = {
    "json": ("json", DEEP, {}),
    "json-options": (
        "json",
        DEEP,
        {
            "json.timestamp-format.standard": "ISO-8601",
            "json.encode.decimal-as-plain-number": True,
            "json.encode.ignore-null-fields": True,
        },
    ),
    "csv": ("csv", FLAT, CSV),
    "csv-options": (
        "csv",
        FLAT,
        CSV
        | {
            "csv.field-delimiter": "\\t",
            "csv.quote-character": "'",
            "csv.array-element-delimiter": "|",
            "csv.write-bigdecimal-in-scientific-notation": False,
        },
    ),
    "debezium": ("debezium-json", SHORT, {}),
    "canal": ("canal-json", SHORT, {}),
    "maxwell": ("maxwell-json", SHORT, {}),
    "raw-int": ("raw", "id INT", {}),
    "raw-little": ("raw", "id INT", {"raw.endianness": "little-endian"}),
    "raw-utf-16": ("raw", "word STRING", {"raw.charset": "UTF-16"}),
    "raw-gbk": ("raw", "word STRING", {"raw.charset": "GBK"}),
}


def declare(name, case, path):
    kind, columns, options = CASES[case]
    return create_table(name, columns, {"connector": "filesystem", "path": path, "format": kind}, options)


def source(name, case, folder):
    """Puts the case's rows in the folder, and declares them."""
    kind, columns, _ = CASES[case]
    is_change = kind.endswith("-json")
    path = folder / f"{case}.in"
    path.write_text(CHANGES if is_change else '{"word":"a水"}\n' if "word" in columns else ROWS)
    where = {"connector": "filesystem", "path": path, "format": "debezium-json" if is_change else "json"}
    return create_table(name, columns, where)


def script(case, folder):
    """Writes the case into a folder of its name, within that one."""
    name = case.replace("-", "_")
    tables = source(f"src_{name}", case, folder) + declare(f"dst_{name}", case, folder / case)
    return f"{tables}INSERT INTO dst_{name} SELECT * FROM src_{name};\n"
