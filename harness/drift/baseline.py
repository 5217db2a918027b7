"""The first values of a series, from which a chart takes its mean and its noise."""

import math
import statistics
from collections.abc import Iterator, Sequence

AMPLE_BASELINE = 20
# In median deviations. For normal noise that is 6.7 standard deviations, which chance never gives.
_OUTLYING = 10
_FEWEST = 8  # values: among fewer, chance makes one stand out too often


def outliers(values: Sequence[float]) -> list[int]:
    """The positions of values so wild that they would inflate the noise, and hide any shift."""
    if len(values) < _FEWEST:
        return []
    centre = statistics.median(values)
    deviations = [abs(value - centre) for value in values]
    # Rounded data often equal their median, and the wildest value may not be its own yardstick.
    others = sorted(deviation for deviation in deviations if deviation)[:-1]
    limit = _OUTLYING * statistics.median(others) if others else 0.0
    return [place for place, deviation in enumerate(deviations) if deviation > limit]


def without(values: Sequence[float], places: Sequence[int]) -> list[float]:
    left_out = set(places)
    return [value for place, value in enumerate(values) if place not in left_out]


def baseline_warnings(name: str, baseline: Sequence[float]) -> Iterator[str]:
    """A short or autocorrelated baseline makes false alarms commoner than designed."""
    count = len(baseline)
    if count < AMPLE_BASELINE:
        yield f"{name}: the baseline is short ({count} observations; {AMPLE_BASELINE} are advised)"
    earlier, later = baseline[:-1], baseline[1:]
    both_vary = len(set(earlier)) > 1 and len(set(later)) > 1
    if count > 3 and both_vary:
        correlation = statistics.correlation(later, earlier)
        if correlation > 2 / math.sqrt(count):
            yield f"{name}: the baseline is autocorrelated ({correlation:.2f} at lag 1)"
