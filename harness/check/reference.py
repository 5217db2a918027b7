"""Does it agree with history? A fit against the printed figures of a past run."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from harness.check.diff import Mismatch, classify
from harness.check.measures import ESTIMATES, LOGLIK
from harness.values.checks import REFERENCE
from harness.values.codes import FINITE_DIFFERENCES
from harness.values.fault import Difference
from harness.values.finding import Band, Case
from harness.values.fit import Fit
from harness.values.invertible import invertible_form, invertible_report
from harness.values.model import Model
from harness.values.reference import Printed, Report

LOGLIK_TOLERANCE = 1e-8
ESTIMATE_TOLERANCE = 1e-4


def shares_arithmetic(case: Case, arithmetic: str | None) -> bool:
    """Whether every printed digit must match. An unknown arithmetic must match whole reports."""
    reference = case.reference
    if not reference:
        return False
    return reference.build == arithmetic if arithmetic else bool(reference.report.estimates)


def wants_bfgs_fit(case: Case, arithmetic: str | None) -> bool:
    """Whether the reference's standard errors need a second fit, with the search's Hessian."""
    if not (case.reference and shares_arithmetic(case, arithmetic)):
        return False
    return bool(case.reference.report.std_errors) and not case.reference.report.finite_differences


def against_reference(
    case: Case,
    arithmetic: str | None,
    fit: Fit,
    std_errors: Sequence[float] | None,
    band: Band | None,
) -> tuple[Difference, ...]:
    """`band` is given where the fit is known to differ from its baseline by rounding alone."""
    if not case.reference or not case.model:
        return ()
    model, report = case.model, case.reference.report
    if shares_arithmetic(case, arithmetic) and not band:
        return to_the_digit(model, report, fit, std_errors)
    report, fit = invertible_report(model, report), invertible_form(model, fit)
    return _classified(report, fit, list(_loosely(report, model.parameter_names(), fit, band)))


def comparable_errors(report: Report, fit: Fit) -> Sequence[float] | None:
    """The fit's own standard errors, unless a report's come from another Hessian."""
    other_method = fit.se_method == FINITE_DIFFERENCES and not report.finite_differences
    return None if other_method else fit.std_errors


def to_the_digit(
    model: Model, report: Report, fit: Fit, std_errors: Sequence[float] | None
) -> tuple[Difference, ...]:
    """Where a fit does not round to what the report prints. None skips the standard errors."""
    if fit.status != "ok":
        return _classified(report, fit, list(_status(report, fit)))
    found = [
        Mismatch(name, wanted, getattr(fit, name))
        for name in ("termcode", "iterations")
        if (wanted := getattr(report, name)) not in (None, getattr(fit, name))
    ]
    for name in ("loglik", "gradient_norm", "sigma2"):
        unprinted = fit.precision and name == "gradient_norm" and fit.gradient_norm is None
        printed = getattr(report, name)
        if printed and not unprinted:
            found += _number(name, printed, fit, getattr(fit, name))
    # A report does not say whether its MA factors were inverted, nor their errors with them.
    names, searched = model.parameter_names(), replace(fit, std_errors=tuple(std_errors or ()))
    forms = (searched, invertible_form(model, replace(searched, covariance=())))
    vectors = ["estimates"] if std_errors is None else ["estimates", "std_errors"]
    for name in vectors:
        misses = [_vector(name, names, getattr(report, name), fit, getattr(f, name)) for f in forms]
        if name == "estimates":
            twin = invertible_report(model, report).estimates
            misses.append(_vector(name, names, twin, fit, forms[1].estimates))
        found += misses[-1] if all(misses) else []
    return _classified(report, fit, found)


def _classified(report: Report, fit: Fit, found: Sequence[Mismatch]) -> tuple[Difference, ...]:
    kind = classify(Fit("ok", termcode=report.termcode, loglik=report.loglik.value), fit, found)
    return tuple(
        Difference("reference", kind, *mismatch[:4], mark=fit.ending, check=REFERENCE)
        for mismatch in found
    )


def _loosely(
    report: Report, names: Sequence[str], fit: Fit, band: Band | None
) -> Iterator[Mismatch]:
    if fit.status != "ok":
        yield from _status(report, fit)
        return
    seen = band.choices.get("termcode", ()) if band else ()
    if report.termcode not in (None, fit.termcode, *seen):
        yield Mismatch("termcode", report.termcode, fit.termcode)
    slack = LOGLIK.tolerance(band) * LOGLIK.scales(fit, LOGLIK.values(fit))[0] if band else 0
    yield from _number("loglik", report.loglik, fit, fit.loglik, max(LOGLIK_TOLERANCE, slack))
    width = ESTIMATES.tolerance(band) if band else 0
    scales = ESTIMATES.scales(fit, [printed.value for printed in report.estimates])
    slacks = [max(ESTIMATE_TOLERANCE, width * scale) for scale in scales]
    yield from _vector("estimates", names, report.estimates, fit, fit.estimates, slacks)


def _status(report: Report, fit: Fit) -> Iterator[Mismatch]:
    if fit.status != "nothing_free" or report.estimates or report.termcode:
        expected = f"termcode {report.termcode}, logL {report.loglik.value}"
        yield Mismatch("status", expected, fit.in_words())


def _number(
    name: str, printed: Printed, fit: Fit, value: float | None, slack: float = 0
) -> list[Mismatch]:
    """Where the fit was printed too, the last digits may differ by one."""
    rounding = printed.precision + fit.precision.get(name.partition("[")[0], 0)
    allowed = max(slack, rounding + 2e-16 * abs(printed.value))
    agrees = value is not None and abs(value - printed.value) <= allowed
    return [] if agrees else [Mismatch(name, printed.value, value, allowed)]


def _vector(
    quantity: str,
    names: Sequence[str],
    printed: Sequence[Printed],
    fit: Fit,
    values: Sequence[float],
    slacks: Sequence[float] = (),
) -> list[Mismatch]:
    """The first element that differs. A report that prints none is not compared."""
    if printed and not len(printed) == len(values) == len(names):
        return [Mismatch(quantity, f"{len(printed)} values", f"{len(values)} values")]
    for index, shown in enumerate(printed):
        slack = slacks[index] if slacks else 0
        found = _number(f"{quantity}[{names[index]}]", shown, fit, values[index], slack)
        if found:
            return found
    return []
