"""A standalone cluster: one JobManager and any number of TaskManagers, each a process of its own."""

import json
import socket
from typing import Any

from .process import HOST, free_port
from .waiting import wait_until
from .weir import Environment, Weir, WeirProcess


class Cluster:
    """Starts at once, and ends with its Weir. `arguments` go to the JobManager: "-D", "heartbeat.timeout=2s"."""

    jobmanager: WeirProcess

    def __init__(self, weir: Weir, *arguments: str, taskmanagers: int = 2, slots: int = 2) -> None:
        self.weir = weir
        self.port, self.rest_port = free_port(), free_port()
        self.address = f"{HOST}:{self.port}"
        self.state_dir = weir.directory / f"state-{self.port}"
        self.taskmanagers: list[WeirProcess] = []
        self._arguments = arguments
        self.start_jobmanager()
        for _ in range(taskmanagers):
            self.add_taskmanager(slots=slots)
        wait_until(
            lambda: self.jobmanager.stderr.count(" joined ") >= taskmanagers,
            "the TaskManagers to join",
            watch=[self.jobmanager, *self.taskmanagers],
        )

    def start_jobmanager(self) -> None:
        """Also starts it again, with the same address and state."""
        addresses = ["--listen", self.address, "--rest", f"{HOST}:{self.rest_port}"]
        self.jobmanager = self.weir.start("jobmanager", *addresses, "--state-dir", self.state_dir, *self._arguments)
        wait_until(self._listens, "the JobManager to listen", watch=[self.jobmanager])

    def add_taskmanager(self, *arguments: str, slots: int = 2) -> WeirProcess:
        self.taskmanagers.append(self.weir.start("taskmanager", "-m", self.address, "--slots", str(slots), *arguments))
        return self.taskmanagers[-1]

    def call(self, *arguments: str, status: int = 0, env: Environment = None) -> WeirProcess:
        """A client command against this cluster."""
        return self.weir.call(*arguments, "-m", self.address, status=status, env=env)

    def submit(self, sql: str, *arguments: str, env: Environment = None) -> str:
        """Starts a script of one job, detached, and returns the job's id."""
        [job] = self.call("submit", self.weir.script(sql), "--detach", *arguments, env=env).stdout.split()
        return job

    def status(self, job: str) -> Any:
        return json.loads(self.call("status", job, "--output", "json").stdout)

    def jobs(self) -> Any:
        return json.loads(self.call("list", "--output", "json").stdout)

    def wait_for_state(self, job: str, state: str, *, restarts: int = 0) -> dict[str, Any]:
        """Returns the job's status once it is in this state, after at least so many restarts."""

        def reached() -> dict[str, Any] | None:
            status: dict[str, Any] = self.status(job)
            if status["state"] != state and status["state"] in ("FINISHED", "FAILED", "CANCELED"):
                raise AssertionError(f"the job ended before it was {state}: {status}")
            return status if status["state"] == state and status["restarts"] >= restarts else None

        return wait_until(reached, f"the job to be {state}", watch=[self.jobmanager], explain=lambda: self.status(job))

    def wait_for_checkpoint(self, job: str) -> None:
        """Returns once another checkpoint has completed."""

        def completed() -> int:
            return int(self.status(job)["checkpoints"]["completed"])

        before = completed()
        wait_until(
            lambda: completed() > before, "a checkpoint", watch=[self.jobmanager], explain=lambda: self.status(job)
        )

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0
