"""The pure judgement, on the shipped baselines, with no engine."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from harness.values.fault import objection
from harness.values.fit import Fit
from harness.values.outcome import Gap, Outcome
from tests.check.samples import BASELINE, judged, objecting, skipping

VECTORS = ("estimates", "std_errors", "covariance", "residuals")
SCALARS = ("loglik", "sigma2", "aic", "bic", "gradient_norm", "scaled_gradient")

gaps = st.builds(
    Gap, st.just("x"), st.just("y"), weight=st.sampled_from(["blocking", "offline", "stated"])
)
outcomes = st.builds(
    Outcome,
    compared=st.integers(0, 2),
    failures=st.integers(0, 2),
    gaps=st.lists(gaps, max_size=3).map(tuple),
    strict=st.booleans(),
    summary=st.just("z"),
)
places = st.tuples(st.sampled_from(VECTORS + SCALARS), st.integers(0, 999))


def moved(fit, name, index, by=1e-3):
    if name in SCALARS:
        return replace(fit, **{name: getattr(fit, name) + by})
    values = list(getattr(fit, name))
    values[index % len(values)] += by
    return replace(fit, **{name: tuple(values)})


@given(outcomes)
def test_no_gap_and_no_failure_can_give_passed(outcome):
    clean = (
        outcome.compared and not outcome.failures and {g.weight for g in outcome.gaps} <= {"stated"}
    )
    assert (outcome.status == "PASSED") == bool(clean)
    assert outcome.conclusion()[-1].startswith(outcome.status)
    assert "\n".join(outcome.conclusion()).count("x (y)") == len(outcome.gaps)


@given(outcomes)
def test_the_exit_code_follows_the_word(outcome):
    weights = {gap.weight for gap in outcome.gaps}
    only_offline = outcome.compared and "blocking" not in weights and not outcome.strict
    expected = {"PASSED": 0, "FAILED": 1, "INCOMPLETE": 0 if only_offline else 3}
    assert outcome.exit_code == expected[outcome.status]


def test_the_baselines_own_fit_agrees():
    assert judged(BASELINE.fit).verdict == "agrees"


@given(places)
def test_any_value_that_moves_is_a_regression_until_it_is_the_baseline(place):
    finding = judged(fit := moved(BASELINE.fit, *place), review=skipping("fit.maximum"))
    assert finding.verdict == "regression"
    assert judged(fit, finding.unexplained).failed
    tolerated = replace(BASELINE, fit=fit, before=BASELINE.fit)
    assert judged(fit, finding.unexplained, baseline=tolerated).verdict == "known"
    assert judged(BASELINE.fit, finding.unexplained, baseline=tolerated).gone


@given(places, places)
def test_an_expected_failure_excuses_no_second_change(first, second):
    expected = judged(fit := moved(BASELINE.fit, *first)).unexplained
    tolerated = replace(BASELINE, fit=fit, before=BASELINE.fit)
    finding = judged(moved(fit, *second), expected, baseline=tolerated)
    assert finding.failed


def test_each_objection_must_be_expected_by_itself():
    one, other = (objection("fit.criteria", name, 1.0, 2.0, mark=name) for name in ("aic", "bic"))
    expected = judged(review=objecting(one)).unexplained
    assert judged(expected=expected, review=objecting(one)).verdict == "known"
    assert judged(expected=expected, review=objecting(one, other)).unexcused == (other,)


@pytest.mark.parametrize(
    ("message", "verdict"), [("Aborted: more words", "known"), ("exit(7)", "regression")]
)
def test_a_crash_is_known_by_its_ending(message, verdict):
    crash = Fit("crash", "Aborted: last words")
    expected, baseline = judged(crash).unexplained, replace(BASELINE, fit=crash)
    no_fit = skipping("fit.status", "fit.loglik")
    assert judged(Fit("crash", message), expected, no_fit, baseline).verdict == verdict


def test_a_band_holds_only_on_another_platform_and_with_its_control():
    fit = moved(BASELINE.fit, "std_errors", 0, 1e-6)
    assert judged(fit).verdict == "regression"
    assert judged(fit, platform="another").banded
    assert (
        judged(fit, platform="another", gap=Gap("no control", "offline")).verdict == "unavailable"
    )
