"""Whether a snapshot's memory depends on the table's size, or on how its keys are spread."""

import functools
import re
import sys
from statistics import median

from harness import ORDERS, Database, MariaDB, Weir, cdc_options, fill_orders

from .measure import measure
from .report import markdown

_SKEW = "ALTER TABLE orders ADD tenant INT NOT NULL DEFAULT 1 FIRST, DROP PRIMARY KEY, ADD PRIMARY KEY (tenant, id)"


def _figures(source: Database, rows: int, runs: int) -> list[str]:
    script = ORDERS.declare("src", cdc_options(source, "orders"), {"scan.startup.mode": "snapshot"})
    script = re.sub(r",\s*PRIMARY KEY .* ENFORCED", "", script)  # it takes the source's
    script += ORDERS.declare("sink", {"connector": "blackhole"}) + "INSERT INTO sink SELECT * FROM src"
    with Weir() as weir:
        costs = [measure(functools.partial(weir.start_script, script, "-p", "2")) for _ in range(runs)]
        for process in weir.processes:
            if f"{rows:,} rows" not in process.stderr:
                raise AssertionError(f"not {rows:,} rows: {process.describe()}")
    wall, peak = median(cost.wall_seconds for cost in costs), median(cost.peak_bytes for cost in costs)
    return [f"{wall:.2f} s", f"{peak / 1e6:.1f} MB"]


def run(rows: int, runs: int) -> tuple[str, str]:
    lines = [["rows", "key", "wall time", "peak memory"]]
    for count, skewed in [(rows * 2 // 5, False), (rows * 4, False), (rows * 2 // 5, True)]:
        with MariaDB() as server:
            source = server.create_database()
            ORDERS.create(source)
            print(f"filling MariaDB with {count:,} rows", file=sys.stderr)
            fill_orders(source, count)
            if skewed:
                source.execute(_SKEW)
            key = "(tenant, id), with one tenant" if skewed else "id"
            lines.append([f"{count:,}", key, *_figures(source, count, runs)])
    return "Snapshots from MariaDB into a blackhole, at parallelism 2.", markdown(lines)
