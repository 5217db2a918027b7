"""An MA factor and its inverse are one model. This gives the invertible one, without numpy.

The engine searches on both sides of the unit circle for a factor of one coefficient, and inverts
it at each evaluation. So logL, σ² and the residuals are the invertible form's already.
"""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from harness.values.fit import Fit
from harness.values.model import Model
from harness.values.reference import Printed, Report


def invertible_places(model: Model) -> list[int]:
    """The places, among the free parameters, of those for which x and 1/x are one model."""
    single = {
        f"{operator}{number}.1"
        for operator in ("ma", "yearly_ma", "fixed_ma")
        for number, factor in enumerate(model.factors(operator), 1)
        if len(factor.coefficients) == 1
    }
    return [place for place, name in enumerate(model.parameter_names()) if name in single]


def invertible_form(model: Model, fit: Fit) -> Fit:
    """Its uncertainty follows by the delta method. `fit` itself, where nothing changes."""
    beyond = _beyond_one(model, fit.estimates)
    if not beyond:
        return fit
    size = len(fit.estimates)
    inverted = [1 / x if place in beyond else x for place, x in enumerate(fit.estimates)]
    slopes = [-x * x if place in beyond else 1.0 for place, x in enumerate(inverted)]
    return replace(
        fit,
        estimates=tuple(inverted),
        std_errors=tuple(e * abs(slope) for e, slope in zip(fit.std_errors, slopes, strict=False)),
        covariance=tuple(
            entry * (slopes[index // size] * slopes[index % size])
            for index, entry in enumerate(fit.covariance)
        ),
    )


def invertible_report(model: Model, report: Report) -> Report:
    """The same for printed figures, whose decimals stay as many as their rounding justifies."""
    beyond = _beyond_one(model, [figure.value for figure in report.estimates])
    if not beyond:
        return report
    estimates, errors = list(report.estimates), list(report.std_errors)
    for place in beyond:
        x = estimates[place]
        estimates[place] = Printed(1 / x.value, x.decimals)
        if errors:
            error, least = errors[place], abs(x.value) - x.precision
            value = error.value / x.value / x.value
            blur = (error.value + error.precision) / least / least - value
            errors[place] = Printed(value, error.decimals)
            while errors[place].precision < blur < math.inf:
                errors[place] = Printed(value, errors[place].decimals - 1)
    return replace(report, estimates=tuple(estimates), std_errors=tuple(errors))


def _beyond_one(model: Model, estimates: Sequence[float]) -> list[int]:
    if not any(abs(x) > 1 for x in estimates) or len(estimates) != len(model.seeds()):
        return []
    return [place for place in invertible_places(model) if 1 < abs(estimates[place]) < math.inf]
