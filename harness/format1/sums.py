"""A pin of 0.1.0 has a weighted sum for each quantity of its result, and not the values."""

import math
from collections.abc import Sequence

from harness.check.diff import diff
from harness.check.measures import CODES, LOGLIK, MEASURES, settings_of
from harness.format1.pins import Pin
from harness.values.fit import Fit


def has_sums_of(pin: Pin, baseline: Fit, fit: Fit) -> bool:
    """Whether this is the pinned result.

    A change could hide in a sum. So a quantity whose sum is the baseline's own is held to the
    baseline, value by value.
    """
    if fit.status != pin.status or fit.termcode not in (pin.termcode, *pin.other_termcodes):
        return False
    if fit.loglik is not None and (pin.loglik is None or abs(fit.loglik - pin.loglik) > pin.band):
        return False
    if not pin.values:
        return True
    now, before = _sums(fit), _sums(baseline)
    if now.keys() != pin.values.keys():
        return False
    moved = {difference.name for difference in diff(baseline, fit)}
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
    vectors["settings"] = list(map(_signed_log, settings))
    # The weights, from 1 down to a half, are those that the first release stored.
    return {
        name: sum((1 - i * 0.6180339887498949 % 1 / 2) * value for i, value in enumerate(values))
        for name, values in vectors.items()
        if values
    }


def _signed_log(value: float) -> float:
    """As the first release stored it: the sign adds 1."""
    size = math.log(abs(value) or 1e-300)
    return size + 1 if value < 0 else size
