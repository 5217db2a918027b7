"""The block rule: from summaries of consecutive blocks of losses to an outcome."""

import math
from collections import deque
from typing import Literal, NamedTuple

Outcome = Literal["plateau", "worse"]

CLEAR = 4.0  # standard errors that leave no doubt
_FALLING, _RISING = 2.0, -0.8  # a trend between these, in standard errors, counts as none
_RESOLUTION = 0.02  # of the progress so far, which a block must resolve
_LONG_BLOCK = 1000  # is trusted whatever it resolves
_EARLY = 1000  # progress in these first steps may be a transient
_SUSTAINED = 20.0  # the sum of later blocks' clipped z that shows real progress
_WINDOW, _LONG_WINDOW = 900, 2500  # level steps that are needed with and without that
_STEADY = 50.0  # the most that the noise's variance may vary in a window
_MOST_CORRELATION = 0.95
_KEPT = 32  # blocks: always more than the long window


class Block(NamedTuple):
    length: int
    mean: float
    variance: float  # of the mean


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
        self._steps = 0
        self._first_mean = self._evidence = 0.0

    def add(self, block: Block) -> Outcome | None:
        if not self._recent:
            self._first_mean = block.mean
        progress = max(self._first_mean - block.mean, 0.0)
        # Without noise, what double precision can hardly hold stands in for it.
        floor = max(1e-10 * progress, 1e-13 * abs(block.mean), 1e-150)
        noiseless = block.variance <= floor * floor
        block = Block(block.length, block.mean, max(block.variance, floor * floor))
        previous = self._recent[-1] if self._recent else None
        self._recent.append(block)
        self._steps += block.length
        self._best = min(self._best, block, key=_upper_bound)
        if not previous:
            return None
        error = math.sqrt(block.variance + previous.variance)
        z = (previous.mean - block.mean) / error
        if self._steps > _EARLY:
            self._evidence = max(0.0, self._evidence + min(max(z, -CLEAR), CLEAR))
        resolved = error <= _RESOLUTION * progress or block.length >= _LONG_BLOCK
        if resolved or noiseless or self._is_worse(block):
            self.statistic = max(0.0, self.statistic + 1 - min(max(z, 0.0), CLEAR))
        else:
            self.statistic = 0.0
        return self._confirmed() if self.statistic > self._h else None

    def _confirmed(self) -> Outcome | None:
        recent = self._window(_WINDOW)
        if recent and all(map(self._is_worse, recent)):
            return "worse" if _fall(recent) < _FALLING else None
        window = recent if self._evidence >= _SUSTAINED else self._window(_LONG_WINDOW)
        if not (window and _RISING < _fall(window) < _FALLING) or self._is_worse(window[-1]):
            return None
        # One wild block would hide any trend.
        noises = [block.variance * block.length for block in window]
        return "plateau" if max(noises) <= _STEADY * min(noises) else None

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


def _fall(window: list[Block]) -> float:
    """The least-squares trend through the blocks, in standard errors, positive downwards."""
    position = -sum(block.length for block in window) / 2
    fall = variance = 0.0
    for block in window:
        weight = block.length * (position + block.length / 2)
        fall += weight * (window[0].mean - block.mean)
        variance += weight * weight * block.variance
        position += block.length
    return fall / math.sqrt(variance)
