"""Comparing a table in two databases, row by row and value by value."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta

from .database import Database, Row
from .process import Process
from .waiting import wait_until


def _comparable(value: object) -> object:
    """The two drivers give some equal values different Python types."""
    if isinstance(value, memoryview):
        return bytes(value)
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, time):
        return timedelta(hours=value.hour, minutes=value.minute, seconds=value.second, microseconds=value.microsecond)
    return value


def _rows(database: Database, table: str, columns: str) -> Counter[Row]:
    return Counter(tuple(map(_comparable, row)) for row in database.query(f"SELECT {columns} FROM {table}"))


def differences(source: Database, target: Database, table: str, *, columns: str = "*") -> str:
    """Empty if both hold the same rows, each as often. Otherwise a report with the first rows that differ."""
    expected, actual = _rows(source, table, columns), _rows(target, table, columns)
    report = []
    for side, rows in (("source", expected - actual), ("target", actual - expected)):
        if rows:
            report.append(f"{rows.total()} rows of {table} are only in the {side}:")
            report += sorted(f"    {row!r:.300}" for row in rows)[:5]
    return "\n".join(report)


def wait_until_equal(
    source: Database, target: Database, table: str, *, watch: Iterable[Process] = (), timeout: float = 60
) -> None:
    wait_until(
        lambda: source.count(table) == target.count(table) and not differences(source, target, table),
        f"the target's {table} to equal the source's",
        timeout=timeout,
        watch=watch,
        explain=lambda: differences(source, target, table),
    )
