"""Set two engines side by side on the same cases, with no baseline."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.bugs.explaining import Cause, Engine, Explainer
from harness.bugs.store import Store
from harness.check.better_or_worse import is_exact
from harness.check.diff import diff
from harness.oracle.all_checks import ask_oracle
from harness.parallel import in_parallel
from harness.subjects.hangs import MOST_IN_A_ROW, was_not_run
from harness.subjects.program import Program, ReadyMade
from harness.subjects.subject import Subject
from harness.suite.printed_results import comparable
from harness.suite.session import Session
from harness.toolchain.source import Source
from harness.values.change import Change, CpuTime, Side
from harness.values.checks import EXACT, JARQUE_BERA
from harness.values.fault import Difference
from harness.values.finding import Case
from harness.values.fit import Fit
from harness.values.outcome import Gap


class SideBySide(NamedTuple):
    """Two engines on one build."""

    build: str
    compared: int
    changes: list[Change]
    cpu: CpuTime
    gaps: list[Gap]


class Comparison(NamedTuple):
    """Two engines on all the builds, with the causes of their differences."""

    old: str
    new: str
    compared: int
    changes: list[Change]
    causes: dict[Cause, list[Change]]
    cpu: list[CpuTime]

    @property
    def title(self) -> str:
        return f"{self.old} → {self.new}"

    @property
    def tally(self) -> str:
        return f"{len(self.changes)} of {self.compared} result(s) differ"


def explained(
    session: Session, old: Source | Program, new: Source | Program, sides: Sequence[SideBySide]
) -> Comparison:
    first, second = _engine(session, old), _engine(session, new)
    explainer = Explainer(first, second, Store(session.workspace).records())
    changes = [change for side in sides for change in side.changes]
    compared = sum(side.compared for side in sides)
    is_timed = isinstance(old, Source) and isinstance(new, Source)
    cpu = [side.cpu for side in sides if is_timed]
    causes = explainer.by_cause(changes)
    return Comparison(first.label, second.label, compared, changes, causes, cpu)


def _engine(session: Session, given: Source | Program) -> Engine:
    if isinstance(given, Program):
        return Engine(given.name, None, is_release=False)
    releases = session.workspace.releases().releases
    return Engine(given.label, given.version(), given.label in releases)


def side_by_side(
    old: Subject, new: Subject, cases: Sequence[Case], new_fits: Sequence[Fit] | None = None
) -> SideBySide:
    """`new_fits` are the new engine's results, where it has given them already."""
    requests = [case.request() for case in cases]
    if new_fits is None:
        old_fits, new_fits = in_parallel(lambda subject: subject.fit(requests), [old, new])
    else:
        old_fits = old.impatient(new_fits).fit(requests)
    build = old.name if old.name == new.name else f"{old.name} and {new.name}"
    changes, compared, old_seconds, new_seconds = [], 0, 0.0, 0.0
    for case, before, now in zip(cases, old_fits, new_fits, strict=True):
        if was_not_run(before) or was_not_run(now):
            continue
        compared += 1
        if before.status == now.status:  # otherwise the two did different work
            old_seconds += before.cpu_seconds
            new_seconds += now.cpu_seconds
        differences = _differences(case, (old, before), (new, now))
        if differences:
            changes.append(Change(case, build, _side(case, before), _side(case, now), differences))
    gaps = []
    left = len(cases) - compared
    if left:
        reason = f"{MOST_IN_A_ROW} fits in a row exceeded the time limit"
        gaps.append(Gap(f"{left} case(s) were not compared on {build}", reason))
    cpu = CpuTime(f"{compared} case(s) on {build}", old_seconds, new_seconds)
    return SideBySide(build, compared, changes, cpu, gaps)


def _differences(
    case: Case, old: tuple[Subject, Fit], new: tuple[Subject, Fit]
) -> tuple[Difference, ...]:
    """A ready-made program is compared only in what it prints."""
    model = case.request().model
    if isinstance(old[0], ReadyMade):
        return diff(*comparable(model, old[1], new[1]))
    if isinstance(new[0], ReadyMade):
        now, before = comparable(model, new[1], old[1])
        return diff(before, now)
    return diff(old[1], new[1])


def _side(case: Case, fit: Fit) -> Side:
    review = ask_oracle(case.request(), fit)
    checks = review.checks()
    # Only a logL that is right by the engine's own formula shows what its shortcuts cost.
    if checks.get("fit.loglik") != "failed" and (exact := is_exact(fit, review)) is not None:
        checks[EXACT] = "passed" if exact else "failed"
    if checks.get("report.figures") == "passed" and fit.calls:
        checks[JARQUE_BERA] = "passed"  # it is one of the package's figures
    return Side(fit, checks, review.objections)
