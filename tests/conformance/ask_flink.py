"""Records Flink's answers as cases, or holds Weir's answers to made-up expressions against Flink's."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.flink import java_command
from harness.weir import ROOT

from . import expressions
from .run import Case, fault

EXPRESSIONS_IN_A_CASE = 25


def answers(questions: list[Case]) -> list[Case]:
    with tempfile.TemporaryDirectory() as directory:
        command = java_command(Path(__file__).with_name("Oracle.java"), Path(directory))
        lines = "".join(json.dumps(question) + "\n" for question in questions)
        output = subprocess.run(command, input=lines, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    return [json.loads(line) for line in output.split("\n")[:-1]]


def as_lines(cases: list[Case]) -> str:
    return "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases)


def side_by_side(cases: list[Case]) -> Case:
    """One case with the columns of several, each of which has an id and one expression."""
    columns = [{**case["columns"][1], "name": f"e{number}"} for number, case in enumerate(cases)]
    values = [dict(case["rows"]) for case in cases]
    return {
        **expressions.case([case["name"] for case in cases]),
        "columns": [cases[0]["columns"][0], *columns],
        "rows": [[row, *(by_id[row] for by_id in values)] for row in values[0]],
    }


def compare(seed: int, keep: Path | None) -> None:
    cases = answers([expressions.case([expression]) for expression in expressions.expressions(seed)])
    alike = []
    for case in cases:
        if difference := fault(ROOT / "build/weir", case):
            print(f"{case['name']}\n    {difference[:600]}")
        else:
            alike.append(case)
    print(f"{len(alike)} of {len(cases)} expressions have the same outcome in both")
    if keep:
        answered = [case for case in alike if not case.get("error")]
        starts = range(0, len(answered), EXPRESSIONS_IN_A_CASE)
        keep.write_text(as_lines([side_by_side(answered[at : at + EXPRESSIONS_IN_A_CASE]) for at in starts]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/ask-flink", description=__doc__)
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("--seed", type=int, default=1, help="of the expressions (default: %(default)s)")
    parser.add_argument("--keep", type=Path, metavar="CASES", help="write those that both answer alike to this file")
    arguments = parser.parse_args()
    if arguments.action == "record":
        print(as_lines(answers([json.loads(line) for line in sys.stdin if line.strip()])), end="")
    else:
        compare(arguments.seed, arguments.keep)


if __name__ == "__main__":
    main()
