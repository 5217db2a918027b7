"""Is a fit right? The oracle checks its values, its claim of a maximum, and its uncertainty."""

import math

import numpy as np
from msgspec.structs import replace

from harness.oracle.likelihood import Likelihood
from harness.oracle.loglik_check import Valuation, check_shortcuts, finite, valuation
from harness.oracle.maximum import GAIN_LIMIT, check_maximum
from harness.oracle.noise import ENGINE
from harness.oracle.notes import Check, Notes
from harness.oracle.residuals import check_residuals
from harness.oracle.uncertainty import (
    SE_TOLERANCE,
    check_covariance,
    check_standard_errors,
    is_curvature,
)
from harness.values.checks import NUMERICAL_CHECKS
from harness.values.finding import Review
from harness.values.fit import Fit, Request
from harness.values.invertible import invertible_form
from harness.values.model import Model

__all__ = ["GAIN_LIMIT", "SE_TOLERANCE", "is_maximum", "review"]

MAX_ORDER = 2_000
MAX_WORK = 3e8  # observations × evaluations, for the derivatives
_CRITERION_TOLERANCE = 1e-13  # relative to the terms of a sum


@np.errstate(all="ignore")
def review(request: Request, fit: Fit) -> Review:
    """Check a fit that has numbers. One that was read from a report is allowed its rounding."""
    model, notes = request.model, Notes()

    def ended(reason: str, **values: object) -> Review:
        notes.skip_rest(NUMERICAL_CHECKS, reason)
        return replace(notes.review(), **values)

    if len(fit.estimates) != len(model.seeds()):
        return ended("there is not one estimate for each free parameter")
    if fit.loglik is not None:
        _check_consistency(notes, model, fit)
    if _too_long(model):
        return ended(f"the model has more than {MAX_ORDER} lags")
    exact = finite(Likelihood(model)(fit.estimates))
    if request.settings.likelihood == "approximate":
        usual = finite(Likelihood(model, ENGINE)(fit.estimates))
        return ended("the likelihood is approximate by request", loglik=usual, exact_loglik=exact)

    value = valuation(model, fit, fit.precision)
    found = {"loglik": finite(value.loglik), "exact_loglik": exact, "dropped": value.dropped}
    if fit.loglik is None:
        return ended("nothing is free", **found)
    if value.confirmed or value.objections:
        notes.start("fit.loglik")
        notes.start("fit.sigma2")
        notes.objections += value.objections
    if not value.confirmed:
        return ended(value.doubt or "logL or sigma2 is wrong", **found)
    check_shortcuts(notes, value, fit)
    if value.doubt:
        notes.start("fit.last_digits").skip(value.doubt)
    if fit.precision and not fit.residuals:
        notes.skip_rest(["fit.residuals"], "the report prints none")
    elif len(fit.residuals) == model.observations_used():
        check_residuals(notes.start("fit.residuals"), value, fit)
    if fit.estimates:
        _check_derivatives(notes, value, fit)
    return ended("nothing is free", **found)


def is_maximum(request: Request, fit: Fit) -> bool | None:
    """Whether a fit ended at a local maximum, whatever its termcode. None where it cannot tell."""
    model, notes = request.model, Notes()
    if request.settings.likelihood == "approximate" or _too_long(model) or _too_large(model):
        return None
    with np.errstate(all="ignore"):
        fit = invertible_form(model, fit)
        value = valuation(model, fit)
        gradient, hessian = value.likelihood.derivatives(np.array(fit.estimates))
        if not (value.confirmed or value.objections) or not np.isfinite(hessian).all():
            return None
        check_maximum(notes.start("fit.maximum"), value.likelihood, fit, (gradient, hessian))
    return None if notes.skipped else not notes.objections


def _too_long(model: Model) -> bool:
    factors = model.ar + model.ma + model.yearly_ar * model.period + model.yearly_ma * model.period
    return sum(len(factor.coefficients) for factor in factors) > MAX_ORDER


def _too_large(model: Model) -> bool:
    return model.observations_used() * len(model.seeds()) ** 2 > MAX_WORK


def _check_consistency(notes: Notes, model: Model, fit: Fit) -> None:
    """What must hold among the fit's own numbers, so that a wrong logL is one fault."""
    check_criteria(notes.start("fit.criteria"), model, fit)
    half_unit = fit.precision.get("std_errors", 0.0)
    check_covariance(notes.start("fit.covariance"), model, fit, half_unit)
    count, found = model.observations_used(), len(fit.residuals)
    if found != count and (found or not fit.precision):
        check = notes.start("fit.residuals")
        check.wrong("number of residuals", str(count), str(found), mark="count")


def check_criteria(check: Check, model: Model, fit: Fit) -> None:
    if fit.loglik is None or (fit.aic is None and fit.bic is None):
        return check.skip("the engine gives no AIC or BIC")
    free, count = len(fit.estimates), model.observations_used()
    half_unit = fit.precision.get("loglik", 0.0)
    for name, observed, penalty in (("aic", fit.aic, 2.0), ("bic", fit.bic, math.log(count))):
        expected = penalty * free - 2 * fit.loglik
        allowed = _CRITERION_TOLERANCE * (penalty * free + 2 * abs(fit.loglik)) + 2 * half_unit
        if observed is not None and not abs(observed - expected) <= allowed:
            check.wrong(name, expected, observed, allowed, mark=name)
    return None


def _check_derivatives(notes: Notes, value: Valuation, fit: Fit) -> None:
    likelihood, model = value.likelihood, value.likelihood.model
    both = ("fit.maximum", "fit.std_errors")
    if not fit.converged:
        notes.start("fit.maximum")  # it claims none, so it claims no false one
    claims_curvature = is_curvature(fit) and len(fit.std_errors) == len(fit.estimates)
    if not claims_curvature:
        reason = "they come from BFGS" if fit.std_errors else "the engine gives none"
        notes.start("fit.std_errors").skip(reason)
    if not (fit.converged or claims_curvature):
        return
    if _too_large(model):
        notes.skip_rest(both, "the model is too large")
        return
    # Far beyond the unit circle the likelihood is flat in θ, and its slope only shows in 1/θ.
    invertible = invertible_form(model, fit)
    points = {fit.estimates, invertible.estimates}
    derivatives = {point: likelihood.derivatives(np.array(point)) for point in points}
    if not all(np.isfinite(hessian).all() for _, hessian in derivatives.values()):
        notes.skip_rest(both, "the estimates are on the boundary")
        return
    if fit.converged:
        check, half_unit = notes.start("fit.maximum"), fit.precision.get("estimates", 0.0)
        check_maximum(check, likelihood, invertible, derivatives[invertible.estimates], half_unit)
    if claims_curvature:
        check = notes.start("fit.std_errors")
        check_standard_errors(
            check, likelihood, fit, derivatives[fit.estimates], value.noise, fit.precision
        )
