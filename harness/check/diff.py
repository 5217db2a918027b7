"""Did it change? The one comparison of two results, which covers every quantity of both."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, cast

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
from harness.values.finding import Band
from harness.values.fit import FIELDS, SANITIZER, Fit
from harness.values.text import first_other_line, is_same_answer, unified_diff

# `tight` is for two results from one platform, and a band for two platforms.
Tolerance = Literal["exact", "tight"] | Band

SAME_OPTIMUM = 1e-6  # in logL
REAL_GAIN = 0.01  # in logL: less is within what a stopping test leaves behind
USUAL_ROUNDING = Band("the usual tolerances for another platform")
_UNCERTAINTY = {"std_errors", "covariance", "se_method"}
_STOP = {"termcode", "announced", "iterations"}
_OF_A_SCRIPT = ("observed", "raised")
_OUR_NAMES = {"gnorm": "gradient_norm", "sgrad": "scaled_gradient", "cov_matrix": "covariance"}


class Mismatch(NamedTuple):
    """A difference before its kind is known. None stands for a quantity that a result lacks."""

    quantity: str
    expected: float | str | None
    observed: float | str | None
    allowed: float = 0.0
    diff: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.quantity.partition("[")[0]


def diff(old: Fit, new: Fit, tolerance: Tolerance = "tight") -> tuple[Difference, ...]:
    """One entry for each quantity that differs, at the element that differs most."""
    fields, renamed = _other_fields(old, new)
    if old.status == new.status and is_same_answer(old.ending, new.ending):
        values = _other_values(old, new, tolerance, renamed)
    elif fields and new.status == "unsupported":
        values = []  # the missing field says it all
    elif new.status in _OF_A_SCRIPT:  # its own check says how grave that is
        status = Mismatch("status", old.in_words(), new.in_words())
        returned = [d for d in _other_values(old, new, tolerance, renamed) if d.aspect == "script"]
        values = [_difference("other_output", status, "script"), *returned]
    else:
        status = Mismatch("status", old.in_words(), new.in_words())
        aspect: Aspect = "memory" if SANITIZER in new.outputs else "fit"
        values = [_difference(classify(old, new, [status]), status, aspect, new.ending)]
    return (*values, *fields, *_other_settings(old, new))


def same_optimum(one: Fit, other: Fit) -> bool:
    if one.loglik is None or other.loglik is None:
        return one.status == other.status
    return abs(one.loglik - other.loglik) <= SAME_OPTIMUM


def same_outcome(one: Fit, other: Fit) -> bool:
    return same_optimum(one, other) and one.termcode == other.termcode


def classify(old: Fit, new: Fit, mismatches: Sequence[Mismatch]) -> Kind:
    """What kind of difference these mismatches of the fit amount to."""
    names = {mismatch.name.removeprefix("fit.") for mismatch in mismatches}
    if new.status == "invalid" and new.termcode == 1 and old.termcode != 1:
        return "false_convergence"
    if "status" in names or new.status not in ("ok", "nothing_free", "invalid"):
        return "fault"
    if "loglik" in names and old.loglik is not None and new.loglik is not None:
        rise = new.loglik - old.loglik
        if abs(rise) > SAME_OPTIMUM:
            return "higher_optimum" if rise > 0 else "lower_optimum"
    if names & _STOP:
        return "other_stop"
    if new.status == "invalid":  # its numbers are no likelihood and no estimates
        return "other_output"
    # A warning, or a quantity that only one of the two gives, says nothing of the fit's values.
    for mismatch in mismatches:
        is_text = mismatch.name.endswith(("warnings", ".stdout"))
        is_no_value = is_text or None in (mismatch.expected, mismatch.observed)
        if is_no_value and mismatch.name not in _UNCERTAINTY:
            names.discard(mismatch.name.removeprefix("fit."))
    if not names:
        return "other_output"
    return "uncertainty" if names <= _UNCERTAINTY else "other_estimates"


def _difference(kind: Kind, found: Mismatch, aspect: Aspect = "fit", mark: str = "") -> Difference:
    return Difference("baseline", kind, *found[:4], aspect, mark, BASELINE, found.diff)


def _other_values(old: Fit, new: Fit, tolerance: Tolerance, renamed: set[str]) -> list[Difference]:
    by_aspect: dict[Aspect, list[Mismatch]] = defaultdict(list)
    for mismatch in _mismatches(old, new, tolerance):
        aspect, dot, name = mismatch.name.partition(".")
        if not dot:
            aspect, name = "fit", mismatch.name
        if not (aspect == "fit" and name in renamed):
            by_aspect[cast(Aspect, aspect)].append(mismatch)
    leaked = (old.leaked_blocks, new.leaked_blocks)
    if None not in leaked and leaked[0] != leaked[1]:
        by_aspect["memory"].insert(0, Mismatch("leaked_blocks", *leaked))
    found = []
    for group_aspect, group in by_aspect.items():
        kind = classify(old, new, group) if group_aspect == "fit" else "other_output"
        found += [_difference(kind, mismatch, group_aspect) for mismatch in group]
    return found


def _other_settings(old: Fit, new: Fit) -> Iterator[Difference]:
    if not (old.defaults and new.defaults):  # a crash reports none
        return
    before, now = settings_of(old), settings_of(new)
    for name in before | now:
        values = (before.get(name, 0.0), now.get(name, 0.0))
        if not math.isclose(*values, rel_tol=SETTINGS_TOLERANCE):
            yield _difference("settings", Mismatch(name, *values))


def _other_fields(old: Fit, new: Fit) -> tuple[list[Difference], set[str]]:
    """One difference for all the fields of the core's result that came or went, and their names."""
    before, now = (set(str(fit.outputs.get(FIELDS, "")).split()) for fit in (old, new))
    if before == now or not (before and now):
        return [], set()
    gone, added = ", ".join(sorted(before - now)), ", ".join(sorted(now - before))
    mark = "; ".join(filter(None, (gone and f"gone: {gone}", added and f"new: {added}")))
    fields = _difference("interface", Mismatch("fields", gone or None, added or None), mark=mark)
    moved = before ^ now
    return [fields], moved | {_OUR_NAMES.get(name, name) for name in moved}


