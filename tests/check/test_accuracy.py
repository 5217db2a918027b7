"""A change within the oracle's tolerances is `fixed` only where its error has clearly shrunk."""

import pytest
from msgspec.structs import replace

from harness.values.fault import objection
from tests.check.samples import BASELINE, FIT, judged, objecting, skipping

SLIGHTLY_WRONG = replace(BASELINE, fit=replace(FIT, loglik=FIT.loglik + 7e-9))


def with_distances(*distances, fit=FIT):
    return replace(fit, outputs={"forecast.fuf_distance": (1.0, *distances)})


@pytest.mark.parametrize(
    ("error", "verdict"), [(0.0, "fixed"), (1e-9, "regression"), (9e-9, "regression")]
)
def test_the_error_of_the_likelihood_must_all_but_vanish(error, verdict):
    fit = replace(FIT, loglik=FIT.loglik + error)
    assert judged(fit, baseline=SLIGHTLY_WRONG).verdict == verdict


def test_a_gain_in_the_last_bits_excuses_no_other_change():
    baseline = replace(BASELINE, fit=replace(FIT, loglik=BASELINE.review.loglik + 1e-12))
    fit = replace(FIT, loglik=BASELINE.review.loglik, iterations=FIT.iterations + 1)
    assert judged(fit, baseline=baseline).verdict == "regression"


def test_a_nearer_likelihood_needs_the_oracles_approval():
    wrong = objecting(objection("fit.residuals", "residuals", 1.0, -1.0))
    for review in (wrong, skipping("fit.loglik")):
        assert judged(review=review, baseline=SLIGHTLY_WRONG).verdict == "regression"


@pytest.mark.parametrize(
    ("fit", "verdict"),
    [
        (with_distances(0.0, 0.0), "fixed"),
        (with_distances(0.0, 1e-7), "regression"),
        (with_distances(9e-7, 0.0), "regression"),
        (with_distances("inf", 0.0), "regression"),
        (with_distances(0.0, 0.0, fit=replace(FIT, iterations=FIT.iterations + 1)), "regression"),
    ],
    ids=["nearer", "one is farther", "farther", "not finite", "with another change"],
)
def test_the_two_forecasts_must_come_nearer_and_nothing_else_move(fit, verdict):
    baseline = replace(BASELINE, fit=with_distances(5e-7, 0.0))
    assert judged(fit, baseline=baseline).verdict == verdict


def with_seeds_off_by(error, fit=FIT):
    return replace(fit, outputs={"rewrite.seeds": tuple(value + error for value in fit.estimates)})


@pytest.mark.parametrize(
    ("fit", "verdict"),
    [
        (with_seeds_off_by(1e-7), "fixed"),
        (with_seeds_off_by(1e-3), "regression"),
        (with_seeds_off_by(1e-7, replace(FIT, iterations=FIT.iterations + 1)), "regression"),
    ],
    ids=["more digits", "fewer digits", "with another change"],
)
def test_a_pre_file_must_come_nearer_to_the_estimates_and_nothing_else_move(fit, verdict):
    baseline = replace(BASELINE, fit=with_seeds_off_by(1e-4))
    assert judged(fit, baseline=baseline).verdict == verdict
