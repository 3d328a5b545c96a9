"""Runs Weir on three hosts, under writes and random faults, and compares every row."""

import argparse
import sys

from harness import Weir, exit_cleanly_on_signals
from harness.network import can_make_namespaces

from .round import run_round


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/chaos", description=__doc__)
    parser.add_argument("--faults", type=int, default=50, help="in each round (default: %(default)s)")
    parser.add_argument("seeds", type=int, nargs="+", metavar="SEED", help="one for each round")
    arguments = parser.parse_args()
    if not can_make_namespaces():
        parser.error("cannot make network namespaces; run this as root")
    exit_cleanly_on_signals()
    for seed in arguments.seeds:
        with Weir() as weir:
            try:
                print(run_round(weir, seed, arguments.faults), flush=True)
            except AssertionError:
                for process in weir.processes:
                    if process.running:
                        print(process.describe(), file=sys.stderr)
                raise


if __name__ == "__main__":
    main()
