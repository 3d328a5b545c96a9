"""Copying a MariaDB table of six columns into an empty PostgreSQL table with a primary key."""

import contextlib
import functools
import shlex
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from harness import ORDERS, Database, MariaDB, PostgreSQL, Process, Weir, fill_orders
from harness.database import PASSWORD, USER, Row
from harness.process import HOST

from .race import Benchmark

STALL_SECONDS = 20

# Millions of rows are too many to compare here after every run, so each server sums a hash of every row's text.
_ROW_HASH = {
    "mysql": "CAST(CONV(LEFT(MD5(CONCAT_WS('|', {}, placed_at)), 15), 16, 10) AS SIGNED)",
    "postgresql": "('x' || LEFT(MD5(CONCAT_WS('|', {}, TO_CHAR(placed_at, 'YYYY-MM-DD HH24:MI:SS.MS'))), 15))"
    "::BIT(60)::BIGINT",
}


def fingerprint(database: Database) -> Row:
    row_hash = _ROW_HASH[database.server.dialect].format("id, customer, amount, status, note")
    return database.query(f"SELECT COUNT(*), SUM({row_hash}) FROM orders")[0]


def start_pipe(source: Database, target: Database, directory: Path) -> Process:
    """The clients come in as Weir does: over TCP, with its account."""
    read = source.server.client_command(source)
    read += ["--protocol=tcp", f"--host={HOST}", f"--port={source.port}", f"--user={USER}", f"--password={PASSWORD}"]
    read += ["--quick", "--batch", "--skip-column-names", "--execute=SELECT * FROM orders"]
    write = target.server.client_command(target)
    write += [f"--dbname=postgresql://{USER}:{PASSWORD}@{HOST}:{target.port}/{target.name}"]
    write += ["--command=COPY orders FROM STDIN"]
    return Process(["bash", "-o", "pipefail", "-c", f"{shlex.join(read)} | {shlex.join(write)}"], directory)


def start_stalled(weir: Weir, sql: str, target: Database) -> Process:
    """The peak memory of this run shows whether rows pile up while the target takes none."""
    rival = target.connect()
    rival.cursor().execute("BEGIN; LOCK orders IN SHARE MODE")
    threading.Timer(STALL_SECONDS, rival.close).start()
    return weir.start_script(sql, "-p", "4")


@contextlib.contextmanager
def prepare(weir: Weir, rows: int) -> Iterator[Benchmark]:
    with MariaDB() as mariadb, PostgreSQL() as postgres:
        source, target = mariadb.create_database(), postgres.create_database()
        ORDERS.create(source, target)
        print(f"filling MariaDB with {rows:,} rows", file=sys.stderr)
        fill_orders(source, rows)
        expected = fingerprint(source)

        def reset() -> None:
            target.execute("TRUNCATE orders")
            postgres.admin.execute("CHECKPOINT")  # so that no run pays for the writes of the one before

        def verify() -> None:
            if (actual := fingerprint(target)) != expected:
                raise AssertionError(f"the target's row count and checksum are {actual}, the source's {expected}")

        contenders = {"mariadb --quick | psql COPY": functools.partial(start_pipe, source, target, weir.directory)}
        for connector in ("jdbc", "gbase8c"):
            sql = ORDERS.sync_script(
                source, target, cdc={"scan.startup.mode": "snapshot"}, jdbc={"connector": connector}
            )
            for parallelism in ("1", "4"):
                name = f"Weir, {connector}, parallelism {parallelism}"
                contenders[name] = functools.partial(weir.start_script, sql, "-p", parallelism)
        stalled = ORDERS.sync_script(source, target, cdc={"scan.startup.mode": "snapshot"})
        name = f"Weir, jdbc, parallelism 4, target locked for {STALL_SECONDS} s"
        contenders[name] = functools.partial(start_stalled, weir, stalled, target)

        versions = [database.value("SELECT VERSION()") for database in (source, target)]
        servers = f"MariaDB {versions[0].partition('-')[0]} into PostgreSQL {versions[1].split()[1]}"
        yield Benchmark(f"Snapshot of {rows:,} rows from {servers}, on default settings.", contenders, reset, verify)