def _mismatches(old: Fit, new: Fit, tolerance: Tolerance) -> Iterator[Mismatch]:
    band = tolerance if isinstance(tolerance, Band) else None
    for name in CODES:
        before, now = getattr(old, name), getattr(new, name)
        if before != now and not (band and now in band.choices.get(name, ())):
            yield Mismatch(name, before, now)
    for measure in MEASURES if old.outputs == new.outputs else measures_of(old, new):
        distances = measure.distances(old, new, band)
        limit = 0.0 if tolerance == "exact" else measure.tolerance(band)
        worst = max(distances)
        if worst > limit:
            yield _worst(measure, old, new, distances.index(worst), limit, band)


def _worst(
    measure: Measure, old: Fit, new: Fit, index: int, limit: float, band: Band | None
) -> Mismatch:
    before, now = measure.values(old), measure.values(new)
    lines = _other_lines(measure.name, before, now)
    if lines:
        return lines
    if len(before) != len(now):
        return Mismatch(measure.name, _summary(before), _summary(now))
    allowed = limit * measure.scales_of(old, band)[index]
    place = _place(measure.name, new.parameters, index, len(now))
    return Mismatch(measure.name + place, before[index], now[index], allowed)


def _place(name: str, parameters: Sequence[str], index: int, count: int) -> str:
    """An element, by its parameter's name or else by its position from 1."""
    if name in ("estimates", "std_errors") and index < len(parameters):
        return f"[{parameters[index]}]"
    if name == "covariance" and count == len(parameters) ** 2:
        row, column = divmod(index, len(parameters))
        return f"[{parameters[row]}, {parameters[column]}]"
    return f"[{index + 1}]" if count > 1 else ""


def _summary(values: Sequence[Any]) -> float | str | None:
    if len(values) > 1:
        return f"{len(values)} values"
    return next(iter(values), None)


def _other_lines(name: str, before: Sequence[Any], now: Sequence[Any]) -> Mismatch | None:
    """Where both are text, and one has several lines."""
    if not all(isinstance(value, str) for value in (*before, *now)):
        return None
    old_text, new_text = "\n".join(before), "\n".join(now)
    if old_text == new_text or "\n" not in old_text + new_text:
        return None
    number, old_line, new_line = first_other_line(old_text, new_text)
    lines = unified_diff(old_text, new_text)
    return Mismatch(f"{name}[line {number}]", old_line, new_line, diff=lines)
