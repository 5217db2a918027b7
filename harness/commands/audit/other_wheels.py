"""The wheels that no build of an audit runs: the runner's replies, or else a few cases here."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from harness.bank.workspace import SECOND_ENGINE
from harness.errors import EvidenceError
from harness.parallel import in_parallel
from harness.subjects.package import Package
from harness.subjects.subject import Subject
from harness.suite.session import Session
from harness.suite.suite import Suite
from harness.toolchain.published import is_pure
from harness.toolchain.wheel_tags import short_names
from harness.values.build import Build
from harness.values.finding import Case
from harness.values.outcome import Gap
from harness.values.run import Run

CASES = 8
_WHEELS_AT_ONCE = 4


def with_replies(session: Session, run: Run) -> Run:
    if not session.replied:
        return run
    suite = Suite(session, list(map(session.build, session.replied)))
    return _joined(run, suite.run(thorough=True))


def with_short_runs(main: Suite, run: Run) -> Run:
    """A wheel whose Python cannot be set up stays among those that were not run."""
    session = main.session
    builds = _left_to_run(main, run)
    if not builds:
        return run
    suite = Suite(session, builds)

    def attempt(build: Build) -> Run:
        try:
            package = session.subject(build)
            # The wheels run side by side, and under Wine each job would import numpy anew.
            package = dataclasses.replace(package, pace=package.pace._replace(jobs=1))
            findings = suite.judge(package, _few_cases(suite, package), thorough=True)
        except EvidenceError as error:
            session.factory.progress.announce(f"{build.name} could not run here: {error.cause}")
            return Run(findings=())
        return Run(findings=tuple(findings), builds=(package.provenance,))

    runs = [short for short in in_parallel(attempt, builds, _WHEELS_AT_ONCE) if short.findings]
    if not runs:
        return run
    names = ", ".join(short.builds[0].build for short in runs)
    gap = Gap(f"At most {CASES} cases were run on {len(runs)} wheel(s)", names, weight="stated")
    for short in runs:
        run = _joined(run, short)
    return replace(run, gaps=(*run.gaps, gap))


def _left_to_run(main: Suite, run: Run) -> list[Build]:
    """The wheels that were not run, and whose platform or engine one of our builds has run."""
    session, builds = main.session, []
    ran = {made.artifact for made in run.builds}
    working = {subject.name for subject in main.subjects if isinstance(subject, Package)}
    for wheel, name in sorted(short_names(session.source.published).items()):
        nearest = SECOND_ENGINE if is_pure(wheel) else session.twin_of(name)
        if wheel not in ran and nearest in working:
            builds.append(session.build(name))
    return builds


def _few_cases(suite: Suite, package: Subject) -> Sequence[Case]:
    """Spread over the bank. No script, since its libraries would be downloaded for each Python."""
    models = [case for case in suite.cases if case.model and not case.script]
    cases = [case for case in models if suite.applies(package, case)]
    return cases[:: max(1, len(cases) // CASES)][:CASES]


def _joined(run: Run, more: Run) -> Run:
    return replace(
        run,
        findings=run.findings + more.findings,
        builds=run.builds + more.builds,
        gaps=run.gaps + more.gaps,
    )
