"""What reading the binlog costs Weir, with a sink that costs nothing."""

import os
import sys
import time
from statistics import median

from harness import ORDERS, Cluster, Database, MariaDB, Weir, cdc_options, fill_orders, wait_until
from harness.process import stat_fields

from .report import markdown

# Of each ten changes, seven update a row, two insert one and one deletes one.
_CHANGES = """
CREATE PROCEDURE change_orders(first INT, count INT, size INT, filled INT) BEGIN
  FOR n IN first .. first + count - 1 DO
    IF n MOD size = 0 THEN START TRANSACTION; END IF;
    IF n MOD 10 < 7 THEN UPDATE orders SET amount = amount + 1, note = MD5(n) WHERE id = 1 + n * 7919 MOD filled;
    ELSEIF n MOD 10 < 9 THEN INSERT INTO orders VALUES (filled + n, n, 1.5, 'new', CONCAT('order ', MD5(n)), NOW(3));
    ELSE DELETE FROM orders WHERE id = filled + n - 1;
    END IF;
    IF n MOD size = size - 1 THEN COMMIT; END IF;
  END FOR;
  COMMIT;
END
"""
_BULK_CHANGES = """
UPDATE orders SET amount = amount + 1, note = MD5(id) WHERE id <= {0} * 7;
INSERT INTO orders SELECT -id, customer, amount, status, note, placed_at FROM orders WHERE id <= {0} * 2;
DELETE FROM orders WHERE id BETWEEN 1 AND {0}
"""
FILLED = 100_000


def _cpu_seconds(cluster: Cluster) -> float:
    """User and system time are the 12th and 13th fields behind the name."""
    ticks = (stat_fields(process.pid)[11:13] for process in [cluster.jobmanager, *cluster.taskmanagers])
    return sum(int(field) for pair in ticks for field in pair) / os.sysconf("SC_CLK_TCK")


def _stopped_job(weir: Weir, source: Database) -> tuple[str, str]:
    """Returns its script and its savepoint."""
    script = ORDERS.declare("src", cdc_options(source, "orders"), {"scan.startup.mode": "latest-offset"})
    script += ORDERS.declare("sink", {"connector": "blackhole"}) + "INSERT INTO sink SELECT * FROM src"
    cluster = Cluster(weir, taskmanagers=1)
    job = cluster.submit(script)
    wait_until(lambda: cluster.status(job)["lag_ms"] is not None, "the log's reader")
    return script, cluster.call("stop", job).stdout.strip()


def _catch_up(script: str, savepoint: str, changes: int) -> tuple[float, float]:
    """Returns wall time and CPU time. Like a keyed sink, the blackhole gets one row for an update."""
    with Weir() as weir:
        cluster = Cluster(weir, taskmanagers=1)
        started = time.monotonic()
        job = cluster.submit(script, "--from-savepoint", savepoint)
        wait_until(lambda: int(cluster.status(job)["rows_read"]) >= changes, "the job to catch up", timeout=600)
        cost = time.monotonic() - started, _cpu_seconds(cluster)
        cluster.call("stop", job)
        if (read := cluster.status(job)["rows_read"]) != changes:
            raise AssertionError(f"the job read {read} rows, not {changes}")
        return cost


def _change(source: Database, changes: int, size: int | None) -> None:
    print(f"making {changes:,} changes", file=sys.stderr)
    if size:
        source.execute(_CHANGES)
        source.execute("CALL change_orders(0, %s, %s, %s)", [changes, size, FILLED])
    else:
        source.execute(_BULK_CHANGES.format(changes // 10))


def run(rows: int, runs: int) -> tuple[str, str]:
    changes = max(rows * 2 // 50, 1) * 10
    lines = [["statements", "wall time", "CPU time", "changes a second of CPU time"]]
    shapes = {"three in all": None, "of one row, 1,000 in a transaction": 1000, "of one row, each a transaction": 1}
    for shape, size in shapes.items():
        with MariaDB("--innodb-flush-log-at-trx-commit=0") as server, Weir() as weir:
            source = server.create_database()
            ORDERS.create(source)
            fill_orders(source, FILLED if size else changes)
            script, savepoint = _stopped_job(weir, source)
            _change(source, changes, size)
            costs = [_catch_up(script, savepoint, changes) for _ in range(runs)]
            wall, cpu = median(cost[0] for cost in costs), median(cost[1] for cost in costs)
            lines.append([shape, f"{wall:.2f} s", f"{cpu:.2f} s", f"{changes / cpu:,.0f}"])
    return f"{changes:,} changes from MariaDB's binlog into a blackhole.", markdown(lines)
