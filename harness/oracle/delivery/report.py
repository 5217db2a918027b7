"""The aspect `report`: each figure of the .out is right to the digits that it shows."""

import math
import re
from itertools import zip_longest

import numpy as np

from harness.formats.out import read_termcode
from harness.oracle import statistics
from harness.oracle.delivery import figures
from harness.oracle.delivery.figures import Figures
from harness.oracle.delivery.notes import Fitted, Notes
from harness.values.package import Delivery

_NUMBER = r" *(-?(?>\d+(?:\.\d+)?|nan|inf))"
_TITLES = (
    *("Estimated covariance", "Estimated correlation", "Correlations greater", "series plot"),
    *("Table of standardized", "series histogram", "Autocorrelation function"),
    *("Partial autocorrelation", "Calibration of"),
)
_ROUNDING = 1e-13


def check(notes: Notes, fitted: Fitted, delivery: Delivery) -> None:
    """One objection at most to the fit's figures, and one to those of its residuals."""
    if (text := notes.value_of("write_out", delivery.write_out)) is None:
        return
    model, result = fitted
    residuals = np.array(result.residuals)
    if len(residuals) < 3 or not result.sigma2 > 0 or not residuals.std() > 1e-9:
        notes.skip("report", "the residuals are too few or too small for statistics")
        return
    if result.termcode and (announced := read_termcode(text)) != result.termcode:
        notes.wrong("words for the termcode", str(result.termcode), str(announced))
    if result.se_method and f"Standard errors: {result.se_method}\n" not in text:
        notes.wrong("method of the standard errors", result.se_method, None)
    for group in (figures.of_the_fit(model, result), figures.of_the_residuals(model, residuals)):
        all(_agree(notes, entry, text) for entry in group)
    _check_schwarz(notes, fitted, text)
    notes.skip("report", "the drawings, and all but the largest contribution to each acf")


def _check_schwarz(notes: Notes, fitted: Fitted, text: str) -> None:
    """Every report since the C program has twice the penalty, so either form is taken."""
    variance, count = fitted.result.sigma2, len(fitted.result.residuals)
    parameters = 1 + figures.free_arma(fitted.model)
    usual, doubled = (
        Figures("Schwarz", "Schwarz *=#", [statistics.schwarz(variance, k * parameters, count)])
        for k in (1, 2)
    )
    if not _agree(Notes("report"), usual, text) and _agree(notes, doubled, text):
        notes.skip("Schwarz's criterion", "it has twice the textbook's penalty, as it always had")


def _agree(notes: Notes, entry: Figures, text: str) -> bool:
    pattern = f"\n{entry.pattern.replace('#', _NUMBER)} *$"  # found far sooner than ^
    lines = re.finditer(pattern, "\n" + _section(text, entry.section), re.MULTILINE)
    printed = [field for line in lines for field in line.groups()]
    values = list(map(float, entry.values))
    for position, (value, field) in enumerate(zip_longest(values, printed), 1):
        quantity = entry.quantity + (f"[{position}]" if len(values) > 1 else "")
        if value is None or field is None:
            notes.wrong(quantity, value, field)
            return False
        decimals = len(field.partition(".")[2])
        allowed = 0.5 * 10.0**-decimals + _ROUNDING * abs(value) + 1e-12 if decimals else 0.0
        undefined = not math.isfinite(value) and not math.isfinite(float(field))
        if not undefined and not abs(float(field) - value) <= allowed:
            notes.wrong(quantity, value, float(field), allowed)
            return False
    return True


def _section(text: str, title: str) -> str:
    if not title:
        return text
    rest = text.partition(title)[2]
    return rest[: min((at for other in _TITLES if (at := rest.find(other)) >= 0), default=None)]
