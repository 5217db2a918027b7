"""May this engine ship? The whole bank, strictly, on binaries that were compiled twice."""

import datetime
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.bank.workspace import AUDIT_BUILDS, OTHER_PLATFORMS, SECOND_ENGINE
from harness.check.moves import Move, move_between
from harness.commands.audit.distribution import wheel_faults
from harness.commands.audit.other_wheels import with_replies, with_short_runs
from harness.commands.audit.sdist import build_sdist
from harness.commands.audit.since_base import since_base
from harness.commands.audit.waivers import Waiver, with_all_tested
from harness.commands.audit.wheels_run import with_wheels_counted
from harness.subjects.program import Program
from harness.suite.agreement import unexplained_disagreements
from harness.suite.selection import possible_builds, without_baselines
from harness.suite.session import Recipe, Session, held_to
from harness.suite.stored import has_baselines
from harness.suite.suite import Suite
from harness.suite.two_engines import Comparison
from harness.toolchain.published import is_pure, newest_python
from harness.toolchain.source import Source
from harness.values.build import Provenance
from harness.values.outcome import Gap
from harness.values.run import Run


class Audit(NamedTuple):
    """A run with what an audit adds to it."""

    suite: Suite
    run: Run
    second_binaries: dict[str, str]  # by build, the hash of the second compile
    started: str
    finished: str
    waiver: Waiver
    waived: list[str]
    against: str | None = None
    comparison: Comparison | None = None  # with the base

    @property
    def recipes(self) -> list[Recipe]:
        """Those of its suite, and then the single wheels."""
        wheels = (self.suite.session.build(made.build) for made in self.other_wheels)
        return [*self.suite.recipes.values(), *wheels]

    @property
    def other_wheels(self) -> list[Provenance]:
        return [made for made in self.run.builds if made.build not in self.suite.recipes]

    @property
    def moves(self) -> list[Move]:
        changes = self.comparison.changes if self.comparison else []
        moves = (move_between(c.case.name, c.build, c.old.fit, c.new.fit) for c in changes)
        return [move for move in moves if move]


def came_with(source: Source, made: Provenance) -> bool:
    """Whether a subject is a wheel that someone else built."""
    return bool(source.wheel) or source.published.get(made.artifact) == made.binary_sha256


def audit_suite(
    session: Session,
    programs: Sequence[Program],
    names: Sequence[str],
    if_possible: Sequence[str] = (),
) -> Suite:
    """The suite of an audit. It needs the builds in `names`, and takes `if_possible` if it can."""
    builds, gaps = possible_builds(session, names, "blocking")
    others, not_run = possible_builds(session, if_possible)
    gaps += not_run
    recipes: list[Recipe] = [*builds, *others, *programs]
    session.factory.progress.announce(f"making {', '.join(r.name for r in recipes)} from clean")
    bare = [p for p in programs if not has_baselines(session.workspace, p.name)]
    if bare:
        gaps.append(
            without_baselines(session, bare, "Compared only with the reference runs and the oracle")
        )
    return Suite(session, recipes, gaps=gaps, optional=[program.name for program in bare])


def audit(session: Session, programs: Sequence[Program], waiver: Waiver) -> Audit:
    started = _now()
    label = session.base.label if session.against else None  # a bad name fails before the long work
    _ = session.replied  # and so do stale replies
    second_engine = [SECOND_ENGINE] if has_baselines(session.workspace, SECOND_ENGINE) else []
    suite = audit_suite(session, programs, [*AUDIT_BUILDS, *second_engine], OTHER_PLATFORMS)
    run = suite.run(strict=True, thorough=True, fresh=True)
    run, waived = with_all_tested(suite, run, waiver)
    recipes = (suite.recipes[m.build] for m in run.builds if not came_with(session.source, m))
    again = session.subjects([recipe for recipe in recipes if not held_to(recipe)], fresh=True)
    second = {subject.name: subject.provenance.binary_sha256 for subject in again}
    first = {made.build: made.binary_sha256 for made in run.builds}
    since, sdist = since_base(suite, run), build_sdist(session)
    run = replace(
        run,
        slowdowns=since.slowdowns,
        irreproducible=tuple(build for build in second if second[build] != first[build]),
        faulty_wheels=(*sdist.faults, *wheel_faults(session.source)),
        gaps=(
            *run.gaps,
            *since.gaps,
            *sdist.gaps,
            *unexplained_disagreements(run, suite.known),
            *_pure_wheel(session, bool(second_engine)),
        ),
    )
    run = with_short_runs(suite, with_replies(session, run))
    run, not_run = with_wheels_counted(session, run, waiver)
    done = Audit(
        suite, run, second, started, _now(), waiver, waived + not_run, label, since.comparison
    )
    # Only names: the evidence must hold no path of this machine.
    rerun = session.rerun(done.recipes, lambda path: Path(path).resolve().name)
    return done._replace(run=replace(run, rerun=rerun))


def _pure_wheel(session: Session, is_tested: bool) -> list[Gap]:
    wheels = session.wheels()
    if not (any(map(is_pure, wheels)) and (newest := newest_python(wheels))):
        return []
    what = f"After Python {newest}, pip installs the pure-Python wheel, without the C engine"
    if is_tested:
        return [Gap(what, "the build `python` tests its engine", weight="stated")]
    remedy = "To test it: fue-harness accept --build python --reason TEXT"
    return [Gap(what, "its engine was not tested", remedy, "stated")]


def _now() -> str:
    return datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
