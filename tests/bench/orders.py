"""A MariaDB table of six columns, and an empty PostgreSQL table with a primary key to copy it into."""

import contextlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from harness import ORDERS, Database, MariaDB, PostgreSQL, fill_orders
from harness.database import Row

# Millions of rows are too many to compare here after every run, so each server sums a hash of every row's text.
_ROW_HASH = {
    "mysql": "CAST(CONV(LEFT(MD5(CONCAT_WS('|', {}, placed_at)), 15), 16, 10) AS SIGNED)",
    "postgresql": "('x' || LEFT(MD5(CONCAT_WS('|', {}, TO_CHAR(placed_at, 'YYYY-MM-DD HH24:MI:SS.MS'))), 15))"
    "::BIT(60)::BIGINT",
}


def fingerprint(database: Database) -> Row:
    row_hash = _ROW_HASH[database.server.dialect].format("id, customer, amount, status, note")
    return database.query(f"SELECT COUNT(*), SUM({row_hash}) FROM orders")[0]


@dataclass(frozen=True)
class Copy:
    source: Database
    target: Database
    expected: Row
    description: str

    def reset(self) -> None:
        self.target.execute("TRUNCATE orders")
        self.target.server.admin.execute("CHECKPOINT")  # so that no run pays for the writes of the one before

    def verify(self) -> None:
        if (actual := fingerprint(self.target)) != self.expected:
            raise AssertionError(f"the target's row count and checksum are {actual}, the source's {self.expected}")


@contextlib.contextmanager
def orders_to_copy(rows: int) -> Iterator[Copy]:
    with MariaDB() as mariadb, PostgreSQL() as postgres:
        source, target = mariadb.create_database(), postgres.create_database()
        ORDERS.create(source, target)
        print(f"filling MariaDB with {rows:,} rows", file=sys.stderr)
        fill_orders(source, rows)
        versions = [database.value("SELECT VERSION()") for database in (source, target)]
        servers = f"MariaDB {versions[0].partition('-')[0]} into PostgreSQL {versions[1].split()[1]}"
        yield Copy(source, target, fingerprint(source), f"{rows:,} rows from {servers}, on default settings.")
