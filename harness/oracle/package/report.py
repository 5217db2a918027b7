"""The aspect `report`: each figure of the .out is right to the digits that it shows."""

import math
import re
from itertools import zip_longest

import numpy as np

from harness.formats.out import read_termcode
from harness.oracle import statistics
from harness.oracle.notes import Check, Notes, Value
from harness.oracle.package import figures
from harness.oracle.package.figures import Figures
from harness.oracle.package.fitted import Fitted
from harness.values.package import PackageCalls, Result

_NUMBER = r" *(-?(?>\d+(?:\.\d+)?|nan|inf))"
_TITLES = (
    *("Estimated covariance", "Estimated correlation", "Correlations greater", "series plot"),
    *("Table of standardized", "series histogram", "Autocorrelation function"),
    *("Partial autocorrelation", "Calibration of"),
)
_ROUNDING = 1e-13
_NO_STATISTICS = "the residuals are too few or too small for statistics"


def check(notes: Notes, fitted: Fitted, calls: PackageCalls) -> None:
    """One objection at most to the fit's figures, and one to those of its residuals."""
    check = notes.start("report.figures")
    if (text := check.value_of("write_out", calls.write_out)) is None:
        return
    model, result = fitted
    residuals = np.array(result.residuals)
    if not has_statistics(result):
        check.skip(_NO_STATISTICS)
        return
    if result.termcode and (announced := read_termcode(text)) != result.termcode:
        wanted = str(result.termcode)
        check.wrong("words for the termcode", wanted, str(announced), mark="termcode")
    if result.se_method and f"Standard errors: {result.se_method}\n" not in text:
        check.wrong("method of the standard errors", result.se_method, None, mark="se_method")
    for group in (figures.of_the_fit(model, result), figures.of_the_residuals(model, residuals)):
        for entry in group:
            if mismatch := first_mismatch(entry, text):
                check.wrong(*mismatch, mark=entry.name)
                break
    notes.start("report.drawings").skip("they are only compared with the baseline")


def has_statistics(result: Result) -> bool:
    residuals = np.array(result.residuals)
    return len(residuals) >= 3 and result.sigma2 > 0 and bool(residuals.std() > 1e-9)


def check_schwarz(notes: Notes, fitted: Fitted, calls: PackageCalls) -> None:
    """Twice the penalty has a mark of its own, so that its record excuses no other value."""
    if (text := calls.write_out.value) is None:
        return
    check = notes.start("report.schwarz")
    if not has_statistics(fitted.result):
        check.skip(_NO_STATISTICS)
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
    if mismatch := first_mismatch(right, text):
        check.wrong(*mismatch, mark="" if first_mismatch(known_slip, text) else known_slip.name)


def printed_rows(entry: Figures, text: str) -> list[tuple[str, ...]]:
    """The numbers of each line that has this pattern, as they are printed."""
    pattern = f"\n{entry.pattern.replace('#', _NUMBER)} *$"  # found far sooner than ^
    lines = re.finditer(pattern, "\n" + _section(text, entry.section), re.MULTILINE)
    return [line.groups() for line in lines]


def first_mismatch(entry: Figures, text: str) -> tuple[str, Value, Value, float] | None:
    """The quantity, what it should be, what is printed, and how far the two may differ."""
    printed = [field for row in printed_rows(entry, text) for field in row]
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
