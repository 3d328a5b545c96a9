"""Copying a MariaDB table into an empty PostgreSQL table with mysql-cdc, beside the servers' own clients."""

import contextlib
import functools
import shlex
import threading
from collections.abc import Iterator
from pathlib import Path

from harness import ORDERS, Database, Process, Weir
from harness.database import PASSWORD, USER
from harness.process import HOST

from .orders import orders_to_copy
from .race import Benchmark

STALL_SECONDS = 20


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
    with orders_to_copy(rows) as copy:
        source, target = copy.source, copy.target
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
        yield Benchmark(f"Snapshot of {copy.description}", contenders, copy.reset, copy.verify)
