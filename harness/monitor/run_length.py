"""Average run lengths of the two-sided chart, for independent normal noise."""

import math

import numpy as np

MAX_H = 200.0


def average_run_length(k: float, h: float, shift: float = 0.0) -> float:
    """Observations until an alarm, on average. All three are in standard deviations."""
    if not (0 <= k < math.inf and 0 < h <= MAX_H and math.isfinite(shift)):
        raise ValueError(f"k must be 0 or more, h in (0, {MAX_H:g}], and the shift finite")
    rate = _alarm_rate(shift - k, h) + _alarm_rate(-shift - k, h)
    return 1 / rate if rate > 0 else math.inf


def design_chart(false_alarm_rate: float, shift: float, sigma: float = 1.0) -> tuple[float, float]:
    """The k and h that find `shift` soonest at this rate of false alarms per observation.

    The shift, k and h are in the units of `sigma`, the noise's standard deviation.
    """
    if not (0 < false_alarm_rate < 1 and 0 < abs(shift) < math.inf and 0 < sigma < math.inf):
        raise ValueError("the rate must be in (0, 1), sigma above 0, and the shift not 0")
    k = abs(shift) / sigma / 2

    def too_often(h: float) -> bool:
        return average_run_length(k, h) * false_alarm_rate < 1

    low, high = 1e-6, 1.0
    if not too_often(low):
        raise ValueError("so large a shift needs no CUSUM at this rate: ask for a smaller one")
    while too_often(high):
        if high == MAX_H:
            raise ValueError(f"so small a shift needs an h above {MAX_H:g} standard deviations")
        low, high = high, min(2 * high, MAX_H)
    while high - low > 1e-7 * high:
        middle = (low + high) / 2
        low, high = (middle, high) if too_often(middle) else (low, middle)
    return k * sigma, high * sigma


def _alarm_rate(drift: float, h: float) -> float:
    """One side, as Page's repeated sequential test: P(it ends above h) / its expected length.

    Unlike the equation for the run length itself, this stays well conditioned for rare alarms.
    """
    nodes, weights = np.polynomial.legendre.leggauss(20 + int(2 * h))
    nodes, weights = h / 2 * (nodes + 1), h / 2 * weights
    starts = np.append(nodes, 0.0)
    density = np.exp(-0.5 * (nodes - starts[:, None] - drift) ** 2) / math.sqrt(2 * math.pi)
    moves = density * weights
    escapes = [math.erfc((h - start - drift) / math.sqrt(2)) / 2 for start in starts]
    gains = np.column_stack([escapes, np.ones(len(starts))])
    inside = np.linalg.solve(np.eye(len(nodes)) - moves[:-1], gains[:-1])
    probability, length = gains[-1] + moves[-1] @ inside
    return float(probability / length)
