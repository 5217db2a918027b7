"""Watch a user's own series."""

import statistics
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness import storage
from harness.bank.cases import printable
from harness.drift.baseline import baseline_warnings, outliers, without
from harness.drift.row_order import is_newest_first
from harness.drift.watches import Drift, watch_series
from harness.errors import UsageError
from harness.formats.columns import read_series
from harness.monitor import design_chart

_NAMED = 10  # outliers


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
    _require_complete(design)
    name = "stdin" if file == "-" else printable(file)
    values, other_cells = read_series(_content(file, name), name, column)
    warnings = []
    if is_newest_first(other_cells, name):
        values.reverse()
        warnings.append(f"{name}: the dates run newest first, so the last row is observation 1")
    if design.baseline and design.baseline >= len(values):
        cause = f"--baseline {design.baseline} leaves none of the {len(values)} values to watch"
        raise UsageError(cause)

    baseline = values[: design.baseline or 0]
    wild = outliers(baseline)
    trusted = without(baseline, wild)
    try:
        mean = statistics.fmean(trusted) if design.mean is None else design.mean
        k, h = _allowance_and_threshold(design, trusted)
        if trusted:
            warnings += baseline_warnings(name, trusted)
    except (ValueError, OverflowError) as error:
        raise UsageError(str(error)) from error

    charted = list(values)
    for place in wild:
        charted[place] = mean  # the user vouches for the baseline, so it raises no alarm
    if wild:
        listed = ", ".join(f"{place + 1} ({values[place]:g})" for place in wild[:_NAMED])
        warnings.append(f"{name}: {len(wild)} outlier(s) are left out of the baseline: {listed}")
    watch = watch_series(name, "value", charted, mean, k, h)
    return Drift([replace(watch, values=values)], warnings)


def _require_complete(design: Design) -> None:
    if (design.mean is None) == (design.baseline is None):
        raise UsageError("a series needs either --mean or --baseline")
    if design.shift is None:
        is_complete = design.k is not None and design.h is not None
    else:
        knows_noise = design.sigma is not None or design.baseline is not None
        is_complete = knows_noise and design.k is None and design.h is None
    if not is_complete:
        raise UsageError("a series needs either --k and --h, or --shift with --sigma or --baseline")


def _content(file: str, name: str) -> bytes:
    if file != "-":
        return storage.read_bytes(Path(file))
    if sys.stdin.isatty():
        raise UsageError("name a FILE, or pipe the numbers in")
    return storage.read_stream(sys.stdin.buffer, name)


def _allowance_and_threshold(design: Design, trusted: Sequence[float]) -> tuple[float, float]:
    if design.shift is None:
        assert design.k is not None and design.h is not None
        return design.k, design.h
    sigma = design.sigma
    if sigma is None:
        sigma = statistics.stdev(trusted)
        if not sigma:
            cause = f"the baseline does not vary: {len(trusted)} of its values are {trusted[0]:g}"
            raise UsageError(cause, "Give the noise with --sigma, or give --k and --h.")
    return design_chart(design.false_alarm_rate, design.shift, sigma)
