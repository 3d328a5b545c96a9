"""A change capture job for tests that disturb it, and ways to hold it in one phase."""

import contextlib

from harness import ORDERS, fill_orders, wait_until
from sources import CHUNK_ROWS

ROWS = 20_000
QUICK_RESTARTS = "SET 'restart-strategy.type' = 'fixed-delay'; SET 'restart-strategy.fixed-delay.attempts' = '1000';\n"
QUICK_RESTARTS += "SET 'restart-strategy.fixed-delay.delay' = '20ms';\n"


def prepare(source, target, rows=ROWS, chunk_rows=100, jdbc=None):
    ORDERS.create(source, target)
    fill_orders(source, rows)
    return QUICK_RESTARTS + ORDERS.sync_script(source, target, cdc={CHUNK_ROWS: chunk_rows}, jdbc=jdbc)


@contextlib.contextmanager
def writers_stop_at(target, *keys):
    """An open transaction has these keys, so a snapshot cannot end. Yields a function that waits for a writer."""
    with target.session() as rival:
        rival.execute("BEGIN; INSERT INTO orders (id) SELECT unnest(%s)", [list(keys)])
        blocked = "pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'"
        yield lambda *watch: wait_until(lambda: target.count(blocked), "a writer to be held up", watch=watch)


def halfway(target):
    """Several keys, since the application may delete some."""
    return writers_stop_at(target, *range(ROWS // 2, ROWS // 2 + 20))


def wait_for_log_phase(cluster, job):
    wait_until(
        lambda: cluster.status(job)["lag_ms"] is not None, "the log's reader", explain=lambda: cluster.status(job)
    )
