"""The aspect `fit`, in what the package adds to its core. `oracle.review` judges the rest."""

import math

import numpy as np
from msgspec.structs import replace

from harness.oracle.delivery.notes import PYTHON, Fitted, Notes
from harness.oracle.delivery.reading import has_admissible_seeds
from harness.oracle.identification import defects
from harness.oracle.likelihood import Likelihood
from harness.oracle.review import SE_TOLERANCE, is_maximum, review
from harness.oracle.value import valuation
from harness.values.fit import FINITE_DIFFERENCES, SHORTFALL, Fit, Request
from harness.values.invertible import invertible_places
from harness.values.model import OPERATORS, Model
from harness.values.package import Delivery, Result

CONVERGED_GRADIENT = 1e-4  # up to which the package counts termcodes 2 and 3 as converged
MAX_FACTORS = 32
MAX_ORDER = 64  # of a factor; also the most inputs
MAX_RESTARTS = 3
RESTART_GAIN = 1e-9


def as_searched(fit: Fit, delivery: Delivery) -> Fit:
    """The fit before the package inverted any MA factor: what `oracle.review` should judge."""
    search = delivery.fit.value.kept_search() if delivery.fit.value else None
    if fit.status != "ok" or not search or search.estimates == fit.estimates:
        return fit
    if fit.std_errors:
        fit = replace(fit, std_errors=search.std_errors, covariance=search.covariance)
    return replace(fit, estimates=search.estimates)


def check(notes: Notes, model: Model, fit: Fit, delivery: Delivery) -> Fitted | None:
    """The fitted model, where there is one to forecast and write."""
    if (failure := delivery.fit.failure) and not failure.fatal:
        if must_be_fitted(model) and not defects(model):
            notes.failed(f"fit with ifault {fit.ifault}" if fit.ifault else "fit", failure)
        return None
    result = delivery.fit.value
    if not result or fit.status not in ("ok", "nothing_free"):
        return None
    if fit.status == "nothing_free":
        _check_likelihood(notes, model, result)
    else:
        _check_convergence(notes, model, as_searched(fit, delivery), result)
        _check_unnamed_errors(notes, model, as_searched(fit, delivery), result)
        if search := result.kept_search():
            _check_restarts(notes, result, search)
            _check_inversion(notes, model, result, search)
        else:
            notes.skip("restarts and inverted factors", "the engine's own answer was not seen")
    if delivery.c_estimates:
        # By this engine's own shortcuts, which need not be those of the other.
        likelihood = valuation(model, fit).likelihood
        best, own = likelihood(delivery.c_estimates), likelihood(fit.estimates)
        if best > own + SHORTFALL:
            notes.wrong("the C engine's logL", best, own, SHORTFALL, "lower_optimum")
    count, free = model.observations_used(), len(result.estimates)
    if len(result.residuals) != count:
        notes.wrong("number of residuals", str(count), str(len(result.residuals)))
        return None
    for name, observed, penalty in (("aic", result.aic, 2), ("bic", result.bic, math.log(count))):
        expected = penalty * free - 2 * result.loglik
        if not math.isclose(expected, observed, rel_tol=1e-12, abs_tol=1e-10):
            notes.wrong(name, expected, observed)
    return Fitted(model.seeded(result.estimates), result)


def must_be_fitted(model: Model) -> bool:
    """It is within the binding's stated limits, and has a likelihood at its seeds."""
    operators = [model.factors(operator) for operator in OPERATORS]
    order = max((len(f.coefficients) for factors in operators for f in factors), default=0)
    if max(map(len, operators)) > MAX_FACTORS or max(order, len(model.inputs)) > MAX_ORDER:
        return False
    return has_admissible_seeds(model) and math.isfinite(Likelihood(model)(model.seeds()))


