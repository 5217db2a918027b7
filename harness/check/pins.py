"""Pin a fault to its values, and tell whether a fit is still that fault."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict

from harness.check.change import USUAL_ROUNDING, differences
from harness.check.measures import CODES, LOGLIK, MEASURES, settings_of
from harness.check.reference import LOGLIK_TOLERANCE
from harness.values.fault import Against, Fault
from harness.values.finding import Band, Baseline, Case, Pin
from harness.values.fit import Fit

_DIGEST_DIGITS = 12
# The values that the first release's oracle checked.
_FIRST_OBJECTIONS = ("loglik", "sigma2", "std_errors")


class Observation(NamedTuple):
    """A fit, and where it was made."""

    case: Case
    build: str
    engine_sha256: str
    fit: Fit
    baseline: Baseline | None  # None unless it is of the same input


def make_pin(seen: Observation, against: Against, fault: Fault) -> Pin:
    fit, baseline = seen.fit, seen.baseline
    band = baseline.band if baseline else None
    width = LOGLIK.tolerance(band) * max(LOGLIK.scales(fit, LOGLIK.values(fit)), default=0)
    termcodes = band.choices.get("termcode", ()) if band else ()
    # Against the baseline, nothing else holds the other quantities in place.
    changed = _changed(baseline.fit, fit) if baseline and against == "baseline" else None
    return Pin(
        case=seen.case.name,
        build=seen.build,
        against=against,
        aspect=fault.aspect,
        kind=fault.kind,
        mark=fault.mark,
        status=fit.status,
        termcode=fit.termcode,
        loglik=fit.loglik,
        band=float(f"{width and max(width, LOGLIK_TOLERANCE):.2g}"),
        other_termcodes=tuple(code for code in termcodes if code and code != fit.termcode),
        input=seen.case.request().model.digest()[:_DIGEST_DIGITS],
        engine="" if changed is None else seen.engine_sha256[:_DIGEST_DIGITS],
        changed=changed,
    )


def describes(pin: Pin, fault: Fault, seen: Observation) -> bool:
    """Whether a pin is of this objection of the oracle. Old pins have a kind and no mark."""
    if pin.mark or pin.aspect != fault.aspect:
        return (pin.aspect, pin.kind, pin.mark) == fault
    earlier = seen.baseline.review.objections if seen.baseline else ()
    return pin.kind in (None, fault.kind) or any(d.fault == fault for d in earlier)


def predates(pin: Pin, fault: Fault) -> bool:
    """Whether an old pin accepted a whole fit before the oracle could raise this against it."""
    return (
        bool(pin.values)
        and fault.aspect == "fit"
        and fault.kind in ("wrong_value", "uncertainty")
        and fault.mark not in _FIRST_OBJECTIONS
    )


def matches(pin: Pin, seen: Observation) -> bool:
    fit, model = seen.fit, seen.case.request().model
    if fit.status != pin.status or fit.termcode not in (pin.termcode, *pin.other_termcodes):
        return False
    if fit.loglik is not None and (
        pin.loglik is None or not abs(fit.loglik - pin.loglik) <= pin.band
    ):
        return False
    if pin.input and not model.digest().startswith(pin.input):
        return False
    if pin.changed is None and not pin.values:
        return True
    if not seen.baseline:
        return False
    if pin.changed is None:
        return _matches_sums(pin, seen, seen.baseline.fit)
    # Only the very source that was pinned may round otherwise, as it will on another platform.
    same_source = pin.engine and seen.engine_sha256.startswith(pin.engine)
    band: Band | None = (seen.baseline.band or USUAL_ROUNDING) if same_source else None
    pinned = _restored(seen.baseline.fit, pin.changed)
    return pinned is not None and not differences(model, pinned, fit, band)


def _flat(fit: Fit) -> dict[str, Any]:
    values = asdict(fit)
    outputs: dict[str, Any] = values.pop("outputs")
    return values | outputs


def _changed(before: Fit, fit: Fit) -> dict[str, Any]:
    old, new = _flat(before), _flat(fit.stored())
    changed = {name: new.get(name) for name in old | new if old.get(name) != new.get(name)}
    return msgspec.json.decode(msgspec.json.encode(changed), type=dict[str, Any])


def _restored(before: Fit, changed: dict[str, Any]) -> Fit | None:
    values = {name: value for name, value in (_flat(before) | changed).items() if value is not None}
    outputs = {name: value for name, value in values.items() if "." in name}
    try:
        return msgspec.convert(values | {"outputs": outputs}, Fit)
    except msgspec.ValidationError:
        return None


def _matches_sums(pin: Pin, seen: Observation, baseline: Fit) -> bool:
    """An old pin has a sum for each quantity, in which a change could hide.

    So a quantity whose sum is the baseline's own is held to the baseline, value by value.
    """
    now, before = _sums(seen.fit), _sums(baseline)
    if now.keys() != pin.values.keys():
        return False
    moved = differences(seen.case.request().model, baseline, seen.fit)
    names = {difference.quantity.partition("[")[0] for difference in moved}
    for name, (value, slack) in pin.values.items():
        untouched = math.isclose(before.get(name, math.nan), value, rel_tol=1e-9)
        if abs(now[name] - value) > slack or (untouched and name in names):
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
