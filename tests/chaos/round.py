"""One round of chaos, from empty servers to the comparison of every row."""

import contextlib
import random
import sys
import time
from collections import Counter
from typing import Any

from harness import MariaDB, PostgreSQL, Weir, differences, wait_until
from harness.network import Network

from .deployment import Deployment
from .jobs import ORDERS_ROWS, Appends, Overwrites, PersistentWriter, Sync, WrongData, list_jobs

LONGEST_FAULT_SECONDS = 3.5


class Round:
    def __init__(self, stack: contextlib.ExitStack, weir: Weir, seed: int) -> None:
        network = stack.enter_context(Network(3))
        # Syncing guards against a crash of the machine, which is no fault here.
        servers = {
            "source": stack.enter_context(MariaDB(on=network.hub)),
            "target": stack.enter_context(PostgreSQL("--fsync=off", on=network.hub)),
            "state": stack.enter_context(PostgreSQL("--fsync=off", on=network.hub)),
        }
        self.source, self.target, state = (server.create_database() for server in servers.values())
        self.chance = random.Random(seed)
        self.faults: Counter[str] = Counter()
        self.deployment = Deployment(weir, network, state, servers)
        client = self.deployment.client
        self.overwrites = Overwrites(client, self.target)
        self.series = [Appends(client, self.target), self.overwrites]
        stack.callback(self.overwrites.ending.set)
        self.sync = Sync(client, self.source, self.target)

    def strike(self, most: int) -> None:
        """One fault, or two that overlap."""
        drawn = [self.deployment.draw_fault(self.chance) for _ in range(min(self.chance.choice([1, 1, 2]), most))]
        with contextlib.ExitStack() as stack:
            for fault in {fault.victim: fault for fault in drawn}.values():
                self.faults[fault.kind] += 1
                print(f"fault {self.faults.total()}: {fault.kind}, {fault.victim}", file=sys.stderr)
                stack.enter_context(fault.inject())
                time.sleep(self.chance.random() ** 1.5 * LONGEST_FAULT_SECONDS)

    def look(self) -> list[Any]:
        """Checks what must hold at all times. Returns the status of the sync, and of each series' job."""
        jobs = {job["id"]: job for job in list_jobs(self.deployment.client)}
        for process in self.deployment.processes:
            if not process.running:
                raise AssertionError(process.describe())
        self.sync.verify()
        self.overwrites.verify()
        statuses = [jobs[job] for job in (self.sync.job, *(series.job for series in self.series))]
        for status in statuses:
            if status["state"] == "FAILED":
                raise AssertionError(f"a job failed: {status}")
        return statuses

    def tend(self) -> None:
        """Mostly lets the jobs get somewhere. Otherwise the next fault meets them as they recover."""
        if self.chance.random() < 0.6:
            before = self.look()

            def moved() -> bool:
                pairs = zip(before, self.look(), strict=True)
                return all(
                    new["state"] == "FINISHED" or new["checkpoints"]["last_id"] != old["checkpoints"]["last_id"]
                    for old, new in pairs
                )

            wait_until(moved, "a checkpoint of each job", timeout=120, explain=self.look)
            for series, status in zip(self.series, self.look()[1:], strict=True):
                if status["state"] == "FINISHED":
                    series.verify_finished()
                    series.start_next()
        time.sleep(self.chance.random() * 0.7)

    def finish(self) -> None:
        wait_until(
            lambda: all(job["state"] == "FINISHED" for job in self.look()[1:]),
            "the bounded jobs",
            timeout=120,
            explain=self.look,
        )
        for series in self.series:
            series.verify_finished()
        self.source.execute("INSERT INTO orders (id) VALUES (-1)")
        wait_until(lambda: self.target.count("orders WHERE id = -1"), "the last change", timeout=120, explain=self.look)
        # Other writers may be behind the one that got that change.
        for _ in range(2):
            self.deployment.client.wait_for_checkpoint(self.sync.job)
        if report := differences(self.source, self.target, "orders"):
            raise WrongData(report)
        self.look()


def run_round(weir: Weir, seed: int, faults: int) -> str:
    """Returns a summary, or raises."""
    with contextlib.ExitStack() as stack:
        chaos = Round(stack, weir, seed)
        with PersistentWriter(chaos.source, keys=ORDERS_ROWS, seed=seed, pause_seconds=0.01) as writer:
            while left := faults - chaos.faults.total():
                chaos.strike(left)
                chaos.tend()
        chaos.finish()
        kinds = ", ".join(f"{count} {kind}" for kind, count in sorted(chaos.faults.items()))
        appends, overwrites = (series.verified for series in chaos.series)
    return (
        f"seed {seed}: {faults} faults ({kinds}), {writer.changes.total()} changes, {appends} appends, "
        f"{overwrites} overwrites with {chaos.overwrites.looks} looks; every row is right"
    )
