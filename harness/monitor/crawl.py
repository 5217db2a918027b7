"""Where a noiseless trace began to crawl."""

from collections.abc import Iterable
from itertools import pairwise


def crawl_start(
    trace: Iterable[float], tolerance: float = 1e-6, kappa: float = 1.0, h: float = 40.0
) -> int | None:
    """The iteration, from 0, after which the objective fell by too little for too long.

    A long plateau that ends in an escape looks the same, so this is advice, never a verdict.
    """
    statistic, start = 0.0, 0
    for iteration, (before, now) in enumerate(pairwise(trace), 1):
        z = (before - now) / (tolerance * max(1.0, abs(now)))
        statistic = max(0.0, statistic + kappa - min(max(z, 0.0), 4.0))
        if not statistic:
            start = iteration
        if statistic > h:
            return start
    return None
