"""A one-sided CUSUM on each step's improvement."""

import math

LEAST_WEIGHT = 1 - 2 ** (-1 / 200)
TO_SIGMA = math.sqrt(math.pi) / 2
CLIP = 4.0


class PerStepRule:
    """Sound only while the noise is at most about twice the improvement per step.

    It also takes a rise for a plateau. StreamingConvergenceMonitor has neither fault.
    """

    def __init__(self, kappa: float = 0.25, h: float = 20.0, warmup: int = 100) -> None:
        if not (0 < kappa < CLIP and 0 < h < math.inf and warmup >= 3):
            raise ValueError("kappa must be in (0, 4), h above 0, and the warm-up at least 3")
        self.kappa, self.h, self.warmup = kappa, h, warmup
        self.count = 0
        self.statistic = 0.0
        self.stopped_at: int | None = None
        self._loss = self._improvement = self._spread = 0.0

    def update(self, loss: float) -> bool:
        """Take one loss, skipping it unless it is finite. Returns whether to stop."""
        if self.stopped_at:
            return True
        loss = float(loss)
        if not math.isfinite(loss):
            return False
        self.count += 1
        improvement = self._loss - loss
        if self.count > self.warmup:
            self.statistic = max(0.0, self.statistic + self.kappa - self._score(improvement))
            if self.statistic > self.h:
                self.stopped_at = self.count
        if self.count > 2:
            weight = max(LEAST_WEIGHT, 1 / (self.count - 2))
            self._spread += weight * (abs(improvement - self._improvement) - self._spread)
        self._loss, self._improvement = loss, improvement
        return self.stopped_at is not None

    def _score(self, improvement: float) -> float:
        """The improvement in standard deviations, clipped. Without noise, any change is large."""
        sigma = TO_SIGMA * self._spread
        if sigma:
            return min(max(improvement / sigma, -CLIP), CLIP)
        return math.copysign(CLIP, improvement) if improvement else 0.0
