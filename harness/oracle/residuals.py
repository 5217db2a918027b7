"""Are a fit's residuals right? Each is the expected innovation, given the whole series."""

import math

import numpy as np

from harness.oracle import arma
from harness.oracle.loglik_check import Valuation
from harness.oracle.noise import Noise
from harness.oracle.notes import Check
from harness.values.fit import Fit

TOLERANCE = 1e-6  # in standard deviations of the innovations
_MARGIN = 100  # on the rounding in logL, which is a sum in which errors cancel


def check_residuals(check: Check, value: Valuation, fit: Fit) -> None:
    """At the fit's own estimates, and with the shortcuts under which its logL is right."""
    conventions = value.likelihood.conventions
    model = value.likelihood.model.seeded(fit.estimates)
    series = Noise(model, conventions).at(model)
    expected = arma.expected_innovations(*arma.operators(model, conventions.pi), series)
    allowed = (TOLERANCE + _MARGIN * value.noise) * math.sqrt(fit.sigma2 or 0.0)
    errors = abs(np.array(fit.residuals) - expected)
    worst = int(errors.argmax())
    if not errors[worst] <= allowed:
        check.wrong(f"residuals[{worst + 1}]", expected[worst], fit.residuals[worst], allowed)
