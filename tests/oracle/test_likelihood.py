"""The oracle against closed forms and statsmodels, and the engine against the oracle."""

import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy.signal import lfilter
from statsmodels.tsa.statespace.sarimax import SARIMAX

from harness.bank.cases import Bank, load_file
from harness.oracle.likelihood import Likelihood
from harness.oracle.noise import ENGINE
from harness.oracle.review import review
from harness.search.seeds import drawn, rescaled
from harness.values.fit import Request
from harness.values.model import Coefficient, Factor, Input, Model
from tests.support import CHECKOUT, cli, model, needs_archive, series

SEEDS = st.integers(0, 10**6)


def noise(seed, count):
    return tuple(np.random.default_rng(seed).standard_normal(count).tolist())


def factor(order):
    return (Factor((Coefficient(0.1),) * order),) if order else ()


def exact(fitted):
    return Likelihood(fitted)(fitted.seeds())


def concentrated(squares, count, log_determinant=0.0):
    return -(count * (math.log(2 * math.pi * squares / count) + 1) + log_determinant) / 2


@given(SEEDS, st.floats(-0.99, 0.99))
def test_an_ar1_has_its_closed_form(seed, phi):
    w = np.array(data := noise(seed, 70))
    squares = (1 - phi**2) * w[0] ** 2 + ((w[1:] - phi * w[:-1]) ** 2).sum()
    expected = concentrated(squares, len(w), -math.log(1 - phi**2))
    assert exact(Model(data, ar=(Factor((Coefficient(phi),)),))) == pytest.approx(
        expected, abs=1e-9
    )


@settings(max_examples=40)
@given(SEEDS, *[st.integers(0, 3)] * 2, *[st.integers(0, 1)] * 4, st.integers(30, 200))
def test_seasonal_arima_agrees_with_statsmodels(seed, p, q, yearly_p, yearly_q, d, yearly_d, count):
    operators = {"ar": p, "yearly_ar": yearly_p, "ma": q, "yearly_ma": yearly_q}
    plain = Model(noise(seed, count), 4, differences=d, yearly_differences=yearly_d)
    plain = replace(plain, mean=Coefficient(0.3), **{k: factor(n) for k, n in operators.items()})
    fitted = drawn(plain, seed)
    w = np.diff(np.array(fitted.data), d)
    w = (w[4:] - w[:-4] if yearly_d else w) - fitted.mean.value
    other = SARIMAX(w, order=(p, 0, q), seasonal_order=(yearly_p, 0, yearly_q, 4))
    other.ssm.tolerance = 0  # no switch to the steady state
    parameters = [
        sign * c.value
        for name, sign in (("ar", 1), ("ma", -1), ("yearly_ar", 1), ("yearly_ma", -1))
        for f in fitted.factors(name)
        for c in f.coefficients
    ]
    (loglik,), (variance,) = Likelihood(fitted).evaluate(np.array([fitted.seeds()]))
    assert loglik == pytest.approx(other.loglike([*parameters, variance]), abs=1e-7)


@given(SEEDS, st.floats(-0.98, 0.98))
def test_a_transfer_function_is_its_recursion(seed, delta):
    x, y = noise(seed, 90), noise(seed + 1, 90)
    entry = Input(
        "regressor", (Coefficient(2.0), Coefficient(0.5)), (Coefficient(delta),), values=x
    )
    rest = np.array(y) - lfilter([2.0, -0.5], [1, -delta], x)
    assert exact(Model(y, inputs=(entry,))) == pytest.approx(concentrated(rest @ rest, 90))


def test_all_factors_of_the_yearly_difference_are_the_difference():
    airline = model("g")
    factored = replace(airline, yearly_differences=0, yearly_factors=tuple(range(7)))
    assert exact(factored) == pytest.approx(exact(airline), abs=1e-8)


def test_rescaling_shifts_the_likelihood_by_its_jacobian():
    own = model("omega_lags")
    shift = own.observations_used() * math.log(100)
    assert exact(rescaled(own, 100)) + shift == pytest.approx(exact(own), abs=1e-9)


def test_memory_grows_linearly():
    def peak(count):
        long = Model(noise(0, count), ar=factor(2), ma=factor(2))
        tracemalloc.start()
        assert math.isfinite(exact(long))
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(100_000) < 12 * peak(10_000)


@needs_archive
def test_it_matches_the_engine_on_the_39_cases_and_shows_the_cut(fit_on):
    bank = Bank(CHECKOUT)
    cases = [bank.load(name) for name in bank.select(["box_jenkins", "PRICES"])]
    fits = fit_on("sse2", [case.request() for case in cases])
    pairs = list(zip(cases, fits, strict=True))
    gaps = [abs(Likelihood(c.model, ENGINE)(f.estimates) - f.loglik) for c, f in pairs]
    assert len(gaps) == 39
    assert sorted(gaps)[37] < 1e-9
    cuts = [abs(Likelihood(c.model)(f.estimates) - f.loglik) for c, f in pairs]
    assert [0.035 < cut < 0.135 for cut in cuts if cut > 0.01] == [True] * 5


def test_it_objects_to_a_wrong_value_a_false_claim_and_wrong_errors(fit_on):
    request, stuck = Request(model("e1")), load_file(series("maximum_steps")).request()
    fit, stopped = fit_on("sse2", [request, stuck])

    def objections(request, fit):
        return [(d.kind, d.quantity.partition("[")[0]) for d in review(request, fit).objections]

    assert objections(request, fit) == []
    assert objections(request, replace(fit, loglik=fit.loglik + 1e-7, aic=None, bic=None)) == [
        ("wrong_value", "loglik")
    ]
    wider = replace(fit, covariance=(), std_errors=tuple(1.05 * error for error in fit.std_errors))
    assert ("wrong_value", "std_errors") in objections(request, wider)
    assert objections(stuck, replace(stopped, termcode=1))[0][0] == "false_convergence"


def test_fit_supplies_the_likelihood_where_nothing_is_free():
    result = cli("fit", series("nothing_free"), "--json").json["results"][0]
    assert (result["status"], result["loglik"]) == ("nothing_free", None)
    assert result["oracle_loglik"] == pytest.approx(-61.0806888, abs=1e-7)
