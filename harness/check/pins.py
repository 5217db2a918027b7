"""Pin a difference to its values, and tell whether a fit is still that difference."""

import math
from collections.abc import Sequence

from harness.check.measures import CODES, LOGLIK, MEASURES, SETTINGS_TOLERANCE, settings_of
from harness.check.reference import LOGLIK_TOLERANCE
from harness.values.finding import Band, Case, Difference, Pin, gravest
from harness.values.fit import Fit

_INPUT_DIGITS = 12


def make_pin(
    case: Case, build: str, fit: Fit, differences: Sequence[Difference], band: Band | None
) -> Pin:
    against = differences[0].against
    width = LOGLIK.tolerance(band) * max(LOGLIK.scales(fit, LOGLIK.values(fit)), default=0)
    # Against the baseline, nothing else holds the other quantities in place.
    whole = against == "baseline"
    seen = band.choices.get("termcode", ()) if band else ()
    return Pin(
        case=case.name,
        build=build,
        against=against,
        kind=gravest([difference.kind for difference in differences]),
        status=fit.status,
        termcode=fit.termcode,
        loglik=fit.loglik,
        band=_rounded(width if whole or not width else max(width, LOGLIK_TOLERANCE)),
        other_termcodes=tuple(code for code in seen if code and code != fit.termcode),
        input=case.model.digest()[:_INPUT_DIGITS] if case.model else "",
        values=_fingerprints(fit, band) if whole else {},
    )


def matches(pin: Pin, case: Case, fit: Fit) -> bool:
    if fit.status != pin.status or fit.termcode not in (pin.termcode, *pin.other_termcodes):
        return False
    if fit.loglik is not None and (
        pin.loglik is None or not abs(fit.loglik - pin.loglik) <= pin.band
    ):
        return False
    if pin.input and not (case.model and case.model.digest().startswith(pin.input)):
        return False
    if not pin.values:
        return True
    now = _fingerprints(fit, None)
    return now.keys() == pin.values.keys() and all(
        abs(now[name][0] - value) <= slack for name, (value, slack) in pin.values.items()
    )


def _fingerprints(fit: Fit, band: Band | None) -> dict[str, tuple[float, float]]:
    """One number and its slack for each quantity. Records store them: never change the sum."""
    prints = {
        name: (float(value), 0.0)
        for name in CODES
        if name != "termcode" and (value := getattr(fit, name)) is not None
    }
    for measure in MEASURES:
        if measure is not LOGLIK and (values := measure.values(fit)):
            spread = math.hypot(*measure.scales(fit, values))
            prints[measure.name] = _weighted_sum(values), _rounded(measure.tolerance(band) * spread)
    if settings := sorted(settings_of(fit).items()):
        logarithms = [math.log(abs(value) or 1e-300) + (value < 0) for _, value in settings]
        prints["settings"] = _weighted_sum(logarithms), 100 * SETTINGS_TOLERANCE
    return prints


def _weighted_sum(values: Sequence[float]) -> float:
    """The weights are irregular, so that changes do not cancel; the first is 1."""
    return sum(
        (1 - index * 0.6180339887498949 % 1 / 2) * value for index, value in enumerate(values)
    )


def _rounded(slack: float) -> float:
    return float(f"{slack:.2g}")
