"""Does it agree with history? A fit, or another program's report, against a reference."""

from collections.abc import Iterator, Sequence

from harness.check.change import Gap, classify
from harness.check.measures import ESTIMATES, LOGLIK
from harness.values.finding import Against, Band, Case, Difference
from harness.values.fit import Fit
from harness.values.reference import Printed, Report

LOGLIK_TOLERANCE = 1e-8
ESTIMATE_TOLERANCE = 1e-4


def wants_bfgs_fit(case: Case, build: str) -> bool:
    """Whether the reference's standard errors need a second fit, with the search's Hessian."""
    reference = case.reference
    if not reference or reference.build != build:
        return False
    return bool(reference.report.std_errors) and not reference.report.finite_differences


def against_reference(
    case: Case, build: str, fit: Fit, bfgs_fit: Fit | None, band: Band | None
) -> tuple[Difference, ...]:
    """`band` is given where the fit is known to differ from its baseline by rounding alone."""
    if not case.reference or not case.model:
        return ()
    report, names = case.reference.report, case.model.parameter_names()
    if case.reference.build == build and not band:
        gaps = printed_gaps(report, names, fit, (bfgs_fit or fit).std_errors)
    else:
        gaps = list(_loose_gaps(report, names, fit, band))
    return as_differences("reference", report, fit, gaps)


def as_differences(
    against: Against, report: Report, fit: Fit, gaps: Sequence[Gap]
) -> tuple[Difference, ...]:
    kind = classify(report.loglik.value, fit, gaps, report.termcode)
    return tuple(Difference(against, kind, *gap) for gap in gaps)


def printed_gaps(
    report: Report, names: Sequence[str], fit: Fit, std_errors: Sequence[float] | None
) -> list[Gap]:
    """Where a fit does not round to what the report prints. None skips the standard errors."""
    if fit.status != "ok":
        return list(_status_gaps(report, fit))
    gaps = _stop_gaps(report, fit)
    for name in ("loglik", "gradient_norm", "sigma2"):
        if printed := getattr(report, name):
            gaps += _number_gap(name, printed, getattr(fit, name))
    gaps += _vector_gap("estimates", names, report.estimates, fit.estimates)
    if std_errors is not None:
        gaps += _vector_gap("std_errors", names, report.std_errors, std_errors)
    return gaps


def report_gaps(reference: Report, names: Sequence[str], report: Report) -> list[Gap]:
    """Both are rounded, so their last digits may differ by one. Not all print a gradient norm."""

    def own(quantity: str) -> float:
        printed = getattr(report, quantity)
        figures = [printed] if isinstance(printed, Printed) else printed or ()
        return max((figure.precision for figure in figures), default=0.0)

    if (fit := report.as_fit()).status != "ok":
        return list(_status_gaps(reference, fit))
    gaps = _stop_gaps(reference, fit)
    for name in ("loglik", "sigma2", *(["gradient_norm"] if report.gradient_norm else [])):
        if printed := getattr(reference, name):
            gaps += _number_gap(name, printed, getattr(fit, name), printed.precision + own(name))
    same_method = report.finite_differences == reference.finite_differences
    for name in ("estimates", *(["std_errors"] if same_method else [])):
        wanted = getattr(reference, name)
        slacks = [printed.precision + own(name) for printed in wanted]
        gaps += _vector_gap(name, names, wanted, getattr(fit, name), slacks)
    return gaps


def _loose_gaps(report: Report, names: Sequence[str], fit: Fit, band: Band | None) -> Iterator[Gap]:
    if fit.status != "ok":
        yield from _status_gaps(report, fit)
        return
    seen = band.choices.get("termcode", ()) if band else ()
    if report.termcode not in (None, fit.termcode, *seen):
        yield Gap("termcode", report.termcode, fit.termcode)
    slack = LOGLIK.tolerance(band) * LOGLIK.scales(fit, LOGLIK.values(fit))[0] if band else 0
    yield from _number_gap("loglik", report.loglik, fit.loglik, max(LOGLIK_TOLERANCE, slack))
    width = ESTIMATES.tolerance(band) if band else 0
    scales = ESTIMATES.scales(fit, [printed.value for printed in report.estimates])
    slacks = [max(ESTIMATE_TOLERANCE, width * scale) for scale in scales]
    yield from _vector_gap("estimates", names, report.estimates, fit.estimates, slacks)


def _stop_gaps(report: Report, fit: Fit) -> list[Gap]:
    return [
        Gap(name, wanted, getattr(fit, name))
        for name in ("termcode", "iterations")
        if (wanted := getattr(report, name)) not in (None, getattr(fit, name))
    ]


def _status_gaps(report: Report, fit: Fit) -> Iterator[Gap]:
    if fit.status != "nothing_free" or report.estimates or report.termcode:
        expected = f"termcode {report.termcode}, logL {report.loglik.value}"
        yield Gap("status", expected, fit.outcome())


def _number_gap(name: str, printed: Printed, value: float | None, slack: float = 0) -> list[Gap]:
    allowed = max(slack, printed.precision + 2e-16 * abs(printed.value))
    agrees = value is not None and abs(value - printed.value) <= allowed
    return [] if agrees else [Gap(name, printed.value, value, allowed)]


def _vector_gap(
    quantity: str,
    names: Sequence[str],
    printed: Sequence[Printed],
    values: Sequence[float],
    slacks: Sequence[float] = (),
) -> list[Gap]:
    """The first element that differs. A report that prints none is not compared."""
    if printed and not len(printed) == len(values) == len(names):
        return [Gap(quantity, f"{len(printed)} values", f"{len(values)} values")]
    for index, shown in enumerate(printed):
        slack = slacks[index] if slacks else 0
        if gap := _number_gap(f"{quantity}[{names[index]}]", shown, values[index], slack):
            return gap
    return []
