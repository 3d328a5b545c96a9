"""Client commands against a cluster."""

import json
from typing import Any

from .process import LOOPBACK, Host
from .waiting import wait_until
from .weir import Environment, Weir, WeirProcess


class Client:
    """`common` goes to every command: "--key-file", "key"."""

    def __init__(self, weir: Weir, address: str, *common: str, host: Host = LOOPBACK) -> None:
        self.weir, self.address = weir, address
        self._common, self._host = common, host

    def start(self, *arguments: str, env: Environment = None) -> WeirProcess:
        return self.weir.start(*arguments, "-m", self.address, *self._common, env=env, host=self._host)

    def call(self, *arguments: str, status: int = 0, env: Environment = None) -> WeirProcess:
        """To its end, which must be with this status."""
        process = self.start(*arguments, env=env)
        process.check(status)
        return process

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

        return wait_until(reached, f"the job to be {state}", watch=self._watched(), explain=lambda: self.status(job))

    def wait_for_checkpoint(self, job: str) -> None:
        """Returns once another checkpoint has completed."""

        def completed() -> int:
            return int(self.status(job)["checkpoints"]["completed"])

        before = completed()
        wait_until(
            lambda: completed() > before, "a checkpoint", watch=self._watched(), explain=lambda: self.status(job)
        )

    def _watched(self) -> list[WeirProcess]:
        """The processes whose end makes waiting futile."""
        return []
