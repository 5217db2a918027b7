"""A report that is all we have of a fit, as with a ready-made program.

It gets the checks of the package's report. But their inputs are now printed figures too, so each
derived figure is allowed as much as the rounding of those can move it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from harness.formats.out import read_covariance
from harness.oracle.noise import ENGINE, Noise
from harness.oracle.notes import Check, Notes
from harness.oracle.package import figures, report
from harness.oracle.package.figures import Figures
from harness.oracle.package.fitted import Fitted
from harness.values.checks import JARQUE_BERA, PRINTED_CHECKS
from harness.values.fit import Fit
from harness.values.model import Factor, Model
from harness.values.package import Result
from harness.values.reference import Printed

_TRIALS = 16  # other values of the inputs that would be printed alike
_MARGIN = 3  # on the furthest that those move a figure
# The core works these out with π to nine digits, and a report prints ten decimals of them.
_OF_THE_CORE = ("operator_u", "operator_phi", "operator_theta", "differenced_series")
_SHORT_PI = 1e-8
_RESTARTS = "restarts"  # a figure that follows from no other


class _Read(NamedTuple):
    """The figures of a report from which all the others follow."""

    result: Result
    half_units: dict[str, float]


def residuals_in(model: Model, text: str) -> list[Printed]:
    """The last column of the plot. A report with a far outlier has no plot."""
    plot = figures.plotted_residuals(model, np.zeros(model.observations_used()))
    return [Printed.parse(row[-1]) for row in report.printed_rows(plot, text)]


def figures_in(model: Model, fit: Fit, text: str) -> dict[str, list[Printed]]:
    """Every figure that the report of this fit prints, by its name."""
    found: dict[str, list[Printed]] = {}
    result = _read(model, fit, text).result
    with np.errstate(all="ignore"):
        entries = [*_entries(model, result), report.schwarz(Fitted(model, result), 1)]
    for entry in entries:
        for row in report.printed_rows(entry, text):
            found.setdefault(entry.name, []).extend(map(Printed.parse, row))
    return found


@np.errstate(all="ignore")
def check(notes: Notes, model: Model, fit: Fit, text: str) -> None:
    read = _read(model, fit, text)
    model = _in_its_printed_form(model, read.result, text)
    _check_variances(notes.start("fit.covariance"), read)
    figures_check = notes.start("report.figures")
    unchecked = []
    has_statistics = report.has_statistics(read.result)
    if not has_statistics:
        figures_check.skip("it prints no residuals, or they are too few or too small")
    for entry in _with_their_slack(model, read):
        is_printed = bool(report.printed_rows(entry, text))
        is_known = np.isfinite(entry.slack).all()
        if not (is_printed and is_known):
            if is_printed or len(list(entry.values)):
                unchecked.append(entry.name)
        elif entry.name == "jarque_bera":
            _check_jarque_bera(notes.start(JARQUE_BERA), entry, len(read.result.residuals), text)
        elif entry.name == "schwarz":
            doubled = report.schwarz(Fitted(model, read.result), 2)._replace(slack=entry.slack)
            report.check_either(notes.start("report.schwarz"), entry, doubled, text)
        elif mismatch := report.first_mismatch(entry, text):
            figures_check.wrong(*mismatch, mark=entry.name)
    if unchecked:
        names = ", ".join(dict.fromkeys(unchecked))
        notes.start("report.other_figures").skip(f"absent, or too few digits to check: {names}")
    notes.skip_rest(PRINTED_CHECKS, "the report does not print what this needs")
    notes.start("report.drawings").skip("they are only compared with the baseline")


def _in_its_printed_form(model: Model, result: Result, text: str) -> Model:
    """An MA coefficient that is held beyond 1 may be printed as its reciprocal: it is one model."""
    inverted = replace(
        model,
        ma=tuple(map(_inverted_if_held, model.ma)),
        yearly_ma=tuple(map(_inverted_if_held, model.yearly_ma)),
        fixed_ma=tuple(map(_inverted_if_held, model.fixed_ma)),
    )
    entries = _entries(inverted, result)
    coefficients = next(entry for entry in entries if entry.name == "coefficients")
    return model if report.first_mismatch(coefficients, text) else inverted


def _inverted_if_held(factor: Factor) -> Factor:
    match factor.coefficients:
        case (held,) if not held.free and abs(held.value) > 1:
            return replace(factor, coefficients=(replace(held, value=1 / held.value),))
    return factor


def _check_jarque_bera(check: Check, entry: Figures, count: int, text: str) -> None:
    """n/6 in whole numbers has a mark of its own, so that its record excuses no other value."""
    values = [value * (count // 6) / (count / 6) for value in entry.values]
    report.check_either(check, entry, entry._replace(name="whole_sixths", values=values), text)


def _check_variances(check: Check, read: _Read) -> None:
    errors, size = read.result.std_errors, len(read.result.estimates)
    if "covariance" not in read.half_units:
        check.skip("the report prints no whole covariance matrix")
        return
    half_unit = read.half_units["std_errors"]
    for place, error in enumerate(errors):
        variance = read.result.covariance[place * (size + 1)]
        allowed = read.half_units["covariance"] + half_unit * (2 * error + half_unit)
        allowed += 1e-13 * error**2
        if not abs(variance - error**2) <= allowed:
            check.wrong(f"variance[{place + 1}]", error**2, variance, allowed, mark="diagonal")
            return


def _read(model: Model, fit: Fit, text: str) -> _Read:
    size = len(fit.estimates)
    half_units = dict(fit.precision)
    residuals = residuals_in(model, text)
    if len(residuals) == model.observations_used():
        half_units["residuals"] = max(figure.precision for figure in residuals)
    else:
        residuals = []
    covariance = [math.nan] * size**2
    printed = read_covariance(text, size)
    if printed:
        covariance = [figure.value for figure in printed]
        half_units["covariance"] = printed[0].precision
    result = Result(
        loglik=fit.loglik or 0.0,
        sigma2=fit.sigma2 or 0.0,
        aic=math.nan,
        bic=math.nan,
        estimates=fit.estimates,
        std_errors=fit.std_errors,
        covariance=tuple(covariance),
        residuals=tuple(figure.value for figure in residuals),
        converged=fit.converged,
        niter=fit.iterations,
        gnorm=fit.gradient_norm,
    )
    return _Read(result, half_units)


def _entries(model: Model, result: Result) -> Iterator[Figures]:
    fitted = model.seeded(result.estimates)
    yield from (entry for entry in figures.of_the_fit(fitted, result) if entry.name != _RESTARTS)
    yield figures.differenced_series(Noise(fitted, ENGINE).at(fitted) + fitted.mean.value)
    if report.has_statistics(result):
        yield from figures.of_the_residuals(fitted, np.array(result.residuals))
        yield figures.contributions(fitted, np.array(result.residuals))


def _with_their_slack(model: Model, read: _Read) -> Iterator[Figures]:
    """The slack is infinite where rounding leaves a figure open, or even how many there are."""

    def judged(result: Result) -> dict[tuple[str, str], Figures]:
        entries = [*_entries(model, result), report.schwarz(Fitted(model, result), 1)]
        return {(e.name, e.pattern): e._replace(values=list(e.values)) for e in entries}

    trials = [judged(result) for result in _printed_alike(read)]
    for key, entry in judged(read.result).items():
        values = np.array(list(entry.values), float)
        others = [list(trial[key].values) if key in trial else [] for trial in trials]
        if any(len(other) != len(values) for other in others):
            yield entry._replace(slack=[math.inf])
        else:
            slack = _MARGIN * abs(np.array(others, float) - values).max(axis=0)
            if entry.name in _OF_THE_CORE:
                slack += _SHORT_PI * (1 + abs(values))
            yield entry._replace(slack=list(slack))


def _printed_alike(read: _Read) -> Iterator[Result]:
    signs = np.random.default_rng(0)  # fixed, so that one report always gets one verdict
    for _ in range(_TRIALS):
        changes: dict[str, object] = {}
        for name in ("estimates", "covariance", "residuals"):
            values = np.array(getattr(read.result, name))
            steps = read.half_units.get(name, 0.0) * signs.choice([-1, 1], len(values))
            changes[name] = tuple(values + steps)
        step = read.half_units.get("sigma2", 0.0) * signs.choice([-1, 1])
        changes["sigma2"] = read.result.sigma2 + step
        yield replace(read.result, **changes)
