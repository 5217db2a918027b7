"""The first release's pins, which say less than today's."""

import math
from collections.abc import Sequence

from harness.check.change import differences
from harness.check.measures import CODES, LOGLIK, MEASURES, settings_of
from harness.values.fault import Fault
from harness.values.finding import EVERY, Pin
from harness.values.fit import Fit
from harness.values.model import Model

_FIRST_CHECKS = ("fit.loglik", "fit.sigma2", "fit.std_errors")
_LATER_CHECKS = ("fit.criteria", "fit.covariance", "fit.residuals")


def also_covers(pin: Pin, fault: Fault) -> bool:
    """Whether an old pin covers a fault that it does not name, as such pins once did."""
    if pin.values:
        return fault.check in _LATER_CHECKS
    return pin.mark == EVERY and pin.status == "ok" and fault.check in _FIRST_CHECKS


def matches_sums(pin: Pin, model: Model, baseline: Fit, fit: Fit) -> bool:
    """It has a sum for each quantity, in which a change could hide.

    So a quantity whose sum is the baseline's own is held to the baseline, value by value.
    """
    now, before = _sums(fit), _sums(baseline)
    if now.keys() != pin.values.keys():
        return False
    moved = {difference.name for difference in differences(model, baseline, fit)}
    for name, (value, slack) in pin.values.items():
        untouched = math.isclose(before.get(name, math.nan), value, rel_tol=1e-9)
        if abs(now[name] - value) > slack or (untouched and name in moved):
            return False
    return True


def _sums(fit: Fit) -> dict[str, float]:
    vectors: dict[str, Sequence[float]] = {
        name: [value] for name in CODES[1:] if (value := getattr(fit, name)) is not None
    }
    vectors |= {measure.name: measure.values(fit) for measure in MEASURES if measure is not LOGLIK}
    settings = (value for _, value in sorted(settings_of(fit).items()))
    vectors["settings"] = [math.log(abs(value) or 1e-300) + (value < 0) for value in settings]
    # The weights, from 1 down to a half, are those that the first release stored.
    return {
        name: sum((1 - i * 0.6180339887498949 % 1 / 2) * value for i, value in enumerate(values))
        for name, values in vectors.items()
        if values
    }
