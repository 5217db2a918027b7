"""The aspect `fit`, in what the package adds to its core. `oracle.review` judges the rest."""

import math
import re

import numpy as np
from msgspec.structs import replace

from harness.oracle.identification import defects
from harness.oracle.likelihood import Likelihood
from harness.oracle.loglik_check import check_shortcuts, valuation
from harness.oracle.notes import Check, Notes
from harness.oracle.package.fitted import PYTHON, Fitted
from harness.oracle.package.reading import has_admissible_seeds
from harness.oracle.residuals import check_residuals
from harness.oracle.review import SE_TOLERANCE, check_criteria, is_maximum, review
from harness.values.checks import STATUS
from harness.values.codes import FINITE_DIFFERENCES
from harness.values.fit import SHORTFALL, Fit, Request
from harness.values.invertible import invertible_places
from harness.values.model import OPERATORS, Model
from harness.values.package import PackageCalls, Result, Step

CONVERGED_GRADIENT = 1e-4  # up to which the package counts termcodes 2 and 3 as converged
MAX_FACTORS = 32
MAX_ORDER = 64  # of a factor; also the most inputs
MAX_RESTARTS = 3
RESTART_GAIN = 1e-3  # in logL: a search that gains more must be kept
SAME_HEIGHT = 1e-6  # by which a search that converges may fall short of the first, and be kept
_FIGURES_OF_THE_WARNING = {
    "niter": r"(\d+) iteraciones",
    "gnorm": r"‖g‖=(\d+(?:\.\d+)?(?:e[+-]\d+)?)",
    "restarts": r"(\d+) reinicio",
}
_FOUR_DIGITS = 5e-4


def as_searched(fit: Fit, calls: PackageCalls) -> Fit:
    """The fit before the package inverted any MA factor: what `oracle.review` should judge."""
    search = calls.fit.value.kept_search() if calls.fit.value else None
    if fit.status != "ok" or not search or search.estimates == fit.estimates:
        return fit
    if fit.std_errors:
        fit = replace(fit, std_errors=search.std_errors, covariance=search.covariance)
    return replace(fit, estimates=search.estimates)


def check(notes: Notes, model: Model, fit: Fit, calls: PackageCalls) -> Fitted | None:
    """The fitted model, where there is one to forecast and write."""
    failure = calls.fit.failure
    if failure and not failure.fatal:
        if must_be_fitted(model) and not defects(model):
            call = f"fit[ifault={fit.ifault}]" if fit.ifault else "fit"
            notes.start(STATUS).raised(call, failure)
        return None
    result = calls.fit.value
    if not result or fit.status not in ("ok", "nothing_free"):
        return None
    if fit.status == "nothing_free":
        _check_likelihood(notes, model, result)
    else:
        searched = as_searched(fit, calls)
        _check_convergence(notes.start("fit.converged"), model, searched, calls.fit)
        _check_unnamed_errors(notes, model, searched, result)
        search = result.kept_search()
        if search:
            _check_restarts(notes.start("fit.restarts"), result, search)
            _check_inversion(notes.start("fit.inversion"), model, result, search)
    _check_invertible(notes, model.seeded(result.estimates), calls.fit)
    reason = (
        "the driver could not see the C engine's result" if result.estimates else "nothing is free"
    )
    notes.skip_rest(("fit.converged", "fit.restarts", "fit.inversion"), reason)
    if calls.meant_engine == "python":
        _check_other_engine(notes.start("fit.engines"), model, fit, calls)
    if fit.aic is None or fit.bic is None:  # otherwise `oracle.review` has them
        given = replace(fit, loglik=result.loglik, aic=result.aic, bic=result.bic)
        check_criteria(notes.start("fit.criteria"), model, given)
    if len(result.residuals) != model.observations_used():
        return None
    return Fitted(model.seeded(result.estimates), result)


