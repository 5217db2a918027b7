"""Each shortcut that changes the model fails a check of its own. Any other formula is wrong."""

import numpy as np
import pytest

from harness.oracle.likelihood import Likelihood
from harness.oracle.noise import ENGINE
from harness.oracle.review import is_maximum, review
from harness.values.fit import Request
from harness.values.model import Coefficient, Factor, Input, Model
from tests.support import LOWER, model

FAULTS = {"fit.response_lags", "fit.exact_easter", "fit.closing_march"}
ALL_LAGS = ("fue_api.c", "Tm.Nomega[j] : 40;", "Tm.Nomega[j] : Ts.nobs;")
LOG_TWO_PI = ("internal/drvmlest.c", "LOG2PI = 1.837877066", "LOG2PI = 1.8378770664093453")
PI = ("fue_api.c", "cos(2.0 * PI * k", "cos(2.0 * 3.141592653589793 * k")
CENTURY = (
    "fue_api.c",
    "(19 * a + 24) % 30;\n    int e = (2 * b + 4 * c + 6 * d + 5) % 7;",
    "(19 * a + 15 + year/100 - year/400 - (8 * (year/100) + 13) / 25) % 30;\n"
    "int e = (2 * b + 4 * c + 6 * d + 4 + year/100 - year/400) % 7;",
)
CLOSING_MARCH = (
    "fue_api.c",
    "} else if (emo == 3 && mo == 3) {",
    "} else if (emo == 4 && mo == 3 && eday < 4) { DataMat[i][j] = 0.5;\n"
    "} else if (emo == 3 && mo == 3) {",
)


def sensitive_to_all():
    """It ends in March 1904, and Easter fell on 3 April."""
    t = np.arange(1, 41 * 12 + 4)
    data = np.random.default_rng(0).standard_normal(len(t)) + 20 * np.cos(2 * np.pi * 5 * t / 12)
    data += 9 * np.where(t > 9, 0.95 ** (t - 10.0), 0)
    inputs = (
        Input("cos", (Coefficient(20.0),), harmonic=5.0),
        Input("easter", (Coefficient(0.5, free=False),)),
        Input("impulse", (Coefficient(9.0),), (Coefficient(0.9),), at=9),
    )
    ar = (Factor((Coefficient(0.1),)),)
    return Model(tuple(data.tolist()), 12, first_year=1863, inputs=inputs, ar=ar)


@pytest.mark.parametrize(
    ("edits", "mended"),
    [
        ([ALL_LAGS], {"fit.response_lags"}),
        ([LOG_TWO_PI], set()),
        ([PI], set()),
        ([CENTURY], {"fit.exact_easter"}),
        ([CLOSING_MARCH], {"fit.closing_march"}),
        ([ALL_LAGS, LOG_TWO_PI, PI, CENTURY, CLOSING_MARCH], FAULTS),
    ],
    ids=["lags", "log 2 pi", "pi", "century", "march", "all"],
)
def test_a_shortcut_may_be_dropped(fit_on, engine, edits, mended):
    request = Request(sensitive_to_all())
    (fit,) = fit_on("sse2", [request], str(engine(*edits)))
    assert abs(Likelihood(request.model, ENGINE)(fit.estimates) - fit.loglik) > 3e-8
    found = review(request, fit)
    assert (fit.termcode, found.unchecked) == (1, ())
    assert {objection.check for objection in found.objections} == FAULTS - mended
    assert mended <= set(found.passed)
    assert found.loglik == pytest.approx(fit.loglik, abs=1e-9)
    assert (found.loglik == found.exact_loglik) == (len(edits) > 1)
    assert is_maximum(request, fit)


@pytest.mark.parametrize(
    "edit",
    [LOWER, (*ALL_LAGS[:2], "Tm.Nomega[j] : 41;"), (*PI[:2], "cos(2.0 * 3.14159265 * k")],
    ids=["log 2 pi", "lags", "pi"],
)
def test_another_constant_is_wrong(fit_on, engine, edit):
    request = Request(sensitive_to_all())
    (fit,) = fit_on("sse2", [request], str(engine(edit)))
    found = review(request, fit)
    assert (found.objections[0].kind, found.objections[0].quantity) == ("wrong_value", "loglik")
    assert found.loglik == Likelihood(request.model, ENGINE)(fit.estimates)


def test_a_match_costs_one_more_likelihood_for_each_shortcut_that_is_judged(fit_on, monkeypatch):
    request = Request(model("delta_cut_at_40_lags"))
    (fit,) = fit_on("sse2", [request])
    tried = []

    def recorded(model, conventions):
        tried.append(conventions)
        return Likelihood(model, conventions)

    monkeypatch.setattr("harness.oracle.loglik_check.Likelihood", recorded)
    assert [found.check for found in review(request, fit).objections] == ["fit.response_lags"]
    assert tried == [ENGINE, ENGINE._replace(response_lags=None)]


def test_a_dropped_shortcut_is_seen_in_the_last_digits(fit_on, engine):
    """Here the cut moves logL by 2e-12, which is a hundred times its rounding."""
    request = Request(model("transfer_function"))
    (cut,), (whole,) = fit_on("sse2", [request]), fit_on("sse2", [request], str(engine(ALL_LAGS)))
    assert review(request, cut).dropped == ()
    assert review(request, whole).dropped == ("response_lags",)
