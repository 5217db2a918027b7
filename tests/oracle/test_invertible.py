import sys

import numpy as np
import pytest

from harness.bank.cases import load_file
from harness.values.fit import Fit, Request
from harness.values.invertible import invertible_form, invertible_report
from harness.values.model import Coefficient, Factor, Model
from harness.values.reference import Printed, Report
from tests.support import DATA, cli, model


@pytest.mark.parametrize(
    ("name", "estimate", "error"),
    [("ma_beyond_one", 0.814274, 0.0699), ("fixed_ma_beyond_one", -0.769547, 0.0765)],
)
def test_the_invertible_form_is_the_exact_maximum(fit_on, name, estimate, error):
    own = load_file(DATA / "reported" / f"{name}.inp").model
    (fit,) = fit_on("sse2", [Request(own)])
    inverted = invertible_form(own, fit)
    assert abs(fit.estimates[0]) > 1
    assert inverted.estimates == pytest.approx([estimate], abs=1e-6)
    assert inverted.std_errors == pytest.approx([error], abs=5e-5)
    assert invertible_form(own, inverted) is inverted


def test_the_covariance_is_that_of_a_search_inside_the_unit_circle(fit_on):
    start = model("g")
    (inside,) = fit_on("sse2", [Request(start)])
    beyond = start.seeded([1 / inside.estimates[0], inside.estimates[1]])
    (outside,) = fit_on("sse2", [Request(beyond)])
    assert np.sign(outside.covariance[1]) == -np.sign(inside.covariance[1])
    inverted = invertible_form(start, outside)
    assert inverted.covariance == pytest.approx(inside.covariance, rel=5e-3)


def test_only_ma_factors_of_one_coefficient_are_inverted():
    pair = (Factor((Coefficient(1.5), Coefficient(-0.6, free=False))),)
    other = Model((1.0, 2.0), ar=pair, ma=pair, mean=Coefficient(3.0))
    fit = Fit("ok", estimates=other.seeds())
    assert invertible_form(other, fit) is fit


@pytest.mark.parametrize(("theta", "error"), [(1.228088, 0.105468), (1.000012, 7.654321)])
def test_a_report_keeps_the_digits_that_it_can(theta, error):
    own = Model((1.0, 2.0), ma=(Factor((Coefficient(0.5),)),))
    report = Report(Printed(0, 1), estimates=(Printed(theta, 6),), std_errors=(Printed(error, 6),))
    inverted = invertible_report(own, report)
    (estimate,), (shown,) = inverted.estimates, inverted.std_errors
    for off in (-5e-7, 5e-7):
        assert abs(1 / (theta + off) - estimate.value) <= estimate.precision
        assert abs((error - off) / (theta + off) ** 2 - shown.value) <= shown.precision
    assert shown.decimals >= 4
    assert invertible_report(own, inverted) is inverted


def test_it_does_not_load_numpy():
    code = "import sys, harness.values.invertible; print('numpy' in sys.modules)"
    assert cli("-c", code, program=[sys.executable]).out == "False\n"
