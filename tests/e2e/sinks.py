"""Scripts for the tests of the JDBC sinks."""

import pytest

from harness import cdc_options, create_table, jdbc_options
from sources import ID_AND_TEXT

both_connectors = pytest.mark.parametrize("connector", ["jdbc", "gbase8c"])

# Fewer new rows than this go in by INSERT, and this many by COPY.
BULK = 128


def sink(target, columns=ID_AND_TEXT, connector="jdbc", options=None):
    """Declares the target's table t as `sink`."""
    return create_table("sink", columns, jdbc_options(target, "t"), {"connector": connector}, options or {})


def insert(*rows):
    """Each row is the text between its brackets."""
    return "INSERT INTO sink VALUES " + ",\n".join(f"({row})" for row in rows) + ";\n"


def follow(source, columns=ID_AND_TEXT):
    """Keeps `sink` equal to the source's table t."""
    return create_table("src", columns, cdc_options(source, "t")) + "INSERT INTO sink SELECT * FROM src;\n"


def quoted(text):
    return "'" + text.replace("'", "''") + "'"
