"""The aspect `report`: each figure of the .out is right to the digits that it shows."""

import math
import re
from itertools import zip_longest

import numpy as np

from harness.formats.out import read_termcode
from harness.oracle import statistics
from harness.oracle.notes import Notes, Value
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
    if not _has_statistics(result):
        check.skip(_NO_STATISTICS)
        return
    if result.termcode and (announced := read_termcode(text)) != result.termcode:
        wanted = str(result.termcode)
        check.wrong("words for the termcode", wanted, str(announced), mark="termcode")
    if result.se_method and f"Standard errors: {result.se_method}\n" not in text:
        check.wrong("method of the standard errors", result.se_method, None, mark="se_method")
    for group in (figures.of_the_fit(model, result), figures.of_the_residuals(model, residuals)):
        for entry in group:
            if mismatch := _first_mismatch(entry, text):
                check.wrong(*mismatch, mark=entry.name)
                break
    notes.start("report.drawings").skip("they are only compared with the baseline")


def _has_statistics(result: Result) -> bool:
    residuals = np.array(result.residuals)
    return len(residuals) >= 3 and result.sigma2 > 0 and bool(residuals.std() > 1e-9)


def check_schwarz(notes: Notes, fitted: Fitted, calls: PackageCalls) -> None:
    """Twice the penalty has a mark of its own, so that its record excuses no other value."""
    if (text := calls.write_out.value) is None:
        return
    check = notes.start("report.schwarz")
    if not _has_statistics(fitted.result):
        check.skip(_NO_STATISTICS)
        return
    variance, count = fitted.result.sigma2, len(fitted.result.residuals)
    parameters = 1 + figures.free_arma(fitted.model)
    usual, doubled = (
        Figures("schwarz", "Schwarz *=#", [statistics.schwarz(variance, k * parameters, count)])
        for k in (1, 2)
    )
    if mismatch := _first_mismatch(usual, text):
        check.wrong(*mismatch, mark="" if _first_mismatch(doubled, text) else "doubled_penalty")


def _first_mismatch(entry: Figures, text: str) -> tuple[str, Value, Value, float] | None:
    """The quantity, what it should be, what is printed, and how far the two may differ."""
    pattern = f"\n{entry.pattern.replace('#', _NUMBER)} *$"  # found far sooner than ^
    lines = re.finditer(pattern, "\n" + _section(text, entry.section), re.MULTILINE)
    printed = [field for line in lines for field in line.groups()]
    values = list(map(float, entry.values))
    for position, (value, field) in enumerate(zip_longest(values, printed), 1):
        quantity = entry.name + (f"[{position}]" if len(values) > 1 else "")
        if position <= len(entry.labels):
            quantity = entry.labels[position - 1]
        if value is None or field is None:
            return quantity, value, field, 0.0
        decimals = len(field.partition(".")[2])
        allowed = 0.5 * 10.0**-decimals + _ROUNDING * abs(value) + 1e-12 if decimals else 0.0
        undefined = not math.isfinite(value) and not math.isfinite(float(field))
        if not undefined and not abs(float(field) - value) <= allowed:
            return quantity, value, float(field), allowed
    return None


def _section(text: str, title: str) -> str:
    if not title:
        return text
    rest = text.partition(title)[2]
    return rest[: min((at for other in _TITLES if (at := rest.find(other)) >= 0), default=None)]
