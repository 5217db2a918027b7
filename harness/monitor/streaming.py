"""Stop a noisy optimisation once its loss no longer falls."""

import math
from collections.abc import Sequence

from harness.monitor.blocks import Block, BlockRule, Outcome, block_length, summarised

DEFAULT_H = 2.0
MOST_SKIPPED = 1000  # non-finite losses in a row


class StreamingConvergenceMonitor:
    """Call `update` with each loss, or pass it to `pymc.fit` as a callback.

    `outcome` is None while the loss may be falling, then "plateau" or "worse". A plateau of the
    loss does not show that every parameter has settled. A higher `h` waits longer.
    """

    outcome: Outcome | None
    stopped_at: int | None  # counted from 1, skipped losses included

    def __init__(self, h: float = DEFAULT_H) -> None:
        if not 0 < h < math.inf:
            raise ValueError(f"h must be above 0 and finite, not {h}")
        self.h = h
        self.reset()

    def reset(self) -> None:
        self.outcome = self.stopped_at = None
        self.count = self.skipped = self._skipped_in_a_row = 0
        self._rule = BlockRule(self.h)
        self._sums = _Sums(block_length(0))

    def update(self, loss: float) -> Outcome | None:
        if self.outcome:
            return self.outcome
        self.count += 1
        loss = float(loss)
        if not math.isfinite(loss):
            self.skipped += 1
            self._skipped_in_a_row += 1
            self.outcome = "worse" if self._skipped_in_a_row >= MOST_SKIPPED else None
        else:
            self._skipped_in_a_row = 0
            block = self._sums.add(loss)
            if block:
                self._sums = _Sums(block_length(self.count - self.skipped))
                if math.isfinite(block.mean + block.variance):  # squares can overflow
                    self.outcome = self._rule.add(block)
        self.stopped_at = self.count if self.outcome else None
        return self.outcome

    def __call__(self, approximation: object, losses: Sequence[float] | None, step: int) -> None:
        """PyMC's callback. Step 1 starts afresh, so one monitor can serve several fits."""
        if losses is None:
            raise ValueError("the monitor needs the loss: call fit with score=True")
        if step == 1:
            self.reset()
        outcome = self.update(losses[-1])
        if outcome:
            words = "reached a plateau" if outcome == "plateau" else "got worse"
            raise StopIteration(f"The loss {words} at step {step}")


class _Sums:
    """The running sums of one block, taken from its first loss so that they do not cancel."""

    def __init__(self, length: int) -> None:
        self._length, self._count = length, 0
        self._origin = self._last = self._total = self._squares = self._moment = self._jumps = 0.0

    def add(self, loss: float) -> Block | None:
        if not self._count:
            self._origin = loss
        value, n = loss - self._origin, self._length
        self._total += value
        self._squares += value * value
        self._moment += value * (self._count - (n - 1) / 2)
        self._jumps += (value - self._last) * (value - self._last)
        self._last = value
        self._count += 1
        if self._count < n:
            return None
        slope = self._moment / (n * (n * n - 1) / 12)
        scatter = self._squares - self._total * self._total / n - slope * self._moment
        roughness = self._jumps - 2 * slope * value + (n - 1) * slope * slope
        return summarised(n, self._origin + self._total / n, scatter, roughness)
