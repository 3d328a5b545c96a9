"""Copying a MariaDB table into an empty PostgreSQL table with the jdbc source, beside pgloader."""

import contextlib
import functools
from collections.abc import Iterator

from harness import ORDERS, Database, Process, Weir
from harness.database import PASSWORD, USER
from harness.process import HOST

from .orders import orders_to_copy
from .race import Benchmark


def start_pgloader(weir: Weir, source: Database, target: Database, tuning: str) -> Process:
    """Like Weir, it loads into a table that exists and has its primary key."""
    (weir.directory / "orders.load").write_text(f"""
        LOAD DATABASE FROM mysql://{USER}:{PASSWORD}@{HOST}:{source.port}/{source.name}
            INTO postgresql://{USER}:{PASSWORD}@{HOST}:{target.port}/{target.name}
        WITH data only, create no indexes, reset no sequences, no foreign keys{tuning}
        ALTER SCHEMA '{source.name}' RENAME TO 'public';
    """)
    heap = ["--dynamic-space-size", "8192"]  # its own 1 GB runs out on this table
    return Process(["pgloader", *heap, f"--root-dir={weir.directory}/pgloader", "orders.load"], weir.directory)


@contextlib.contextmanager
def prepare(weir: Weir, rows: int) -> Iterator[Benchmark]:
    with orders_to_copy(rows) as copy:
        pgloader = functools.partial(start_pgloader, weir, copy.source, copy.target)
        contenders = {
            "pgloader": functools.partial(pgloader, ""),
            "pgloader, 4 readers": functools.partial(
                pgloader, ", workers = 8, concurrency = 4, multiple readers per thread, rows per range = 65536"
            ),
        }
        into, overwrite = (ORDERS.copy_script(copy.source, copy.target, verb) for verb in ("INTO", "OVERWRITE"))
        keyless = into.replace(",\n  PRIMARY KEY (id) NOT ENFORCED", "")
        for name, sql, parallelism in [
            ("INSERT INTO", into, "1"),
            ("INSERT INTO", into, "4"),
            ("exactly-once appends", keyless, "4"),
            ("INSERT OVERWRITE", overwrite, "4"),
        ]:
            contenders[f"Weir, {name}, parallelism {parallelism}"] = functools.partial(
                weir.start_script, sql, "-p", parallelism
            )
        yield Benchmark(f"Batch copy of {copy.description}", contenders, copy.reset, copy.verify)
