import runpy

from harness.bank.cases import Bank
from harness.suite.stored import load_baselines
from tests.support import CHECKOUT, SERIES, snapshot

PAIRS = runpy.run_path(str(SERIES / "pairs/generate.py"))


def test_every_pair_of_features_is_in_a_case_that_the_oracle_confirms():
    bank, baselines, covered = Bank(CHECKOUT), load_baselines(CHECKOUT, "wheel"), set()
    for name in bank.files.keys() & baselines.keys():
        if {"fit.loglik", "forecast.values"} <= set(baselines[name].review.passed):
            covered |= PAIRS["pairs"](bank.load(name).model)
    assert ("ma", "yearly factor") in PAIRS["possible_pairs"]()
    assert not PAIRS["possible_pairs"]() - covered


def test_the_cases_are_what_their_generator_writes(tmp_path):
    PAIRS["generate"](tmp_path)
    stored = snapshot(SERIES / "pairs")
    assert snapshot(tmp_path) == {path: stored[path] for path in stored if path.suffix == ".inp"}
