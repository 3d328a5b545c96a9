"""Running the contenders of one benchmark."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from harness import Process

from .measure import Cost, measure


@dataclass(frozen=True)
class Benchmark:
    title: str
    contenders: Mapping[str, Callable[[], Process]]  # each starts the work; the others are compared to the first
    reset: Callable[[], None]  # before each run, untimed
    verify: Callable[[], None]  # after each run, untimed; raises if the result is wrong


def race(benchmark: Benchmark, runs: int) -> dict[str, list[Cost]]:
    """Each round runs all contenders and starts with another, so that drift in the machine favours none."""
    names = list(benchmark.contenders)
    costs: dict[str, list[Cost]] = {name: [] for name in names}
    for run in range(runs):
        first = run % len(names)
        for name in names[first:] + names[:first]:
            benchmark.reset()
            cost = measure(benchmark.contenders[name])
            benchmark.verify()
            costs[name].append(cost)
            print(f"run {run + 1} of {runs}: {cost.wall_seconds:6.2f} s  {name}", file=sys.stderr)
    return costs
