"""Page's two-sided tabular CUSUM."""

import math
import sys
from typing import Literal


class CusumChart:
    """Alarms when either sum exceeds h, and stays alarmed until it is reset.

    `mean` is the fixed baseline; the allowance `k` and the threshold `h` are in its units.
    """

    alarm_at: int | None  # counted from 1, like `shift_start`
    shift_start: int | None
    direction: Literal["up", "down"] | None

    def __init__(self, mean: float, k: float, h: float) -> None:
        if not (0 <= k < math.inf and 0 < h < math.inf):
            raise ValueError(f"k must be 0 or more and h above 0, both finite; not {k} and {h}")
        self.k, self.h = k, h
        self.reset(mean)

    def reset(self, mean: float) -> None:
        """Start again from a new baseline."""
        if not math.isfinite(mean):
            raise ValueError(f"the mean must be finite, not {mean}")
        self.mean, self.count = mean, 0
        self._upper, self._lower = _Sum(), _Sum()
        self.alarm_at = self.shift_start = self.direction = None

    @property
    def upper(self) -> float:
        return self._upper.value

    @property
    def lower(self) -> float:
        return self._lower.value

    def update(self, value: float) -> bool:
        """Take one observation. Returns whether the chart is alarmed."""
        value = float(value)
        if not math.isfinite(value):
            raise ValueError(f"an observation must be finite, not {value}")
        self.count += 1
        size = max(abs(value), abs(self.mean), self.k)
        self._upper.add(value - self.mean - self.k, size)
        self._lower.add(self.mean - value - self.k, size)
        for side in (self._upper, self._lower):
            if self.alarm_at is None and side.value > self.h + side.rounding:
                self.alarm_at, self.shift_start = self.count, self.count - side.length + 1
                self.direction = "up" if side is self._upper else "down"
        return self.alarm_at is not None


class _Sum:
    """A sum that restarts at zero. It bounds its rounding, so that 0.1 + 0.2 equals 0.3."""

    value = rounding = 0.0
    length = 0

    def add(self, step: float, size: float) -> None:
        self.value += step
        self.rounding += 2 * sys.float_info.epsilon * max(size, self.value)
        self.length += 1
        if self.value <= self.rounding < math.inf:
            self.value, self.rounding, self.length = 0.0, 0.0, 0
        elif self.value == math.inf:
            self.rounding = 0.0
