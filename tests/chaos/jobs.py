"""The three kinds of job, and what must hold of their targets."""

import abc
import contextlib
import json
import threading
from typing import Any

import psycopg2
import pymysql

from harness import ORDERS, Client, Database, Writer, create_table, fill_orders, jdbc_options, wait_until

SETTINGS = """
SET 'execution.checkpointing.interval' = '100ms';
SET 'restart-strategy.exponential-delay.initial-backoff' = '20ms';
SET 'restart-strategy.exponential-delay.max-backoff' = '500ms';
"""
ORDERS_ROWS = 20_000
BATCH_ROWS = 30_000

# Each writer marks its session with its attempt, and looks for another's mark. A sequence outlasts a rollback.
WATCH_FOR_ZOMBIES = """
CREATE SEQUENCE zombies;
CREATE FUNCTION watch() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE attempt int := right(current_setting('application_name'), 10);
BEGIN
    PERFORM pg_advisory_lock_shared(4242, attempt);
    PERFORM nextval('zombies') FROM pg_locks WHERE locktype = 'advisory' AND classid = 4242 AND objid <> attempt;
    RETURN NULL;
END $$;
CREATE TRIGGER watch BEFORE INSERT OR UPDATE OR DELETE ON orders EXECUTE FUNCTION watch()
"""


class WrongData(AssertionError):
    """A guarantee is broken, as opposed to the cluster being stuck."""


def list_jobs(client: Client) -> list[Any]:
    def ask() -> list[Any] | None:
        process = client.start("list", "--output", "json")
        return [json.loads(process.stdout)] if process.wait() == 0 else None

    return list(wait_until(ask, "a leader that answers")[0])


def submit(client: Client, name: str, script: str, parallelism: int) -> str:
    """The leader may still be on its way out, so what became of a submission is told by the list."""
    for attempt in range(20):
        unique = f"{name}, submission {attempt}"
        path = client.weir.script(f"SET 'pipeline.name' = '{unique}';{SETTINGS}{script}")
        process = client.start("submit", path, "--detach", "-p", str(parallelism))
        if process.wait() == 0:
            return process.stdout.strip()
        for job in list_jobs(client):
            if job["name"] == unique and job["state"] != "FAILED":
                return str(job["id"])
    raise AssertionError(process.describe())


class PersistentWriter(Writer):
    """Goes on when its server is back."""

    def _write(self) -> None:
        while not self._stopping.wait(0.05):
            with contextlib.suppress(pymysql.OperationalError, pymysql.InterfaceError):
                super()._write()


class Sync:
    """Change capture into a keyed table."""

    def __init__(self, client: Client, source: Database, target: Database) -> None:
        self._target = target
        ORDERS.create(source, target)
        fill_orders(source, ORDERS_ROWS)
        target.execute(WATCH_FOR_ZOMBIES)
        script = ORDERS.sync_script(source, target, cdc={"scan.incremental.snapshot.chunk.size": 100})
        self.job = submit(client, "sync", script, 3)

    def verify(self) -> None:
        if self._target.value("SELECT is_called FROM zombies"):
            raise WrongData("the writers of two attempts could write at once")


class Series(abc.ABC):
    """Bounded jobs, one after the other. Each writes the numbers up to BATCH_ROWS beside its own number."""

    table: str
    verb: str

    def __init__(self, client: Client, target: Database) -> None:
        self._client, self._target = client, target
        self.verified = 0
        target.execute(f"CREATE TABLE {self.table} (batch int, n int)")
        self.start_next()

    def start_next(self) -> None:
        numbers = {"fields.n.kind": "sequence", "fields.n.start": 1, "fields.n.end": BATCH_ROWS}
        script = create_table(
            "s", "n INT", {"connector": "datagen", "rows-per-second": 8000, "scan.parallelism": 3}, numbers
        )
        script += create_table("t", "batch INT, n INT", jdbc_options(self._target, self.table))
        script += f"INSERT {self.verb} t SELECT {self.verified}, n FROM s"
        self.job = submit(self._client, f"{self.table} {self.verified}", script, 2)

    def verify_finished(self) -> None:
        rows = self._rows_of_job()
        if rows != [(self.verified, n + 1) for n in range(BATCH_ROWS)]:
            raise WrongData(f"{self.table} has {len(rows)} rows, {len(set(rows))} distinct, in place of {BATCH_ROWS}")
        self.verified += 1

    @abc.abstractmethod
    def _rows_of_job(self) -> list[tuple[int, ...]]:
        """In order."""


class Appends(Series):
    table, verb = "appended", "INTO"

    def _rows_of_job(self) -> list[tuple[int, ...]]:
        """A row that a zombie adds later is found with the next job's."""
        return self._target.query(f"WITH seen AS (DELETE FROM {self.table} RETURNING *) SELECT * FROM seen ORDER BY n")


class Overwrites(Series):
    """A thread keeps looking at the table, which must hold one whole batch, and never an earlier one than before."""

    table, verb = "overwritten", "OVERWRITE"

    def __init__(self, client: Client, target: Database) -> None:
        super().__init__(client, target)
        self.looks = 0
        self.ending = threading.Event()
        self._fault = ""
        threading.Thread(target=self._watch, daemon=True).start()

    def verify(self) -> None:
        if self._fault:
            raise WrongData(self._fault)

    def _rows_of_job(self) -> list[tuple[int, ...]]:
        return self._target.query(f"SELECT * FROM {self.table} ORDER BY n")

    def _watch(self) -> None:
        latest = -1
        while not self.ending.wait(0.1):
            with contextlib.suppress(psycopg2.OperationalError, psycopg2.InterfaceError):
                seen = self._target.query(f"SELECT batch, count(*) FROM {self.table} GROUP BY 1")
                self.looks += 1
                if len(seen) == 1 and seen[0][0] >= latest and seen[0][1] == BATCH_ROWS:
                    latest = seen[0][0]
                elif seen or latest >= 0:
                    self._fault = f"after batch {latest}, a reader saw these batches and rows: {seen}"
