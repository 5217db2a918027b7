"""The preserved reports, judged like any program's and set beside the package's."""

from collections import Counter
from pathlib import Path

import pytest
from msgspec.structs import replace

from harness import storage
from harness.bank.cases import Bank
from harness.check.diff import diff
from harness.formats.out import read_out
from harness.oracle.all_checks import ask_oracle
from harness.suite.printed_results import comparable
from harness.suite.stored import load_baselines
from harness.values.fit import REPORT
from tests.support import ARCHIVE, CHECKOUT, needs_archive

pytestmark = needs_archive


def as_fit(case, text):
    fit = read_out(text.encode(), case.name).as_fit()
    return replace(fit, parameters=case.model.parameter_names(), outputs={REPORT: text})


def faults(case, text):
    review = ask_oracle(case.request(), as_fit(case, text))
    return {(found.check, found.mark) for found in review.objections}


@pytest.fixture(scope="module")
def preserved():
    """Each case with the text of its report."""
    bank, (folder,) = Bank(CHECKOUT), Path(ARCHIVE).glob("40b3*/tests/real_cases")
    return [
        (bank.load(name), storage.decode((folder / f"{name}.out").read_bytes()))
        for name in bank.select(["PRICES"])
    ]


def test_they_have_only_three_faults(preserved):
    found = Counter(fault for case, text in preserved for fault in faults(case, text))
    assert found == {
        ("fit.response_lags", ""): 5,
        ("report.schwarz", "doubled_penalty"): 28,
        ("report.jarque_bera", "whole_sixths"): 23,
    }


def test_where_the_package_prints_other_figures(preserved):
    """docs/PROVENANCE.md gives these counts."""
    package, found = load_baselines(CHECKOUT, "wheel"), Counter()
    for case, text in preserved:
        pair = comparable(case.model, as_fit(case, text), package[case.name].fit)
        found.update({difference.name for difference in diff(*pair)})
    # RIPC.1 and Coint/R.4 end elsewhere, so their reports are compared no further.
    assert found == {
        "loglik": 2,
        "sigma2": 2,
        "iterations": 2,
        "gradient_norm": 1,
        "estimates": 4,
        "std_errors": 28,
        "fit.covariance": 26,
        "fit.correlation": 13,
        "fit.high_correlations": 1,
        "report.jarque_bera": 22,
        "report.residuals": 1,
    }


@pytest.mark.parametrize(
    ("right", "wrong", "fault"),
    [
        ("37.090745", "37.090845", ("report.jarque_bera", "")),
        ("0.6792501556", "0.6793501556", ("fit.residuals", "")),
        ("1.4321935763", "1.4322935763", ("report.figures", "differenced_series")),
        ("0.010284642", "0.010294642", ("fit.covariance", "diagonal")),
    ],
)
def test_one_wrong_digit_is_found(preserved, right, wrong, fault):
    case, text = next(pair for pair in preserved if pair[0].name.endswith("PE.1"))
    assert fault in faults(case, text.replace(right, wrong)) - faults(case, text)


def test_a_figure_that_is_not_printed_is_listed_as_skipped(preserved):
    case, text = preserved[0]
    review = ask_oracle(case.request(), as_fit(case, text.replace("Kurtosis", "Curtosis")))
    assert "kurtosis" in review.skipped()["report.other_figures"]
