"""Results that were within the oracle's tolerances before, and are now much more accurate.

Mending a small error fails no check before and passes no new one after, so only the size of the
error shows that the change is for the better.
"""

import math

from harness.check.evidence import Evidence
from harness.values.finding import Baseline, Review
from harness.values.fit import Fit

_FUF = "forecast.fuf"  # starts the name of all that forecast_fuf gives
_FUF_DISTANCE = "forecast.fuf_distance"
_FACTOR = 50  # by which the error of logL must shrink; other rounding seldom gains so much


def gain_in_accuracy(evidence: Evidence) -> str:
    """How a changed result is more accurate than its baseline, if it is."""
    baseline = evidence.baseline
    if not (baseline and evidence.comparison.differences):
        return ""
    if _loglik_is_nearer(evidence, baseline):
        return "logL is now nearer to the oracle's"
    if _forecasts_are_nearer(evidence, baseline):
        return "forecast_fuf is now nearer to forecast"
    if _written_seeds_are_nearer(evidence, baseline):
        return "the .pre has more digits of the estimates"
    return ""


def _loglik_is_nearer(evidence: Evidence, baseline: Baseline) -> bool:
    before, now = _error(baseline.fit, baseline.review), _error(evidence.fit, evidence.review)
    if before is None or now is None or "fit.loglik" not in evidence.review.passed:
        return False
    return before > _FACTOR * now


def _error(fit: Fit, review: Review) -> float | None:
    """The distance of logL from the oracle's, and at least one unit in the last place."""
    if fit.loglik is None or review.loglik is None:
        return None
    return max(abs(fit.loglik - review.loglik), math.ulp(fit.loglik))


def _forecasts_are_nearer(evidence: Evidence, baseline: Baseline) -> bool:
    """Whether `forecast_fuf` came nearer to `forecast`, while nothing else moved."""
    moved = {difference.name: difference for difference in evidence.comparison.differences}
    if _FUF_DISTANCE not in moved or not all(name.startswith(_FUF) for name in moved):
        return False
    before, now = (fit.outputs.get(_FUF_DISTANCE) for fit in (baseline.fit, evidence.fit))
    if not (isinstance(before, tuple) and isinstance(now, tuple) and len(before) == len(now)):
        return False
    allowed = moved[_FUF_DISTANCE].allowed
    return all(float(new) <= float(old) + allowed for old, new in zip(before, now, strict=True))


def _written_seeds_are_nearer(evidence: Evidence, baseline: Baseline) -> bool:
    """Whether the .pre came nearer to the estimates, while nothing else moved."""
    if any(found.aspect != "rewrite" for found in evidence.comparison.differences):
        return False
    before, now = _errors_of_seeds(baseline.fit), _errors_of_seeds(evidence.fit)
    if len(before) != len(now) or before == now:
        return False
    return all(new <= old for old, new in zip(before, now, strict=True))


def _errors_of_seeds(fit: Fit) -> list[float]:
    seeds = fit.outputs.get("rewrite.seeds", ())
    if not isinstance(seeds, tuple) or len(seeds) != len(fit.estimates):
        return []
    return [abs(float(seed) - value) for seed, value in zip(seeds, fit.estimates, strict=True)]
