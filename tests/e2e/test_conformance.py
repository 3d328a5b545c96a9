"""Weir gives the answers that Flink gave."""

import pytest

from conformance.run import CASES, fault, read_area


@pytest.mark.parametrize("area", sorted(path.stem for path in CASES.glob("*.jsonl")))
def test_area(weir, area):
    cases = read_area(CASES / f"{area}.jsonl")
    assert cases
    assert {case["name"]: found for case in cases if (found := fault(weir.binary, case))} == {}


@pytest.mark.parametrize(
    "answer",
    [{"rows": [["2"]]}, {"rows": [["1"], ["1"]]}, {"columns": [{"name": "n", "type": "BIGINT"}]}, {"error": True}],
)
def test_the_runner_notices_another_answer(weir, answer):
    case = {"sql": "SELECT 1 AS n", "columns": [{"name": "n", "type": "INT"}], "rows": [["1"]], "why": ""}
    assert fault(weir.binary, case) is None
    assert fault(weir.binary, case | answer)
