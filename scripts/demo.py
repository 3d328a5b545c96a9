"""A sync under live writes that survives the crash of a TaskManager. Run it through scripts/demo."""

import contextlib
import shutil
import sys
import textwrap
import time
from collections.abc import Callable
from dataclasses import dataclass

from harness import (
    ORDERS,
    Cluster,
    Database,
    MariaDB,
    PostgreSQL,
    Weir,
    Writer,
    exit_cleanly_on_signals,
    fill_orders,
    wait_until,
    wait_until_equal,
)

ROWS = 200_000
TERMINAL = sys.stdout.isatty()
BOLD, DIM, RED, GREEN = 1, 2, 31, 32


def styled(text: str, style: int) -> str:
    return f"\033[{style}m{text}\033[0m" if TERMINAL else text


def heading(text: str) -> None:
    print("\n" + styled(text, BOLD), flush=True)


def say(text: str) -> None:
    print(textwrap.indent(text, "  "), flush=True)


@dataclass(frozen=True)
class Sample:
    state: str
    restarts: int
    checkpoints: int
    changes: int
    source_rows: int
    target_rows: int

    def __str__(self) -> str:
        return (
            f"{self.state:<10} {self.source_rows:>11,} {self.target_rows:>11,} "
            f"{self.changes:>9,} {self.checkpoints:>11} {self.restarts:>8}"
        )


@dataclass
class Sync:
    source: Database
    target: Database
    cluster: Cluster
    writer: Writer
    job: str

    def sample(self) -> Sample:
        status = self.cluster.status(self.job)
        if status["state"] == "FAILED":
            raise AssertionError(f"the job failed: {status['error']}")
        counts = self.source.count("orders"), self.target.count("orders")
        checkpoints = status["checkpoints"]["completed"]
        return Sample(status["state"], status["restarts"], checkpoints, self.writer.changes.total(), *counts)

    def watch(self, what: str, done: Callable[[Sample], bool]) -> Sample:
        """Shows the job until done: as one live line on a terminal, and elsewhere as a line a second."""
        say(styled(f"{'job':<10} source rows target rows   changes checkpoints restarts", DIM))
        next_line_time = 0.0

        def show() -> Sample | None:
            nonlocal next_line_time
            sample = self.sample()
            finished = done(sample)
            if TERMINAL:
                line = f"  {sample}"[: shutil.get_terminal_size().columns - 1]
                print(f"\r{line}\033[K", end="\n" if finished else "", flush=True)
            elif finished or time.monotonic() >= next_line_time:
                say(str(sample))
                next_line_time = time.monotonic() + 1
            return sample if finished else None

        return wait_until(show, what, timeout=120, watch=[self.cluster.jobmanager])


def start(cleanup: contextlib.ExitStack, writing: contextlib.ExitStack) -> Sync:
    heading("1. Start a throw-away MariaDB and PostgreSQL")
    source = cleanup.enter_context(MariaDB()).create_database("shop")
    target = cleanup.enter_context(PostgreSQL()).create_database("warehouse")
    ORDERS.create(source, target)
    fill_orders(source, ROWS)
    writer = writing.enter_context(Writer(source, keys=ROWS, seed=1))
    say(f"MariaDB, on port {source.port}, has {ROWS:,} orders. PostgreSQL, on port {target.port}, has none.")
    say("An application now keeps inserting, updating, renumbering and deleting orders.")

    heading("2. Start a cluster and submit the job")
    cluster = Cluster(cleanup.enter_context(Weir()), taskmanagers=2, slots=2)
    pids = " and ".join(str(process.pid) for process in cluster.taskmanagers)
    say(f"One JobManager, and two TaskManagers of two slots each (processes {pids}).\n")
    script = "SET 'parallelism.default' = '4';\nSET 'execution.checkpointing.interval' = '1s';\n"
    script += ORDERS.sync_script(source, target)
    say(styled(script.rstrip(), DIM))
    return Sync(source, target, cluster, writer, cluster.submit(script))


def crash_and_recover(sync: Sync) -> None:
    heading("3. Copy the table, then follow its binlog")
    sync.watch("the snapshot", lambda now: now.target_rows >= ROWS * 0.99 and now.checkpoints >= 5)

    victim = sync.cluster.taskmanagers[0]
    heading(f"4. kill -9 {victim.pid}: a TaskManager crashes, and the target falls behind")
    victim.kill()
    before = sync.sample()
    sync.watch("the loss to show", lambda now: now.state != "RUNNING" and now.changes >= before.changes + 2000)

    heading("5. A new TaskManager joins, and the job resumes from its last checkpoint")
    down = sync.sample()
    sync.cluster.add_taskmanager(slots=2)
    sync.watch("the recovery", lambda now: now.restarts > 0 and now.checkpoints >= down.checkpoints + 3)


def compare(sync: Sync) -> None:
    heading("6. Stop the application and compare the tables, row by row")
    say("It made " + ", ".join(f"{count:,} {kind}s" for kind, count in sync.writer.changes.items()) + ".")
    wait_until_equal(sync.source, sync.target, "orders", watch=[sync.cluster.jobmanager])
    say(styled(f"Equal: all {sync.target.count('orders'):,} rows match in every column.", GREEN))


def main() -> int:
    exit_cleanly_on_signals()
    try:
        with contextlib.ExitStack() as cleanup, contextlib.ExitStack() as writing:
            cleanup.callback(print, "\nThe servers and the cluster are stopped, and their files removed.")
            sync = start(cleanup, writing)
            crash_and_recover(sync)
            writing.close()
            compare(sync)
    except (AssertionError, TimeoutError) as error:
        print(styled(f"The demo failed: {error}", RED), file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
