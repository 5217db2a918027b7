"""Are a fit's residuals right? Each is the expected innovation, given the whole series."""

import math

import numpy as np

from harness.oracle import arma
from harness.oracle.loglik_check import Valuation
from harness.oracle.noise import Noise, Vector
from harness.oracle.notes import Check
from harness.values.fit import Fit

TOLERANCE = 1e-6  # in standard deviations of the innovations
_MARGIN = 100  # on the rounding in logL, which is a sum in which errors cancel


def check_residuals(check: Check, value: Valuation, fit: Fit) -> None:
    """At the fit's own estimates, and with the shortcuts under which its logL is right."""
    estimates = np.array(fit.estimates)
    expected = _innovations(value, estimates)
    tolerance = (TOLERANCE + _MARGIN * value.noise) * math.sqrt(fit.sigma2 or 0.0)
    allowed = np.full(len(expected), tolerance + fit.precision.get("residuals", 0.0))
    half_unit = fit.precision.get("estimates")
    if half_unit:
        # Each printed estimate may be half a unit off, and that moves the residuals.
        for step in half_unit * np.eye(len(estimates)):
            moves = [abs(_innovations(value, estimates + s) - expected) for s in (step, -step)]
            allowed += np.fmax(*moves)
    errors = abs(np.array(fit.residuals) - expected)
    worst = int((errors - (allowed - tolerance)).argmax())
    if not errors[worst] <= allowed[worst]:
        quantity = f"residuals[{worst + 1}]"
        check.wrong(quantity, expected[worst], fit.residuals[worst], allowed[worst])


def _innovations(value: Valuation, estimates: Vector) -> Vector:
    conventions = value.likelihood.conventions
    model = value.likelihood.model.seeded(estimates.tolist())
    series = Noise(model, conventions).at(model)
    return arma.expected_innovations(*arma.operators(model, conventions.pi), series)
