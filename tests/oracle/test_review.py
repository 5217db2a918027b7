"""The oracle objects to what is wrong, and says so where it cannot know."""

from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

from harness.oracle import arma
from harness.oracle.noise import ENGINE, divided
from harness.oracle.review import review
from harness.search.seeds import rescaled
from harness.values.fit import Fit, Request
from harness.values.invertible import invertible_form, invertible_places
from harness.values.model import Coefficient, Factor, Model
from tests.oracle import high_precision
from tests.support import model


def faults(request, fit, **options):
    return {d.quantity.partition("[")[0] for d in review(request, fit, **options).objections}


def near_unit_roots(source):
    def factors(*counts):
        count = source.choice(counts)
        values = (
            source.choice((1, 1, -1)) * (1 - 10 ** source.uniform(-9, -1)) for _ in range(count)
        )
        return tuple(Factor((Coefficient(value),)) for value in values)

    data = np.array([source.gauss(0, 1) for _ in range(30)])
    data = data.cumsum() if source.random() < 0.5 else data
    ar, ma = factors(1, 1, 2), factors(0, 1, 2)
    return Model(
        tuple(data.tolist()),
        4,
        ar=ar,
        ma=ma,
        yearly_ar=factors(0, 0, 1),
        yearly_ma=factors(0, 0, 1),
    )


def test_next_to_unit_roots_it_is_right_or_abstains():
    source, caught, astray = Random(0), 0, 0
    for _ in range(200):
        request = Request(near_unit_roots(source))
        true = high_precision.loglik(request.model, ENGINE)
        fit = Fit("ok", termcode=2, loglik=true, estimates=request.model.seeds())
        fit = replace(fit, precision={"loglik": 0.0})  # as a report, it has no residuals
        found = review(request, fit)
        assert not found.objections
        if found.loglik is None or abs(found.loglik - true) > 0.01:
            astray += 1
            assert "fit.loglik" in found.skipped()
        elif not {"fit.loglik", "fit.last_digits"} & found.skipped().keys():
            wrong = review(request, replace(fit, loglik=true + 0.1))
            assert "fit.loglik" not in wrong.passed
            caught += bool(wrong.objections)
    assert caught > 80
    assert astray > 5


def test_an_explosive_estimate_has_no_likelihood():
    request = Request(replace(model("f"), ar=(Factor((Coefficient(0.5),)),)))
    fit = Fit("ok", termcode=1, loglik=-100.0, estimates=(1.1, 50.0), residuals=(0.0,) * 70)
    assert faults(request, fit) == {"loglik"}


@pytest.fixture(scope="module")
def sound(fit_on):
    request = Request(model("e1"))
    return request, fit_on("sse2", [request])[0]


@pytest.mark.parametrize("name", ["aic", "bic"])
def test_the_criteria_follow_from_the_likelihood(sound, name):
    request, fit = sound
    assert faults(request, replace(fit, **{name: getattr(fit, name) + 1e-8})) == {name}
    assert faults(request, replace(fit, **{name: None})) == set()


@pytest.mark.parametrize(
    ("wrong", "fault"),
    [
        (lambda values: [-value for value in values], "residuals"),
        (lambda values: [*values[1:], values[0]], "residuals"),
        (lambda values: [0.0, *values[1:]], "residuals"),
        (lambda values: [*values[:-1], values[-1] * 1.0001], "residuals"),
        (lambda values: values[1:], "number of residuals"),
    ],
    ids=["negated", "shifted", "first lost", "last digits", "one short"],
)
def test_wrong_residuals(sound, wrong, fault):
    request, fit = sound
    assert "fit.residuals" in review(request, fit).passed
    assert faults(request, replace(fit, residuals=tuple(wrong(fit.residuals)))) == {fault}


@pytest.mark.parametrize(("p", "q", "count"), [(0, 0, 5), (3, 0, 2), (2, 1, 150), (1, 13, 200)])
def test_the_expected_innovations_are_those_of_a_long_moving_average(p, q, count):
    source, past = np.random.default_rng(0), 400
    ar, ma = (np.poly(source.uniform(-0.6, 0.6, order)) * np.ones(1) for order in (p, q))
    weights = divided(np.concatenate([ma, np.zeros(past + count)]), ar)
    lags = np.arange(past, past + count)[:, None] - np.arange(past + count)
    loadings = np.where(lags >= 0, weights[lags], 0.0)
    series = loadings @ source.normal(size=past + count)
    expected = (loadings.T @ np.linalg.solve(loadings @ loadings.T, series))[past:]
    assert arma.expected_innovations(ar, ma, series) == pytest.approx(expected, abs=1e-8)


