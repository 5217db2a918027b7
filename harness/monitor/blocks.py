"""The block rule: from summaries of consecutive blocks of losses to an outcome."""

import math
from collections import deque
from typing import Literal, NamedTuple

Outcome = Literal["plateau", "worse"]

CLEAR = 4.0  # standard errors that leave no doubt
_FALLING, _RISING = 2.0, -0.8  # a trend between these, in standard errors, counts as none
_RESOLUTION = 0.02  # of the progress so far, which a block must resolve
_LONG_BLOCK = 1000  # is trusted whatever it resolves
_WINDOW = 900  # level steps that confirm the end of a steady fall
_LONG_WINDOW = 5000  # level steps, or half of the run if more, that any other plateau needs
_LONG_FALLING, _LONG_RISING = 1.0, -2.0  # the bounds of no trend in those
_LATE_SHARE = 0.05  # of a steady fall, that lies in the last two thirds of the run
_PLAIN = 16.0  # standard errors of a window's trend, at which a fall cannot be missed
_NEGLIGIBLE, _ROUNDING = 1e-10, 1e-13  # of the progress, and of the loss
_STEADY = 50.0  # the most that the noise's variance may vary in a window
_MOST_CORRELATION = 0.95
_KEPT = 32  # blocks: always more than the long window, and than 11/12 of the run


class Block(NamedTuple):
    """A summary of consecutive losses."""

    length: int
    mean: float
    variance: float  # of the mean


class _Trend(NamedTuple):
    z: float  # the fall, in standard errors
    error: float  # of the fall per step


def block_length(earlier: int) -> int:
    return max(50, earlier // 10)


def summarised(length: int, mean: float, scatter: float, roughness: float) -> Block:
    """From the sums of squares about the block's own line: of losses, and of their differences."""
    if scatter <= 0:
        return Block(length, mean, 0.0)
    # Durbin and Watson's ratio gives the autocorrelation, which makes a mean less certain.
    correlation = min(max(1 - roughness / (2 * scatter), 0.0), _MOST_CORRELATION)
    inflation = (1 + correlation) / (1 - correlation)
    lost = min(2 * inflation, length / 2)  # what fitting the line takes from the scatter
    return Block(length, mean, scatter / (length - lost) * inflation / length)


class BlockRule:
    """A CUSUM of blocks that fail to improve proposes a stop; the recent trend must confirm it."""

    def __init__(self, h: float) -> None:
        self.statistic = 0.0
        self._h = h
        self._recent: deque[Block] = deque(maxlen=_KEPT)
        self._best = Block(0, math.inf, 0.0)
        self._steps = self._settled_steps = 0
        self._start = math.inf

    def add(self, block: Block) -> Outcome | None:
        if len(self._recent) < 2:  # the lower of two, since one wild loss can lift either
            self._start = min(self._start, block.mean)
        progress = max(self._start - block.mean, 0.0)
        # Without noise, what double precision can hardly hold stands in for it.
        rounding = max(_ROUNDING * abs(block.mean), 1e-150)
        block = Block(block.length, block.mean, max(block.variance, rounding * rounding))
        previous = self._recent[-1] if self._recent else None
        self._recent.append(block)
        self._steps += block.length
        if not previous:
            self._best = block
            return None
        # Under skewed noise the lowest block is also the quietest, so it takes its neighbour's.
        cautious = block._replace(variance=max(block.variance, previous.variance))
        self._best = min(self._best, cautious, key=_upper_bound)
        # Where the noise dies away with the fall, no fall is ever lost in it.
        dying = block.variance < previous.variance / 2
        fall = previous.mean - block.mean
        settled = abs(fall) <= max(rounding, _NEGLIGIBLE * progress if dying else 0.0)
        self._settled_steps = self._settled_steps + block.length if settled else 0
        error = math.sqrt(block.variance + previous.variance)
        z = 0.0 if settled else fall / error
        resolved = error <= _RESOLUTION * progress or block.length >= _LONG_BLOCK
        if resolved or settled or self._is_worse(block):
            self.statistic = max(0.0, self.statistic + 1 - min(max(z, 0.0), CLEAR))
        else:
            self.statistic = 0.0
        return self._confirmed() if self.statistic > self._h else None

    def _confirmed(self) -> Outcome | None:
        recent = self._window(_WINDOW)
        if not recent:
            return None
        if all(map(self._is_worse, recent)):
            return "worse" if _trend(recent).z < _FALLING else None
        if self._is_worse(recent[-1]):
            return None
        if self._settled_steps >= _WINDOW:
            return "plateau"
        if not _is_level(recent, _RISING, _FALLING):
            return None
        # No trend may only mean too much noise, so a short window is seldom enough.
        half = self._window(max(_LONG_WINDOW, self._steps // 2))
        ended = self._fell_steadily(_trend(recent).error)
        return "plateau" if ended or _is_level(half, _LONG_RISING, _LONG_FALLING) else None

    def _fell_steadily(self, error: float) -> bool:
        """Whether the fall kept its pace until lately: a pace that this error would not hide."""
        late_steps = self._steps * 2 // 3
        late, whole = self._descent(late_steps), self._descent(self._steps * 11 // 12)
        return late >= max(_LATE_SHARE * whole, _PLAIN * error * late_steps)

    def _descent(self, steps: int) -> float:
        window = self._window(steps) or list(self._recent)
        return min(window[0].mean, window[1].mean) - window[-1].mean

    def _is_worse(self, block: Block) -> bool:
        return block.mean - self._best.mean > CLEAR * math.sqrt(
            block.variance + self._best.variance
        )

    def _window(self, steps: int) -> list[Block]:
        """The last blocks, three or more, that cover so many steps; none if there are too few."""
        window: list[Block] = []
        for block in reversed(self._recent):
            window.append(block)
            steps -= block.length
            if steps <= 0 and len(window) >= 3:
                return window[::-1]
        return []


def _upper_bound(block: Block) -> float:
    return block.mean + 2 * math.sqrt(block.variance)


def _is_level(window: list[Block], rising: float, falling: float) -> bool:
    if not (window and rising < _trend(window).z < falling):
        return False
    # One wild block would hide any trend.
    noises = [block.variance * block.length for block in window]
    return max(noises) <= _STEADY * min(noises)


def _trend(window: list[Block]) -> _Trend:
    """The least-squares line through the blocks."""
    position = -sum(block.length for block in window) / 2
    fall = variance = spread = 0.0
    for block in window:
        middle = position + block.length / 2
        weight = block.length * middle
        fall += weight * (window[0].mean - block.mean)
        variance += weight * weight * block.variance
        spread += weight * middle
        position += block.length
    return _Trend(fall / math.sqrt(variance), math.sqrt(variance) / spread)