def must_be_fitted(model: Model) -> bool:
    """It is within the binding's stated limits, and has a likelihood at its seeds."""
    operators = [model.factors(operator) for operator in OPERATORS]
    order = max((len(f.coefficients) for factors in operators for f in factors), default=0)
    if max(map(len, operators)) > MAX_FACTORS or max(order, len(model.inputs)) > MAX_ORDER:
        return False
    return has_admissible_seeds(model) and math.isfinite(Likelihood(model)(model.seeds()))


def _check_likelihood(notes: Notes, model: Model, result: Result) -> None:
    """With nothing free there is no search, but logL and σ² must still be right."""
    count, found = model.observations_used(), len(result.residuals)
    if found != count:
        residuals = notes.start("fit.residuals")
        residuals.wrong("number of residuals", str(count), str(found), mark="count")
    if not must_be_fitted(model):
        return
    given = Fit("ok", loglik=result.loglik, sigma2=result.sigma2, residuals=result.residuals)
    # The valuation knows how far rounding moves this logL, but takes π as the core has it.
    value, python = valuation(model, given), Likelihood(model, PYTHON)
    if not (value.confirmed or value.objections):
        return
    (loglik,), (variance,) = python.evaluate(np.zeros((1, 0)))
    pairs = {"loglik": (loglik, result.loglik), "sigma2": (variance, result.sigma2)}
    slacks = {objection.quantity: objection.allowed for objection in value.objections}
    for name, (expected, observed) in pairs.items():
        check = notes.start(f"fit.{name}")
        if name in slacks and abs(expected - observed) > slacks[name]:
            check.wrong(name, expected, observed, slacks[name])
            return
    if value.confirmed:
        check_shortcuts(notes, value, given)
    if found == count:
        value = value if value.confirmed else value._replace(likelihood=python)
        check_residuals(notes.start("fit.residuals"), value, given)


def _check_other_engine(check: Check, model: Model, fit: Fit, calls: PackageCalls) -> None:
    """The Python engine reaches the C engine's optimum."""
    if not calls.c_estimates:
        return
    # By this engine's own shortcuts, which need not be those of the other.
    likelihood = valuation(model, fit).likelihood
    best, own = likelihood(calls.c_estimates), likelihood(fit.estimates)
    if best > own + SHORTFALL:
        check.wrong("the C engine's logL", best, own, SHORTFALL, "lower_optimum")


def _check_convergence(check: Check, model: Model, fit: Fit, step: Step[Result]) -> None:
    result = step.value
    assert result
    if fit.termcode is not None:
        flat = result.sgrad is not None and result.sgrad <= CONVERGED_GRADIENT
        due = fit.termcode == 1 or (fit.termcode in (2, 3) and flat)
        if due and not result.converged:
            check.wrong("converged", "yes", "no")
            return
    if not result.converged:
        if not step.has_warned:
            check.wrong("warning of a fit that did not converge", "a warning", None, mark="silent")
        _check_warning(check, result, "\n".join(step.warnings))
    elif fit.termcode != 1:  # the claim of termcode 1 is the core's, which `review` checks
        verdict = is_maximum(Request(model), fit) or _is_near_maximum(model, fit)
        if verdict is None:
            check.skip("the oracle cannot tell whether this is a maximum")
        elif not verdict:
            check.wrong("converged", "no", "yes", kind="false_convergence")


def _check_warning(check: Check, result: Result, said: str) -> None:
    """The figures that the warning of a stopped search gives are the fit's."""
    for name, pattern in _FIGURES_OF_THE_WARNING.items():
        value, printed = getattr(result, name), re.search(pattern, said)
        if printed and not math.isclose(float(printed[1]), value or 0, rel_tol=_FOUR_DIGITS):
            check.wrong(f"{name} in the warning", value, printed[1], mark="warning")


