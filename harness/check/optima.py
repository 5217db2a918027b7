"""When two fits of one model count as the same outcome."""

from harness.check.diff import SAME_OPTIMUM
from harness.values.fit import Fit

REAL_GAIN = 0.01  # in logL: less is within what a stopping test leaves behind


def same_optimum(one: Fit, other: Fit) -> bool:
    if one.loglik is None or other.loglik is None:
        return one.status == other.status
    return abs(one.loglik - other.loglik) <= SAME_OPTIMUM


def same_outcome(one: Fit, other: Fit) -> bool:
    return same_optimum(one, other) and one.termcode == other.termcode
