"""Is a fit right? The oracle checks its value, its claim of a maximum, and its standard errors."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from harness.oracle.likelihood import Likelihood
from harness.oracle.maximum import GAIN_LIMIT, check_maximum
from harness.oracle.noise import ENGINE
from harness.oracle.uncertainty import (
    SE_TOLERANCE,
    check_standard_errors,
    inconsistencies,
    is_curvature,
)
from harness.oracle.value import Valuation, finite, valuation
from harness.values.fault import Difference
from harness.values.finding import Review
from harness.values.fit import Fit, Request
from harness.values.invertible import invertible_form
from harness.values.model import Model

__all__ = ["GAIN_LIMIT", "SE_TOLERANCE", "is_maximum", "review"]

MAX_ORDER = 2_000
MAX_WORK = 3e8  # observations × evaluations, for the derivatives
_CRITERION_TOLERANCE = 1e-13  # relative to the terms of a sum


def review(request: Request, fit: Fit) -> Review:
    """Of a fit that has numbers. One that was read from a report is allowed its rounding."""
    model, precision = request.model, fit.precision
    if len(fit.estimates) != len(model.seeds()):
        return Review(unchecked=("everything: there is not one estimate for each free parameter",))
    with np.errstate(all="ignore"):
        inconsistent = (
            *_wrong_criteria(model, fit, precision.get("loglik", 0.0)),
            *inconsistencies(model, fit, precision.get("std_errors", 0.0)),
        )
        if _too_long(model):
            reason = f"everything: the model has more than {MAX_ORDER} lags"
            return Review(objections=inconsistent, unchecked=(reason,))
        exact = finite(Likelihood(model)(fit.estimates))
        if request.settings.likelihood == "approximate":
            reasons = ("everything: the likelihood is approximate by request",)
            usual = finite(Likelihood(model, ENGINE)(fit.estimates))
            return Review(usual, exact, inconsistent, reasons if fit.loglik is not None else ())
        value = valuation(model, fit, precision)
        searched = value.confirmed and fit.loglik is not None and fit.estimates
        doubts, unchecked = _check_derivatives(value, fit, precision) if searched else ([], [])
    objections = (*value.objections, *doubts, *inconsistent)
    unchecked = [*value.unchecked, *unchecked]
    return Review(finite(value.loglik), exact, objections, tuple(unchecked), value.dropped)


def is_maximum(request: Request, fit: Fit) -> bool | None:
    """Whether a fit ended at a local maximum, whatever its termcode. None where it cannot tell."""
    model = request.model
    if request.settings.likelihood == "approximate" or _too_long(model) or _too_large(model):
        return None
    with np.errstate(all="ignore"):
        fit = invertible_form(model, fit)
        value = valuation(model, fit)
        gradient, hessian = value.likelihood.derivatives(np.array(fit.estimates))
        if not (value.confirmed or value.objections) or not np.isfinite(hessian).all():
            return None
        objections, unchecked = check_maximum(value.likelihood, fit, gradient, hessian)
    return None if unchecked else not objections


def _too_long(model: Model) -> bool:
    factors = model.ar + model.ma + model.yearly_ar * model.period + model.yearly_ma * model.period
    return sum(len(factor.coefficients) for factor in factors) > MAX_ORDER


def _too_large(model: Model) -> bool:
    return model.observations_used() * len(model.seeds()) ** 2 > MAX_WORK


def _wrong_criteria(model: Model, fit: Fit, half_unit: float) -> Iterator[Difference]:
    """From the fit's own logL, so that a wrong logL is one fault and not three."""
    if fit.loglik is None:
        return
    free, count = len(fit.estimates), model.observations_used()
    for name, observed, penalty in (("aic", fit.aic, 2.0), ("bic", fit.bic, math.log(count))):
        expected = penalty * free - 2 * fit.loglik
        allowed = _CRITERION_TOLERANCE * (penalty * free + 2 * abs(fit.loglik)) + 2 * half_unit
        if observed is not None and not abs(observed - expected) <= allowed:
            yield Difference("oracle", "wrong_value", name, expected, observed, allowed)


def _check_derivatives(
    value: Valuation, fit: Fit, precision: Mapping[str, float]
) -> tuple[list[Difference], list[str]]:
    likelihood, model = value.likelihood, value.likelihood.model
    claims_curvature = is_curvature(fit) and len(fit.std_errors) == len(fit.estimates)
    objections: list[Difference] = []
    unchecked = ["standard errors: from BFGS"] if fit.std_errors and not claims_curvature else []
    if fit.termcode != 1 and not claims_curvature:
        return objections, unchecked
    if _too_large(model):
        return [], ["the maximum and standard errors: too large a model"]
    # Far beyond the unit circle the likelihood is flat in θ, and its slope only shows in 1/θ.
    invertible = invertible_form(model, fit)
    points = {fit.estimates, invertible.estimates}
    derivatives = {point: likelihood.derivatives(np.array(point)) for point in points}
    if not all(np.isfinite(hessian).all() for _, hessian in derivatives.values()):
        return [], ["the maximum and standard errors: on the boundary"]
    if fit.termcode == 1:
        half_unit = precision.get("estimates", 0.0)
        objections, reasons = check_maximum(
            likelihood, invertible, *derivatives[invertible.estimates], half_unit
        )
        unchecked += reasons
    if claims_curvature:
        doubts, reasons = check_standard_errors(
            likelihood, fit, derivatives[fit.estimates], value.noise, precision
        )
        objections, unchecked = objections + doubts, unchecked + reasons
    return objections, unchecked