def _is_near_maximum(model: Model, fit: Fit) -> bool | None:
    """The package's gradient limit is looser than the core's, so only a real gain counts."""
    reviewed = review(Request(model), replace(fit, termcode=1, se_method=0, std_errors=()))
    marks = [found.mark for found in reviewed.objections if found.check == "fit.maximum"]
    return marks == ["gradient"] if marks else None


def _check_unnamed_errors(notes: Notes, model: Model, fit: Fit, result: Result) -> None:
    """Standard errors that name no method are taken to be those of the likelihood's curvature."""
    if result.se_method or not fit.std_errors:
        return
    reviewed = review(Request(model), replace(fit, se_method=FINITE_DIFFERENCES))
    if "fit.std_errors" in reviewed.passed:
        notes.start("fit.std_errors")
    elif wrong := next((d for d in reviewed.objections if d.check == "fit.std_errors"), None):
        quantity = wrong.quantity.replace("std_errors", "std_errors of no stated method")
        notes.objections.append(replace(wrong, quantity=quantity, mark="unnamed_method"))


def _check_restarts(check: Check, result: Result, kept: Result) -> None:
    """It keeps the best of its searches, and counts those that took an earlier one's place."""
    if result.restarts is None:
        check.skip("this release does not count them")
        return
    place = result.searches.index(kept)
    logliks = [s.loglik if math.isfinite(s.loglik) else -math.inf for s in result.searches]
    gains = sum(logliks[n] > max(logliks[:n]) + RESTART_GAIN for n in range(1, place + 1))
    fewest = max(gains, min(place, 1))
    if max(logliks) > kept.loglik + RESTART_GAIN or logliks[0] > kept.loglik + SAME_HEIGHT:
        check.wrong("logL of the best search", max(logliks), result.loglik, kind="lower_optimum")
    elif not fewest <= result.restarts <= place:
        expected = f"{fewest} to {place}" if fewest < place else str(place)
        check.wrong("restarts", expected, str(result.restarts))
    elif not result.converged and place < MAX_RESTARTS and kept is result.searches[-1]:
        check.skip("the last one was refused, or was not tried")


def _check_invertible(notes: Notes, fitted: Model, step: Step[Result]) -> None:
    """σ² and the residuals are those of the invertible form, so the MA factors must be as well.

    A held coefficient cannot be changed, and calls for a warning.
    """
    for operator in ("ma", "yearly_ma", "fixed_ma"):
        for number, factor in enumerate(fitted.factors(operator), 1):
            if len(factor.coefficients) != 1:
                continue
            (coefficient,) = factor.coefficients
            check, name = notes.start("fit.invertible"), f"{operator}{number}.1"
            if abs(coefficient.value) <= 1:
                continue
            if coefficient.free:
                inverse = 1 / coefficient.value
                check.wrong(f"estimates[{name}]", inverse, coefficient.value, mark=operator)
            elif not step.warnings:
                check.wrong(f"warning that {name} is beyond 1", "a warning", None, mark="held")


def _check_inversion(check: Check, model: Model, result: Result, search: Result) -> None:
    """θ and 1/θ have one likelihood. The derivative of the inverse carries the error over."""
    names = model.parameter_names()
    alone = invertible_places(model)
    rows = zip(names, search.estimates, result.estimates, strict=True)
    for index, (name, found, given) in enumerate(rows):
        outside = index in alone and abs(found) > 1
        if outside and given == found and name.startswith("yearly"):
            continue  # the fault that `fit.invertible` finds
        if given != (expected := 1 / found if outside else found):
            check.wrong(f"estimates after the search[{name}]", expected, given, mark="estimates")
            return
        error = search.std_errors[index] / (found**2 if outside else 1)
        allowed = SE_TOLERANCE * error * outside
        if abs(result.std_errors[index] - error) > allowed:
            what = "std_errors of an inverted factor" if outside else "std_errors after the search"
            mark = "inverted_error" if outside else "other_error"
            check.wrong(f"{what}[{name}]", error, result.std_errors[index], allowed, mark=mark)
            return
