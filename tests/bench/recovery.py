"""The time from a process's death until rows flow again, on default settings, with a spare slot and a standby."""

import itertools
import sys
import time
from collections.abc import Callable
from statistics import median

from harness import ORDERS, MariaDB, PostgreSQL, StandbyCluster, Weir, Writer, fill_orders, wait_until, wait_until_equal

from .report import markdown

ROWS = 100_000
FAULTS = list(itertools.product(["kill -9", "SIGSTOP"], ["TaskManager", "leader"]))


def wait_closely(condition: Callable[[], object]) -> None:
    """wait_until looks too seldom to time anything."""
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("the job did not recover")
        time.sleep(0.01)


def time_recovery(mariadb: MariaDB, postgres: PostgreSQL, fault: str, victim: str) -> float:
    source, target, state = mariadb.create_database(), postgres.create_database(), postgres.create_database()
    ORDERS.create(source, target)
    fill_orders(source, ROWS)
    with Weir() as weir:
        cluster = StandbyCluster(weir, state, slots=1)
        job = cluster.submit(ORDERS.sync_script(source, target))
        with Writer(source, keys=ROWS, seed=1):
            wait_until(lambda: cluster.status(job)["lag_ms"] is not None, "the log's reader")
            cluster.wait_for_checkpoint(job)
            [worker] = [worker for worker in cluster.taskmanagers if "is deployed" in worker.stderr]
            process = worker if victim == "TaskManager" else cluster.leader_and_standby()[0]
            started = time.monotonic()
            (process.kill if fault == "kill -9" else process.pause)()
            # Tasks go on for a while without their JobManager, so only a row of the next attempt counts.
            wait_closely(lambda: any("attempt 2 is deployed" in worker.stderr for worker in cluster.taskmanagers))
            source.execute("INSERT INTO orders (id) VALUES (-1)")
            wait_closely(lambda: target.count("orders WHERE id = -1"))
            seconds = time.monotonic() - started
        wait_until_equal(source, target, "orders")
    return seconds


def run(runs: int) -> tuple[str, str]:
    lines = [["fault", "until rows flow", "fastest to slowest"]]
    with MariaDB() as mariadb, PostgreSQL() as postgres:
        for fault, victim in FAULTS:
            times = [time_recovery(mariadb, postgres, fault, victim) for _ in range(runs)]
            lines.append(
                [f"{fault} of the {victim}", f"{median(times):.2f} s", f"{min(times):.2f} to {max(times):.2f} s"]
            )
            print(*lines[-1], file=sys.stderr)
    return "Recovery of a change capture job under writes", markdown(lines)
