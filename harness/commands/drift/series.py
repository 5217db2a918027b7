"""Watch a user's own series."""

import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from harness import storage
from harness.bank.cases import printable
from harness.commands.drift.row_order import is_newest_first
from harness.commands.drift.watches import Drift, baseline_warnings, watch_series
from harness.errors import UsageError
from harness.formats.columns import read_series
from harness.monitor import design_chart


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
    values, other_cells = read_series(content, name, column)
    warnings = []
    if is_newest_first(other_cells, name):
        values.reverse()
        warnings.append(f"{name}: the dates run newest first, so the last row is observation 1")
    try:
        if baseline:
            if baseline >= len(values):
                cause = f"--baseline {baseline} leaves none of the {len(values)} values to watch"
                raise UsageError(cause)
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
