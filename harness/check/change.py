"""Did it change? One fit against another of the same case."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

from harness.check.measures import (
    CODES,
    MEASURES,
    SETTINGS_TOLERANCE,
    Measure,
    measures_of,
    settings_of,
)
from harness.values.checks import BASELINE
from harness.values.fault import Aspect, Difference, Kind
from harness.values.finding import Band, Baseline
from harness.values.fit import FIELDS, OBSERVED, SANITIZER, Fit
from harness.values.model import Model
from harness.values.outcome import Gap
from harness.values.text import first_other_line, is_same_answer, unified_diff

SAME_OPTIMUM = 1e-6  # in logL
USUAL_ROUNDING = Band("the usual tolerances for another platform")
_UNCERTAINTY = {"std_errors", "covariance", "se_method"}
_NO_VALUE = "no value"
_STOP = {"termcode", "announced", "iterations"}
_OUR_NAMES = {"gnorm": "gradient_norm", "sgrad": "scaled_gradient", "cov_matrix": "covariance"}


class Mismatch(NamedTuple):
    """A difference before its kind is known."""

    quantity: str
    expected: float | str | None
    observed: float | str | None
    allowed: float = 0.0
    diff: tuple[str, ...] = ()


class Change(NamedTuple):
    """A fit against its baseline."""

    differences: tuple[Difference, ...] = ()
    equal: bool = False  # to the tight tolerances
    band: Band | None = None  # the band that was allowed, on another platform
    rounding_sized: bool = False  # no larger than what rounding does to this case
    gap: Gap | None = None  # a control that it needs, and lacks

    @property
    def banded(self) -> bool:
        """Whether it agrees only within its band."""
        return self.band is not None and not self.differences


def against_baseline(model: Model, baseline: Baseline, fit: Fit, platform: str) -> Change:
    if not (tight := differences(model, baseline.fit, fit)):
        return Change(equal=True)
    band = baseline.band or USUAL_ROUNDING
    beyond = differences(model, baseline.fit, fit, band)
    # Rounding changes a printed text only by way of the fit's numbers.
    rounding_sized = not beyond and any(found.aspect == "fit" for found in tight)
    if platform == baseline.platform:
        return Change(tight, rounding_sized=rounding_sized)
    return Change(beyond, band=band, rounding_sized=rounding_sized)


def differences(
    model: Model, expected: Fit, observed: Fit, band: Band | None = None
) -> tuple[Difference, ...]:
    """How two fits differ: one entry for each quantity, at the element that differs most."""
    fields, renamed = _other_fields(expected, observed)
    if expected.status == observed.status and is_same_answer(expected.ending, observed.ending):
        values = _other_values(model, expected, observed, band, renamed)
    elif fields and observed.status == "unsupported":
        values = []  # the missing field says it all
    else:
        status = Mismatch("status", expected.in_words(), observed.in_words())
        aspect: Aspect = "memory" if SANITIZER in observed.outputs else "fit"
        kind = classify(expected, observed, [status])
        if observed.status in ("observed", "raised"):  # its own check says how grave that is
            aspect, kind = "script", "other_output"
        values = [_difference(kind, status, aspect, observed.ending)]
    return (*values, *fields, *_other_settings(expected, observed))


def _difference(kind: Kind, found: Mismatch, aspect: Aspect = "fit", mark: str = "") -> Difference:
    return Difference("baseline", kind, *found[:4], aspect, mark, BASELINE, found.diff)


def _other_values(
    model: Model, expected: Fit, observed: Fit, band: Band | None, renamed: set[str]
) -> list[Difference]:
    by_aspect: dict[Aspect, list[Mismatch]] = defaultdict(list)
    for mismatch in _mismatches(model, expected, observed, band):
        aspect, _, name = mismatch.quantity.partition("[")[0].rpartition(".")
        if name not in renamed:
            by_aspect[cast(Aspect, aspect.partition(".")[0] or "fit")].append(mismatch)
    leaks = (expected.leaked_blocks, observed.leaked_blocks)
    if None not in leaks and leaks[0] != leaks[1]:
        by_aspect["memory"].append(Mismatch("leaked_blocks", *leaks))
    found = []
    for aspect, group in by_aspect.items():
        kind = classify(expected, observed, group) if aspect == "fit" else "other_output"
        found += [_difference(kind, mismatch, aspect) for mismatch in group]
    return found


def _other_settings(expected: Fit, observed: Fit) -> Iterator[Difference]:
    if not (expected.defaults and observed.defaults):  # a crash reports none
        return
    before, now = settings_of(expected), settings_of(observed)
    for name in before | now:
        values = (before.get(name, 0.0), now.get(name, 0.0))
        if not math.isclose(*values, rel_tol=SETTINGS_TOLERANCE):
            yield _difference("settings", Mismatch(name, *values))


def classify(earlier: Fit, fit: Fit, mismatches: Sequence[Mismatch]) -> Kind:
    """What kind of difference these mismatches with an earlier fit amount to."""
    names = {mismatch.quantity.partition("[")[0].removeprefix("fit.") for mismatch in mismatches}
    if fit.status == "invalid" and fit.termcode == 1 != earlier.termcode:
        return "false_convergence"
    if "status" in names or fit.status not in ("ok", "nothing_free", "invalid"):
        return "fault"
    moved = "loglik" in names and earlier.loglik is not None and fit.loglik is not None
    if moved and abs(rise := (fit.loglik or 0) - (earlier.loglik or 0)) > SAME_OPTIMUM:
        return "higher_optimum" if rise > 0 else "lower_optimum"
    if names & _STOP:
        return "other_stop"
    if fit.status == "invalid":  # its numbers are no likelihood and no estimates
        return "other_output"
    # What one of the two does not give at all says nothing of its values.
    names -= {
        m.quantity.removeprefix("fit.") for m in mismatches if _NO_VALUE in (m.expected, m.observed)
    } - _UNCERTAINTY
    return "uncertainty" if names and names <= _UNCERTAINTY else "other_estimates"


def _other_fields(expected: Fit, observed: Fit) -> tuple[list[Difference], set[str]]:
    """One difference for all the fields that came or went, and their names."""
    texts = [str(fit.outputs.get(FIELDS, "")) for fit in (expected, observed)]
    if texts[0] == texts[1] or not all(texts):
        return [], set()
    before, now = (set(text.split()) for text in texts)
    gone, new = (", ".join(sorted(names)) for names in (before - now, now - before))
    mark = "; ".join(filter(None, (gone and f"gone: {gone}", new and f"new: {new}")))
    fields = _difference("interface", Mismatch("fields", gone or None, new or None), mark=mark)
    return [fields], (moved := before ^ now) | {_OUR_NAMES.get(name, name) for name in moved}


def _mismatches(
    model: Model, expected: Fit, observed: Fit, band: Band | None
) -> Iterator[Mismatch]:
    for name in CODES:
        wanted, found = getattr(expected, name), getattr(observed, name)
        if wanted != found and not (band and found in band.choices.get(name, ())):
            yield Mismatch(name, wanted, found)
    # Baselines of the first release have no outputs.
    outputs = expected.outputs and expected.outputs != observed.outputs
    for measure in measures_of(expected, observed) if outputs else MEASURES:
        distances = measure.distances(expected, observed)
        if (worst := max(distances)) > (tolerance := measure.tolerance(band)):
            yield _worst(model, measure, expected, observed, distances.index(worst), tolerance)


def _worst(
    model: Model, measure: Measure, expected: Fit, observed: Fit, index: int, tolerance: float
) -> Mismatch:
    wanted, found = measure.values(expected), measure.values(observed)
    if measure.name.startswith(OBSERVED) and (other := _other_entry(measure.name, wanted, found)):
        return other
    if len(wanted) != len(found):
        return Mismatch(measure.name, _counted(wanted), _counted(found))
    names = model.parameter_names()
    if measure.name in ("estimates", "std_errors"):
        place = f"[{names[index]}]"
    elif measure.name == "covariance":
        place = f"[{names[index // len(names)]}, {names[index % len(names)]}]"
    else:
        place = f"[{index + 1}]" if len(wanted) > 1 else ""
    allowed = tolerance * measure.scales(expected, wanted)[index]
    return Mismatch(measure.name + place, wanted[index], found[index], allowed)


def _counted(values: Sequence[object]) -> str:
    return {0: _NO_VALUE, 1: "one value"}.get(len(values), f"{len(values)} values")


def _other_entry(name: str, wanted: Sequence[Any], found: Sequence[Any]) -> Mismatch | None:
    """An entry of a script case that came or went, or whose text differs."""
    if not (wanted and found):
        return Mismatch(name, "a value" if wanted else _NO_VALUE, "a value" if found else _NO_VALUE)
    if not all(isinstance(value, str) for value in (*wanted, *found)):
        return None
    before, now = "\n".join(wanted), "\n".join(found)
    if before == now or "\n" not in before + now:
        return None
    number, expected, observed = first_other_line(before, now)
    return Mismatch(f"{name}[line {number}]", expected, observed, diff=unified_diff(before, now))
