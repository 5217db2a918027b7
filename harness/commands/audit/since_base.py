"""What a release changes for its users: the results and the CPU time, against the base."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from harness.errors import EvidenceError
from harness.subjects.subject import Subject
from harness.suite.other_engine import other_subject
from harness.suite.suite import Suite
from harness.suite.two_engines import Comparison, SideBySide, explained, side_by_side
from harness.values.build import Build
from harness.values.change import CpuTime
from harness.values.fit import Request
from harness.values.model import Coefficient, Factor, Input, Model
from harness.values.outcome import Gap, Weight
from harness.values.run import Run

MOST_SLOWDOWN = 3
_LEAST_SECONDS = 0.1  # below this, a ratio is mostly noise
_LONG_SERIES_BUILDS = ("sse2", "wheel")
_OBSERVATIONS = 4000


class SinceBase(NamedTuple):
    """The comparison, unless the base could not be run."""

    comparison: Comparison | None
    slowdowns: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()


def since_base(suite: Suite, run: Run) -> SinceBase:
    try:
        return _since_base(suite, run)
    except EvidenceError as error:
        what = "The results and the CPU time were not compared with the base"
        weight: Weight = "blocking" if suite.session.against else "stated"
        return SinceBase(None, gaps=(Gap(what, error.cause, weight=weight),))


def _since_base(suite: Suite, run: Run) -> SinceBase:
    session, base = suite.session, suite.session.base
    sides: list[SideBySide] = []
    long_times, slowdowns = [], []
    for subject in _changed_subjects(suite):
        old = other_subject(session, base, session.workspace.build(subject.name))
        fitted = [finding for finding in run.on(subject.name).findings if finding.fit]
        cases = [finding.case for finding in fitted]
        side = side_by_side(old, subject, cases, [f.fit for f in fitted if f.fit])
        sides.append(side)
        # One measurement may be the machine's fault, so a second must confirm it.
        if _is_far_slower(side.cpu) and _is_far_slower(side_by_side(old, subject, cases).cpu):
            slowdowns.append(side.cpu)
        if subject.name in _LONG_SERIES_BUILDS:
            time = _on_a_long_series(old, subject)
            long_times.append(time)
            if _is_far_slower(time) and _is_far_slower(_on_a_long_series(old, subject)):
                slowdowns.append(time)
    comparison = explained(session, base, session.source, sides)
    comparison = comparison._replace(cpu=[*comparison.cpu, *long_times])
    too_slow = tuple(f"Over {MOST_SLOWDOWN} times as slow as {base.label}. {t}" for t in slowdowns)
    gaps = tuple(replace(gap, weight="stated") for side in sides for gap in side.gaps)
    return SinceBase(comparison, too_slow, gaps)


def _changed_subjects(suite: Suite) -> Iterator[Subject]:
    """The builds with baselines of their own, whose source is not the base's."""
    source, base = suite.session.source, suite.session.base
    for subject in suite.subjects:
        build = suite.recipes[subject.name]
        if not isinstance(build, Build) or build.baselines or not base.can_make(build):
            continue
        if base.digest_for(build) != source.digest_for(build):
            yield subject


def _is_far_slower(time: CpuTime) -> bool:
    return time.old > 0 and time.new > max(MOST_SLOWDOWN * time.old, _LEAST_SECONDS)


def _on_a_long_series(old: Subject, new: Subject) -> CpuTime:
    """The bank's series are too short to show work that grows with the square of the length."""
    request = Request(_long_series())
    seconds = []
    for subject in (old, new):
        (fit,) = subject.fit([request])
        seconds.append(subject.pace.timeout if fit.status == "timeout" else fit.cpu_seconds)
    return CpuTime(f"a series of {_OBSERVATIONS} observations on {new.name}", *seconds)


def _long_series() -> Model:
    """An ARMA(1,1) around a mean, with a step whose effect comes gradually."""
    data, noise, shock, effect = [], 0.0, 0.0, 0.0
    for t in range(_OBSERVATIONS):
        earlier_shock, shock = shock, math.sin(t * t) + math.sin(3 * t * t + t)
        noise = 0.6 * noise + shock + 0.3 * earlier_shock
        jump = 2.0 if t >= _OBSERVATIONS // 2 else 0.0
        effect = 0.7 * effect + jump
        data.append(round(10 + effect + noise, 3))
    step = Input("step", (Coefficient(1.0),), (Coefficient(0.5),), at=_OBSERVATIONS // 2)
    return Model(
        tuple(data),
        inputs=(step,),
        ar=(Factor((Coefficient(0.5),)),),
        ma=(Factor((Coefficient(-0.2),)),),
        mean=Coefficient(10.0),
    )
