"""A short round of what scripts/chaos runs at length."""

import pytest

from chaos.mutants import MUTANTS
from chaos.round import run_round
from harness.network import can_make_namespaces
from harness.weir import ROOT


@pytest.mark.slow
@pytest.mark.skipif(not can_make_namespaces(), reason="network namespaces take root")
def test_a_round_of_chaos(weir):
    assert "every row is right" in run_round(weir, seed=1, faults=15)


def test_the_mutants_still_apply():
    for mutant in MUTANTS.values():
        for file, text, _ in mutant.edits:
            assert (ROOT / file).read_text().count(text) == 1, file
