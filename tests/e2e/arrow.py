"""Arrow's tables beside Weir's, for the tests that have pyarrow as a peer."""

import base64
import datetime as dt
import json
import random
import struct
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

from harness import create_table
from printed import text_value

EPOCH = dt.datetime(1970, 1, 1)
POINT = pa.struct({"x": pa.float64(), "tags": pa.list_(pa.string())})
FLAT = {
    "yes": pa.bool_(),
    "i8": pa.int8(),
    "i16": pa.int16(),
    "i32": pa.int32(),
    "i64": pa.int64(),
    "f32": pa.float32(),
    "f64": pa.float64(),
    "d2": pa.decimal128(2, 1),
    "d9": pa.decimal128(9, 2),
    "d18": pa.decimal128(18, 0),
    "d38": pa.decimal128(38, 20),
    "text": pa.string(),
    "octets": pa.binary(),
    "day": pa.date32(),
    "ms": pa.time32("ms"),
    "us": pa.time64("us"),
    "wall": pa.timestamp("us"),
    "instant": pa.timestamp("ms", "UTC"),
}
NESTED = {
    "numbers": pa.list_(pa.int32()),
    "grid": pa.list_(pa.list_(pa.decimal128(5, 2))),
    "point": POINT,
    "points": pa.list_(POINT),
    "named": pa.map_(pa.string(), POINT),
    "deep": pa.struct({"m": pa.map_(pa.string(), pa.list_(pa.timestamp("us"))), "r": pa.struct({"b": pa.bool_()})}),
}
_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_PLAIN = {"bool": "BOOLEAN", "float": "FLOAT", "double": "DOUBLE", "string": "STRING", "date32[day]": "DATE"}
_PLAIN |= {"int8": "TINYINT", "int16": "SMALLINT", "int32": "INT", "int64": "BIGINT", "binary": "BYTES"}


def sql_type(kind):
    if pa.types.is_map(kind):
        return f"MAP<{sql_type(kind.key_type)}, {sql_type(kind.item_type)}>"
    if pa.types.is_list(kind):
        return f"ARRAY<{sql_type(kind.value_type)}>"
    if pa.types.is_struct(kind):
        return f"ROW<{columns(kind)}>"
    if pa.types.is_decimal(kind):
        return f"DECIMAL({kind.precision}, {kind.scale})"
    if pa.types.is_timestamp(kind):
        return f"TIMESTAMP{'_LTZ' if kind.tz else ''}({_DIGITS[kind.unit]})"
    return f"TIME({_DIGITS[kind.unit]})" if pa.types.is_time(kind) else _PLAIN[str(kind)]


def columns(fields):
    return ", ".join(f"`{field.name}` {sql_type(field.type)}" for field in fields)


def _between(chance, least, most):
    return chance.choice([least, most, max(least, 0), chance.randint(least, most), chance.randint(least, most)])


def _real(chance, code):
    value = chance.choice(
        [-0.0, round(chance.uniform(-999, 999), chance.randrange(14)), chance.random() * 10 ** chance.randint(-30, 30)]
    )
    return struct.unpack(code, struct.pack(code, value))[0]


def random_value(chance, kind, nulls):
    def several(of):
        return [random_value(chance, of, nulls) for _ in range(chance.choice([0, 1, 2, 5]))]

    if chance.random() < nulls:
        return None
    if pa.types.is_map(kind):
        return [(f"{n}{text_value(chance, 2)}", item) for n, item in enumerate(several(kind.item_type))]
    if pa.types.is_list(kind):
        return several(kind.value_type)
    if pa.types.is_struct(kind):
        return {field.name: random_value(chance, field.type, nulls) for field in kind}
    if pa.types.is_integer(kind):
        return _between(chance, -(2 ** (kind.bit_width - 1)), 2 ** (kind.bit_width - 1) - 1)
    if pa.types.is_floating(kind):
        return _real(chance, "f" if kind.bit_width == 32 else "d")
    if pa.types.is_decimal(kind):
        most = 10 ** chance.randint(1, kind.precision) - 1
        return Decimal(f"{_between(chance, -most, most)}e-{kind.scale}")
    if pa.types.is_temporal(kind):
        micros = _between(chance, -62_135_596_800 * 10**6, 253_402_300_800 * 10**6 - 1)
        moment = EPOCH + dt.timedelta(microseconds=micros - micros % (1 if "[us" in str(kind) else 1000))
        return moment.date() if pa.types.is_date(kind) else moment.time() if pa.types.is_time(kind) else moment
    if pa.types.is_boolean(kind):
        return chance.random() < 0.5
    return text_value(chance, 20) if pa.types.is_string(kind) else chance.randbytes(chance.randrange(20))


def random_table(types, rows, nulls=0.2, kinds=None):
    """With `kinds`, each column has only so many different values."""
    chance = random.Random(rows)

    def column(kind):
        values = [random_value(chance, kind, nulls) for _ in range(kinds or rows)]
        return pa.array(chance.choices(values, k=rows) if kinds else values, kind)

    return pa.table({name: column(kind) for name, kind in types.items()})


def _json(value, kind, encoder):
    if value is None:
        return "null"
    comma, colon = encoder.item_separator, encoder.key_separator
    if pa.types.is_map(kind) or pa.types.is_struct(kind):
        is_map = pa.types.is_map(kind)
        members = [
            encoder.encode(key) + colon + _json(item, kind.item_type if is_map else kind.field(key).type, encoder)
            for key, item in (value if is_map else value.items())
        ]
        return "{" + comma.join(members) + "}"
    if pa.types.is_list(kind):
        return "[" + comma.join(_json(item, kind.value_type, encoder) for item in value) + "]"
    if pa.types.is_decimal(kind):
        return f"{value:f}"
    if pa.types.is_temporal(kind):
        text = str(value).replace("+00:00", "Z")
        return json.dumps(text.replace("000Z", "Z"))
    return encoder.encode(base64.b64encode(value).decode() if pa.types.is_binary(kind) else value)


def json_lines(table, separators=(",", ":"), ensure_ascii=False):
    row = pa.struct(list(table.schema))
    encoder = json.JSONEncoder(separators=separators, ensure_ascii=ensure_ascii)
    return "".join(_json(values, row, encoder) + "\n" for values in table.to_pylist())


def files(name, declared, kind, options=None):
    """A table in the folder of its name."""
    return create_table(name, declared, {"connector": "filesystem", "path": name, "format": kind}, options or {})


def read_back(folder, unit="us"):
    parts = [
        pq.ParquetFile(path, coerce_int96_timestamp_unit=unit, page_checksum_verification=True).read()
        for path in sorted(folder.glob("part-*"))
    ]
    return pa.concat_tables(parts)


def assert_same(found, expected):
    """By their text, which tells -0.0 from 0.0 and takes NaN for NaN. INT96 does not say whether it has a zone."""

    def texts(column):
        bare = column.cast(pa.timestamp("us")) if pa.types.is_timestamp(column.type) else column
        return [repr(value) for value in bare.to_pylist()]

    assert found.column_names == expected.column_names
    for name in expected.column_names:
        assert texts(found[name]) == texts(expected[name]), name
