"""Pin a fault to its values, and tell whether a result still has it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, cast

import msgspec
from msgspec.structs import asdict, replace

from harness.check import old_pins
from harness.check.change import USUAL_ROUNDING, differences
from harness.check.evidence import Evidence
from harness.check.measures import LOGLIK
from harness.check.reference import LOGLIK_TOLERANCE
from harness.values.checks import BASELINE, CheckStatus
from harness.values.fault import Against, Difference, Fault, gravest
from harness.values.finding import Baseline, Finding, Known, Pin
from harness.values.fit import Fit

_DIGEST_DIGITS = 12


def make_pin(seen: Evidence, found: Sequence[Difference]) -> Pin:
    fit, baseline, lead = seen.fit, seen.baseline, gravest(found)
    band = baseline.band if baseline else None
    width = LOGLIK.tolerance(band) * max(LOGLIK.scales(fit, LOGLIK.values(fit)), default=0)
    termcodes = band.choices.get("termcode", ()) if band else ()
    # Against the baseline, nothing else holds the other quantities in place.
    changed = _changed(baseline.fit, fit) if baseline and lead.check == BASELINE else None
    return Pin(
        case=seen.case.name,
        build=seen.build,
        against=cast(Against, lead.against),
        **lead.fault._asdict(),
        status=fit.status,
        termcode=fit.termcode,
        loglik=fit.loglik,
        band=float(f"{width and max(width, LOGLIK_TOLERANCE):.2g}"),
        other_termcodes=tuple(code for code in termcodes if code and code != fit.termcode),
        input=seen.case.request().model.digest()[:_DIGEST_DIGITS],
        engine="" if changed is None else seen.engine_sha256[:_DIGEST_DIGITS],
        changed=changed,
    )


def of_this_input(seen: Evidence, entries: Sequence[Known]) -> list[Known]:
    """The pins that were made for this model, and not for an earlier one with the same name."""
    digest = seen.case.request().model.digest() if entries else ""
    return [entry for entry in entries if digest.startswith(entry.pin.input)]


def covers(pin: Pin, fault: Fault) -> bool:
    return pin.is_of(fault) or old_pins.also_covers(pin, fault)


def matches(pin: Pin, seen: Evidence) -> bool:
    """Whether the result has the pin's values."""
    fit, model, baseline = seen.fit, seen.case.request().model, seen.baseline
    if fit.status != pin.status or fit.termcode not in (pin.termcode, *pin.other_termcodes):
        return False
    if fit.loglik is not None and (pin.loglik is None or abs(fit.loglik - pin.loglik) > pin.band):
        return False
    if pin.changed is None and not pin.values:
        return True
    if not baseline:
        return False
    if pin.changed is None:
        return old_pins.matches_sums(pin, model, baseline.fit, fit)
    # Only the very source that was pinned may round otherwise, as it will on another platform.
    same_source = pin.engine and seen.engine_sha256.startswith(pin.engine)
    band = (baseline.band or USUAL_ROUNDING) if same_source else None
    pinned = _restored(baseline.fit, pin.changed)
    return pinned is not None and not differences(model, pinned, fit, band)


def is_baseline(pin: Pin, seen: Evidence) -> bool:
    """Whether `accept` has made the pinned result the baseline. Its fault is then still there."""
    if pin.check != BASELINE or not seen.baseline:
        return False
    return matches(pin, replace(seen, fit=seen.baseline.fit, engine_sha256=""))


def gone(
    seen: Evidence,
    entries: Sequence[Known],
    faults: Collection[Fault],
    checks: Mapping[str, CheckStatus],
) -> list[Known]:
    """The pins whose check ran and passed. A crash or a skipped check ends no fault."""
    absent = [e for e in entries if not any(covers(e.pin, fault) for fault in faults)]
    passed = [e for e in absent if checks.get(e.pin.check) == "passed"]
    passed = [e for e in passed if not is_baseline(e.pin, seen)]
    # A result that is back at its baseline has lost all that its record saw in it.
    undone = {e.bug for e in passed if e.pin.check == BASELINE}
    answered = seen.fit.status not in ("crash", "timeout", "unsupported")

    def has_gone(entry: Known) -> bool:
        if entry.bug in undone:
            return answered or entry in passed
        # Within a rounding band, a fault may come and go with the platform.
        return entry in passed and not seen.change.banded

    return list(filter(has_gone, absent))


def is_gone_everywhere(pin: Pin, findings: Sequence[Finding], others: Iterable[Baseline]) -> bool:
    """Whether no case has a general pin's fault. `others` are the baselines that were not run."""
    for finding in findings:
        had_it = finding.baseline and finding.baseline.review.shows(pin.fault)
        if finding.checks.get(pin.check) == "failed":
            return False
        if had_it and finding.fit and not finding.passed(pin.check):
            return False
    reviews = (baseline.review for baseline in others)
    unsure = any(review.shows(pin.fault) or not review.version for review in reviews)
    return not unsure and any(finding.passed(pin.check) for finding in findings)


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