def test_errors_from_bfgs_must_come_from_a_covariance_matrix(fit_on):
    request = Request(model("e1")).with_settings(hessian="bfgs")
    (fit,) = fit_on("sse2", [request])
    assert faults(request, fit) == set()
    assert review(request, fit).skipped() == {"fit.std_errors": "they come from BFGS"}
    wider = tuple(1.000001 * error for error in fit.std_errors)
    assert faults(request, replace(fit, std_errors=wider)) == {"std_errors against covariance"}
    assert faults(request, replace(fit, std_errors=wider[1:])) == {"number of std_errors"}
    for places in ([1], [1, len(wider)]):  # not symmetric; a correlation of 2
        covariance = np.array(fit.covariance)
        covariance[places] = 2 * wider[0] * wider[1]
        assert faults(request, replace(fit, covariance=tuple(covariance))) == {"covariance"}


def test_with_one_parameter_bfgs_finds_the_curvature(fit_on):
    request = Request(model("a2")).with_settings(hessian="bfgs")
    (fit,) = fit_on("sse2", [request])
    assert (review(request, fit).objections, review(request, fit).unchecked) == ((), ())
    halved = replace(
        fit, std_errors=(fit.std_errors[0] / 2**0.5,), covariance=(fit.covariance[0] / 2,)
    )
    assert faults(request, halved) == {"std_errors"}


def printed(fit, decimals):
    """The fit as a report shows it, and the precision of that."""
    shown = Fit(
        "ok",
        termcode=fit.termcode,
        se_method=fit.se_method,
        loglik=round(fit.loglik, 10),
        sigma2=round(fit.sigma2, 10),
        estimates=tuple(round(value, decimals) for value in fit.estimates),
        std_errors=tuple(round(value, decimals) for value in fit.std_errors),
    )
    unit = 0.5 * 10.0**-decimals
    return shown, {"loglik": 5e-11, "sigma2": 5e-11, "estimates": unit, "std_errors": unit}


def test_a_printed_fit_is_allowed_its_rounding_and_no_more(sound):
    request, fit = sound
    shown, precision = printed(fit, 3)
    assert "loglik" in faults(request, shown)
    found = review(request, replace(shown, precision=precision))
    assert found.objections == ()
    assert {"fit.loglik", "fit.maximum", "fit.std_errors"} <= set(found.passed)
    off = replace(shown, loglik=shown.loglik + 1e-3)
    assert faults(request, replace(off, precision=precision)) == {"loglik"}

    shown, precision = printed(fit, 6)
    off = replace(shown, loglik=shown.loglik + 3e-8, sigma2=None)
    assert faults(request, replace(off, precision=precision)) == {"loglik"}
    wider = replace(shown, std_errors=tuple(1.05 * error for error in shown.std_errors))
    assert faults(request, replace(wider, precision=precision)) == {"std_errors"}


def test_estimates_that_print_as_zero_confirm_nothing(sound):
    request, fit = sound
    small = Request(rescaled(request.model, 1e-8))
    shown = replace(fit, estimates=(*fit.estimates[:-1], 0.0), aic=None, bic=None)
    found = review(small, replace(shown, precision={"estimates": 5e-7}))
    assert found.objections == ()
    assert found.skipped()["fit.loglik"] == "the estimates are printed with too few digits"


@pytest.mark.parametrize("name", ["ma_flipped", "yearly_ma_flipped", "fixed_ma_flipped"])
def test_a_factor_may_be_inverted_but_only_with_its_error(fit_on, name):
    own = model(name)
    inside = invertible_form(own, fit_on("sse2", [Request(own)])[0]).estimates
    place = invertible_places(own)[-1]
    request = Request(own.seeded([1 / x if i == place else x for i, x in enumerate(inside)]))
    (fit,) = fit_on("sse2", [request])
    inverted = invertible_form(request.model, fit)
    assert inverted.estimates != fit.estimates
    for either in (fit, inverted):
        assert (review(request, either).objections, review(request, either).unchecked) == ((), ())
    as_upstream = replace(fit, estimates=inverted.estimates)
    assert faults(request, as_upstream) == {"std_errors not inverted with their factor"}


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("huge_first_objective", "logL at a nearby point"),
        ("ma_runs_away", "logL at a nearby point"),
        ("equal_factors", "logL at a nearby point"),
        ("large_units", "logL at a nearby point"),
        ("forward_differences", "std_errors"),
        ("tiny_ma_dropped", "loglik"),
    ],
)
def test_it_sees_the_faults_that_random_models_found(fit_on, name, fault):
    request = Request(model(name))
    (fit,) = fit_on("sse2", [request])
    assert faults(request, fit) == {fault}
    assert fault in faults(request, invertible_form(request.model, fit))
