"""The aspect `report`: each figure of the .out is right to the digits that it shows."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np

from harness.formats.out import MISLEADING_STOPS, STOPS, read_termcode
from harness.oracle import statistics
from harness.oracle.noise import Vector
from harness.oracle.notes import Check, Notes
from harness.oracle.package import figures
from harness.oracle.package.figures import Figures
from harness.oracle.package.fitted import Fitted
from harness.oracle.slips import Mismatch
from harness.values.package import PackageCalls, Result

_NUMBER = r" *(-?(?>\d+(?:\.\d+)?|nan|inf))"
_TITLES = (
    *("Estimated covariance", "Estimated correlation", "Correlations greater", "series plot"),
    *("Table of standardized", "series histogram", "Autocorrelation function"),
    *("Partial autocorrelation", "Calibration of"),
)
_ROUNDING = 1e-13
_HISTOGRAM_COLUMNS = 64
_CONVERGENCE = "CONVERGENCE OBTAINED"
NO_STATISTICS = "the residuals are too few or too small for statistics"


def check(notes: Notes, fitted: Fitted, calls: PackageCalls) -> None:
    check = notes.start("report.figures")
    text = check.value_of("write_out", calls.write_out)
    if text is None:
        return
    model, result = fitted
    _check_stop(check, result, text)
    if result.se_method and f"Standard errors: {result.se_method}\n" not in text:
        check.wrong("method of the standard errors", result.se_method, None, mark="se_method")
    check_figures(check, figures.of_the_fit(model, result), text)
    if not has_statistics(result):
        check.skip(NO_STATISTICS)
        return
    residuals = np.array(result.residuals)
    check_figures(check, figures.of_the_residuals(model, residuals), text)
    check_figures(check, [figures.contributions(model, residuals)], text)
    check_histogram(check, residuals, text)
    notes.start("report.drawings").skip("they are only compared with the baseline")


def check_figures(check: Check, entries: Iterable[Figures], text: str) -> None:
    """Each has its own mark, so one that is known to be wrong hides no other."""
    for entry in entries:
        mismatch = first_mismatch(entry, text)
        if mismatch:
            check.wrong(*mismatch, mark=entry.name)


def _check_stop(check: Check, result: Result, text: str) -> None:
    """The report says how the search ended, and claims nothing that did not happen."""
    if not result.termcode:
        return
    announced = read_termcode(text)
    if announced != result.termcode:
        wanted = str(result.termcode)
        check.wrong("words for the termcode", wanted, str(announced), mark="termcode")
        return
    false_words = MISLEADING_STOPS.get(result.termcode)
    stop = check.notes.start("report.stop")
    if false_words and false_words in text:
        quantity = f"words for termcode {result.termcode}"
        stop.wrong(quantity, STOPS[result.termcode][0], false_words)
    if not result.converged and _CONVERGENCE in text:
        quantity = "words for a fit that did not converge"
        stop.wrong(quantity, "no claim of convergence", _CONVERGENCE)


def check_histogram(check: Check, residuals: Vector, text: str) -> None:
    """The count above each bar. The bars are half a standard deviation wide."""
    scores = statistics.standardized(residuals)
    if abs(scores).max() > figures.PLOTTED_DEVIATIONS:
        return
    reach = 4 if abs(scores).max() <= 4 else figures.PLOTTED_DEVIATIONS
    edges = np.arange(0.5 - reach, reach, 0.5)
    counts = np.bincount(np.searchsorted(edges, scores), minlength=len(edges) + 1)
    width = _HISTOGRAM_COLUMNS // len(counts)
    rows = re.findall(r"^ +\|(.*)\|$", _section(text, "series histogram"), re.MULTILINE)
    for place, count in enumerate(map(str, counts)):
        column = "".join(row[place * width : (place + 1) * width] for row in rows)
        printed = re.sub(r"\D", "", column) or "0"
        quantity = f"histogram[{place + 1}]"
        if len(count) > width:
            wide = check.notes.start("report.wide_counts")
            if printed == count[:width]:
                wide.wrong(quantity, count, printed)
            elif printed != "0":  # no number is right, where the count does not fit
                wide.wrong(quantity, count, printed, mark="other_count")
        elif printed != count:
            check.wrong(quantity, count, printed, mark="histogram")
            return


def has_statistics(result: Result) -> bool:
    residuals = np.array(result.residuals)
    return len(residuals) >= 3 and result.sigma2 > 0 and bool(residuals.std() > 1e-9)


def check_schwarz(notes: Notes, fitted: Fitted, calls: PackageCalls) -> None:
    """Twice the penalty has a mark of its own, so that its record excuses no other value."""
    text = calls.write_out.value
    if text is None:
        return
    check = notes.start("report.schwarz")
    if not has_statistics(fitted.result):
        check.skip(NO_STATISTICS)
        return
    check_either(check, schwarz(fitted, 1), schwarz(fitted, 2), text)


def schwarz(fitted: Fitted, penalties: int) -> Figures:
    parameters = penalties * (1 + figures.free_arma(fitted.model))
    # A wrong number of residuals is a fault of its own. A program's report may print none.
    count = len(fitted.result.residuals) or fitted.model.observations_used()
    value = statistics.schwarz(fitted.result.sigma2, parameters, count)
    return Figures("schwarz" if penalties == 1 else "doubled_penalty", "Schwarz *=#", [value])


def check_either(check: Check, right: Figures, known_slip: Figures, text: str) -> None:
    """A figure that is wrong in the known way is marked with the name of that."""
    mismatch = first_mismatch(right, text)
    if mismatch:
        check.wrong(*mismatch, mark="" if first_mismatch(known_slip, text) else known_slip.name)


def printed_rows(entry: Figures, text: str) -> list[tuple[str, ...]]:
    """The numbers of each line that has this pattern, as they are printed."""
    pattern = f"\n{entry.pattern.replace('#', _NUMBER)} *$"  # found far sooner than ^
    lines = re.finditer(pattern, "\n" + _section(text, entry.section), re.MULTILINE)
    return [line.groups() for line in lines]


def first_mismatch(entry: Figures, text: str) -> Mismatch | None:
    return mismatch_among(entry, [field for row in printed_rows(entry, text) for field in row])


def mismatch_among(entry: Figures, printed: Sequence[str]) -> Mismatch | None:
    """The first figure that is not its value, to the digits that it shows."""
    values = list(map(float, entry.values))
    for position, (value, field) in enumerate(zip_longest(values, printed), 1):
        quantity = entry.name + (f"[{position}]" if len(values) > 1 else "")
        if position <= len(entry.labels):
            quantity = entry.labels[position - 1]
        if value is None or field is None:
            return quantity, value, field, 0.0
        decimals = len(field.partition(".")[2])
        allowed = 0.5 * 10.0**-decimals + _ROUNDING * abs(value) + 1e-12 if decimals else 0.0
        if entry.slack:
            allowed += entry.slack[position - 1]
        undefined = not math.isfinite(value) and not math.isfinite(float(field))
        if not undefined and not abs(float(field) - value) <= allowed:
            return quantity, value, float(field), allowed
    return None


def _section(text: str, title: str) -> str:
    if not title:
        return text
    rest = text.partition(title)[2]
    return rest[: min((at for other in _TITLES if (at := rest.find(other)) >= 0), default=None)]
