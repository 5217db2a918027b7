"""Watch a user's own series."""

import re
import statistics
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from harness import storage
from harness.bank.cases import printable
from harness.commands.drift.watches import Drift, baseline_warnings, watch_series
from harness.errors import FileError, UsageError
from harness.formats.columns import read_series
from harness.formats.sections import Line
from harness.monitor import design_chart

_TIME = re.compile(r"T?(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap]m)?.*", re.IGNORECASE)
# With spaces for punctuation. %j stands for any numbered month, quarter or week.
_DATES = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %j", "%j %Y"),
    *(
        "%a %d %b %Y",
        "%a %b %d %Y",
        "%d %b %Y",
        "%d %b %y",
        "%b %d %Y",
        "%Y %b %d",
        "%b %Y",
        "%b %y",
        "%Y %b",
    ),
    *("%d %b", "%b %d", "%b", ""),
)


class Design(NamedTuple):
    """A chart's settings, given or to be derived."""

    mean: float | None
    k: float | None
    h: float | None
    baseline: int | None
    sigma: float | None
    shift: float | None
    false_alarm_rate: float


def watch_file(file: str, column: str | None, design: Design) -> Drift:
    mean, k, h, baseline, sigma, shift, rate = design
    if (mean is None) == (baseline is None):
        raise UsageError("a series needs either --mean or --baseline")
    given = shift is None and k is not None and h is not None
    derived = shift is not None and k is None and h is None and (sigma is not None or baseline)
    if not (given or derived):
        raise UsageError("a series needs either --k and --h, or --shift with --sigma or --baseline")
    if file == "-" and sys.stdin.isatty():
        raise UsageError("name a FILE, or pipe the numbers in")
    name = "stdin" if file == "-" else printable(file)
    content = (
        storage.read_stream(sys.stdin.buffer, name)
        if file == "-"
        else storage.read_bytes(Path(file))
    )
    values, labels = read_series(content, name, column)
    warnings = []
    if _is_newest_first(labels, name):
        values.reverse()
        warnings.append(f"{name}: the dates run newest first, so the last row is observation 1")
    try:
        if baseline:
            if baseline >= len(values):
                raise UsageError(f"a baseline of {baseline} leaves none of {len(values)} values")
            trusted = values[:baseline]
            mean = statistics.fmean(trusted)
            if shift is not None and sigma is None and not (sigma := statistics.stdev(trusted)):
                cause = f"the baseline does not vary: its {baseline} values are all {mean:g}"
                raise UsageError(cause, "Give the noise with --sigma, or give --k and --h.")
            warnings += baseline_warnings(name, trusted)
        if shift is not None:
            k, h = design_chart(rate, shift, sigma or 0.0)
    except (ValueError, OverflowError) as error:
        raise UsageError(str(error)) from error
    assert mean is not None and k is not None and h is not None
    return Drift([watch_series(name, "value", values, mean, k, h)], warnings)


def _is_newest_first(labels: list[Line], name: str) -> bool:
    """The first column of dates decides, under every form that fits all of them."""
    columns = list(zip(*(row.fields for row in labels), strict=False))
    for cells in columns:
        if not (orders := _orders([cell for cell in cells if cell])):
            continue
        if len(directions := orders - {None}) == 1:
            return directions == {True}
        fault = "may run either way, as day or month comes first" if directions else "are unsorted"
        remedy = "Write them as 2024-03-01, and sort the rows by date."
        raise FileError(name, None, f"the order of the dates is not clear: they {fault}", remedy)
    if len(labels) > 2 and columns and all(map(str.isdecimal, columns[0])):
        counts = [float(cell) for cell in columns[0]]
        if counts[0] > counts[-1] and counts == sorted(counts, reverse=True):
            cause = "the first other column counts down, so the rows may be newest first"
            raise FileError(name, None, cause, "Sort them oldest first, or remove that column.")
    return False


def _orders(cells: Sequence[str]) -> set[bool | None]:
    """For each form of date that fits: whether they run backwards, or None for no order."""
    if any(len(cell) > 40 or re.fullmatch(r"\d{4}\.\d+|\d*[.,]?\d*", cell) for cell in cells):
        return set()
    dates = [_TIME.sub("", cell).lower() for cell in cells]
    words = [re.findall(r"\d+|[a-z]{3}", re.sub(r"([a-z]{3})[a-z]+", r"\1", d)) for d in dates]
    times = [_seconds(cell) for cell in cells]
    orders: set[bool | None] = set()
    for form in _DATES:
        with suppress(ValueError):
            days = [datetime.strptime(" ".join(date), form) for date in words]
            steps = [a > b for a, b in pairwise(zip(days, times, strict=True)) if a != b]
            backwards = 2 * sum(steps) > len(steps)
            # Dates without a year, and times without a date, may wrap round.
            ordered = "y" not in form.lower() or days == sorted(days, reverse=backwards)
            if steps:
                orders.add(backwards if ordered else None)
    return orders


def _seconds(cell: str) -> float:
    if not (time := _TIME.search(cell)):
        return 0.0
    hour = int(time[1]) % 12 + 12 * (time[4].lower() == "pm") if time[4] else int(time[1])
    return 3600 * hour + 60 * int(time[2]) + float(time[3] or 0)