def _check_likelihood(notes: Notes, model: Model, result: Result) -> None:
    """With nothing free there is no search, but the values are owed all the same."""
    if not must_be_fitted(model):
        notes.skip("logL", "the oracle has none for this model")
        return
    (loglik,), (variance,) = Likelihood(model, PYTHON).evaluate(np.zeros((1, 0)))
    # The review knows how far rounding moves this logL, but takes π as the core has it.
    opinion = review(Request(model), Fit("ok", loglik=result.loglik, sigma2=result.sigma2))
    for objection in opinion.objections:
        pairs = {"loglik": (loglik, result.loglik), "sigma2": (variance, result.sigma2)}
        if (pair := pairs.get(objection.quantity)) and abs(pair[0] - pair[1]) > objection.allowed:
            notes.wrong(objection.quantity, *pair, objection.allowed)
            return


def _check_convergence(notes: Notes, model: Model, fit: Fit, result: Result) -> None:
    if fit.termcode is not None:
        flat = result.sgrad is not None and result.sgrad <= CONVERGED_GRADIENT
        due = fit.termcode == 1 or (fit.termcode in (2, 3) and flat)
        if due and not result.converged:
            notes.wrong("converged", "yes", "no")
            return
    if not result.converged:
        if not result.warned:
            notes.wrong("warning of a fit that did not converge", "a warning", None)
    elif fit.termcode != 1:  # the claim of termcode 1 is the core's, which `review` checks
        verdict = is_maximum(Request(model), fit) or _is_near_maximum(model, fit)
        if verdict is None:
            notes.skip("converged", "the oracle cannot tell whether this is a maximum")
        elif not verdict:
            notes.wrong("converged", "no", "yes", kind="false_convergence")


def _is_near_maximum(model: Model, fit: Fit) -> bool | None:
    """The package's gradient limit is looser than the core's, so only a real gain counts."""
    objections = review(Request(model), replace(fit, termcode=1, se_method=0, std_errors=()))
    found = [d.quantity for d in objections.objections if d.kind == "false_convergence"]
    return found == ["scaled gradient"] if found else None


def _check_unnamed_errors(notes: Notes, model: Model, fit: Fit, result: Result) -> None:
    """Standard errors that name no method are taken to be those of the likelihood's curvature."""
    if result.se_method or not fit.std_errors:
        return
    opinion = review(Request(model), replace(fit, se_method=FINITE_DIFFERENCES))
    if wrong := next((d for d in opinion.objections if d.quantity.startswith("std_errors")), None):
        quantity = wrong.quantity.replace("std_errors", "std_errors of no stated method")
        notes.objections.append(replace(wrong, quantity=quantity, mark=""))


def _check_restarts(notes: Notes, result: Result, kept: Result) -> None:
    """It searches again while it has not converged and gains, and keeps the best."""
    if result.restarts is None:
        return
    best, gains = result.searches[0], 0
    for search in result.searches[1:]:
        if search.loglik > best.loglik + RESTART_GAIN:
            best, gains = search, gains + 1
    if kept is not best:
        notes.wrong("logL of the best search", best.loglik, result.loglik, kind="lower_optimum")
    elif result.restarts != gains:
        notes.wrong("restarts", str(gains), str(result.restarts))
    elif not result.converged and gains < MAX_RESTARTS and best is result.searches[-1]:
        notes.skip("restarts", "the last one was refused, or was not tried")


def _check_inversion(notes: Notes, model: Model, result: Result, search: Result) -> None:
    """θ and 1/θ have one likelihood. The derivative of the inverse carries the error over."""
    names = model.parameter_names()
    alone = invertible_places(model)
    rows = zip(names, search.estimates, result.estimates, strict=True)
    for index, (name, found, given) in enumerate(rows):
        outside = index in alone and abs(found) > 1
        if outside and given == found and name.startswith("yearly"):
            continue  # never promised; the forecast shows what comes of it
        if given != (expected := 1 / found if outside else found):
            notes.wrong(f"estimates after the search[{name}]", expected, given)
            return
        error = search.std_errors[index] / (found**2 if outside else 1)
        allowed = SE_TOLERANCE * error * outside
        if abs(result.std_errors[index] - error) > allowed:
            what = "std_errors of an inverted factor" if outside else "std_errors after the search"
            notes.wrong(f"{what}[{name}]", error, result.std_errors[index], allowed)
            return
