"""The .out of a forecast file: each figure is right to the digits that it shows."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from harness.oracle.forecast import changes
from harness.oracle.noise import Vector, transformed
from harness.oracle.notes import Check, Notes
from harness.oracle.package import figures, report
from harness.oracle.package.figures import Figures
from harness.oracle.package.fitted import Fitted
from harness.oracle.slips import FIRST_YEAR, LEVEL_UNITS, PERCENT, Mismatch, Slips, unexplained
from harness.values.model import Model
from harness.values.package import Forecast, PackageCalls

# Wide fields run together, and then only their four decimals part them.
_CELL = r" *(-?(?:\d+\.\d+(?![\d.])|\d+\.\d{4}|nan|inf)|-)"
_PAST_ROW = re.compile(rf"{_CELL} +-{_CELL} +-{_CELL} +-(?:{_CELL})? *")
_FUTURE_ROW = re.compile(_CELL * 6 + " *")
_PAST_COLUMNS = ("past_level", "past_diff1", "past_seasonal_diff", "past_residual")
_FUTURE_COLUMNS = Forecast.__struct_fields__
_TABLE = re.compile(r"/MONT.*\n.*\n((?:.+\n)+)")

Columns = dict[str, list[str]]  # the cells as they are printed


def check(notes: Notes, fitted: Fitted, calls: PackageCalls) -> None:
    """The report must show the forecast that it was given, which has checks of its own."""
    model, forecast = fitted.model, calls.forecast_fuf.value
    if not (model.forecast or calls.write_fuf_out.failure):
        return
    check = notes.start("forecast.report")
    written = check.value_of("write_fuf_out", calls.write_fuf_out)
    if not (written and forecast):
        return
    text, residuals = written.text, np.array(written.residuals)
    steps = len(forecast.level)
    report.check_figures(check, _of_the_heading(model, steps), text)
    printed = _read_table(check, model, steps, text)
    if printed:
        _check_table(check, model, forecast, residuals, printed)
    if not report.has_statistics(fitted.result):
        check.skip(report.NO_STATISTICS)
        return
    report.check_figures(check, figures.of_the_residuals(model, residuals), text)
    report.check_histogram(check, residuals, text)
    calibration = notes.start("forecast.calibration")
    if "Calibration of" in text:
        report.check_figures(check, [figures.contributions(model, residuals)], text)
    else:
        calibration.wrong("table of the calibration", "printed, as documented", None)


def _of_the_heading(model: Model, steps: int) -> Iterator[Figures]:
    yield from figures.of_the_sizes(model)
    (origin,), date = figures.dates_of_last(model, 1)
    yield Figures("origin", f"FORECAST ORIGIN :{date}", origin)
    yield Figures("horizon", "LEAD TIME FOR FORECASTING:#", [steps])


def _read_table(check: Check, model: Model, steps: int, text: str) -> Columns:
    """It has the origin, and as many steps before it as after. Empty if a row is out of place."""
    count = len(model.data)
    times = range(max(count - steps - 1, 0), count + steps)
    table = _TABLE.search(text)
    lines = table[1].splitlines() if table else []
    if len(lines) != len(times):
        check.wrong("rows of the table", str(len(times)), str(len(lines)), mark="rows")
        return {}
    columns: Columns = {name: [] for name in (*_PAST_COLUMNS, *_FUTURE_COLUMNS)}
    for time, line in zip(times, map(str.lstrip, lines), strict=True):
        date = _date(model, time)
        names, row = (_PAST_COLUMNS, _PAST_ROW) if time < count else (_FUTURE_COLUMNS, _FUTURE_ROW)
        cells = row.fullmatch(line, len(date))
        if not (cells and line.startswith(date)):
            check.wrong("row of the table", f"the figures of {date}", line, mark="row")
            return {}
        for name, cell in zip(names, cells.groups("-"), strict=True):
            columns[name].append("nan" if cell == "-" else cell)
    return columns


def _date(model: Model, time: int) -> str:
    years, period = divmod(model.first_period - 1 + time, model.period)
    year = model.first_year + years
    return f"{period + 1}/{year}" if model.period > 1 else str(year)


def _check_table(
    check: Check, model: Model, forecast: Forecast, residuals: Vector, printed: Columns
) -> None:
    rows = len(printed["past_level"])

    def compare(name: str, slips: Slips) -> Mismatch | None:
        if name in _FUTURE_COLUMNS:
            values = np.array(getattr(forecast, name)) * (model.scale if slips else 1)
        else:
            values = _past_column(model, residuals, name, slips)[-rows:]
        return report.mismatch_among(Figures(f"printed {name}", "", values), printed[name])

    possible: dict[str, Sequence[str]] = {
        "past_diff1": (PERCENT, FIRST_YEAR),
        "past_seasonal_diff": (PERCENT, FIRST_YEAR),
        "level_std": (LEVEL_UNITS,),
    }
    for name in printed:
        mismatch = unexplained(check.notes, possible.get(name, ()), partial(compare, name))
        if mismatch:
            check.wrong(*mismatch, mark=name)


def _past_column(model: Model, residuals: Vector, name: str, slips: Slips) -> Vector:
    """For every observation. NaN stands for a cell that must show no number."""
    if name == "past_level":
        return np.array(model.data)
    if name == "past_residual":
        return np.concatenate([np.full(len(model.data), np.nan), residuals])
    path = transformed(model) / model.scale
    if name == "past_diff1":
        return changes(model, path, 1, slips)
    return changes(model, path, model.period, slips, since_zero=True)
