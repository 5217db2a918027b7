"""Run a few cases on each wheel that differs from one of the audit's builds only in its Python."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from harness.bank.workspace import SECOND_ENGINE
from harness.commands.audit.other_wheels import BUILD_OF_PLATFORM, OtherWheel, c_engine, judged
from harness.commands.audit.wheel_tags import promises
from harness.errors import EvidenceError
from harness.parallel import in_parallel
from harness.subjects.package import Package
from harness.suite.suite import Suite
from harness.toolchain.published import is_pure
from harness.values.build import Build
from harness.values.finding import Case
from harness.values.outcome import Gap
from harness.values.run import Run

CASES = 8
_WHEELS_AT_ONCE = 4


def short_runs(suite: Suite, run: Run) -> tuple[list[OtherWheel], list[Gap]]:
    """A wheel whose Python cannot be set up stays among those that were not run."""
    ran = {made.artifact for made in run.builds}
    left = [wheel for wheel in sorted(suite.session.source.published) if wheel not in ran]

    def attempt(wheel: str) -> OtherWheel | None:
        try:
            return _short_run(suite, wheel)
        except EvidenceError as error:
            suite.session.factory.progress.announce(f"{wheel} could not run here: {error.cause}")
            return None

    wheels = [wheel for wheel in in_parallel(attempt, left, _WHEELS_AT_ONCE) if wheel]
    what = f"At most {CASES} cases were run on {len(wheels)} wheel(s)"
    names = ", ".join(wheel.name for wheel in wheels)
    return wheels, [Gap(what, names, weight="stated")] if wheels else []


def _short_run(suite: Suite, wheel: str) -> OtherWheel | None:
    if not (build := _build_for(suite, wheel)):
        return None
    session, source = suite.session, suite.session.source
    alone = session.with_engine(replace(source, published={wheel: source.published[wheel]}))
    package = alone.subject(build)
    assert isinstance(package, Package)
    if package.provenance.artifact != wheel:
        raise EvidenceError("it does not fit this system")
    if is_pure(wheel):
        package = dataclasses.replace(package, c_engine=c_engine(session))
    # A script may need more libraries, which would be downloaded for each Python.
    models = [case for case in suite.cases if case.model and not case.script]
    taken = [case for case in models if build.takes(case.name)]
    cases = _spread([case for case in taken if package.supports(case.request())])
    own = Suite(session, [build], [case.name for case in cases])
    return judged(own, package, cases) if cases else None


def _build_for(suite: Suite, wheel: str) -> Build | None:
    promise = promises(wheel)[0]
    platform = (promise.system, promise.cpu)
    name = SECOND_ENGINE if is_pure(wheel) else BUILD_OF_PLATFORM.get(platform)
    nearest = next((s for s in suite.subjects if s.name == name), None)
    if not isinstance(nearest, Package):
        return None
    if is_pure(wheel):
        return replace(nearest.build, name="pure", baselines=SECOND_ENGINE)
    if not promise.python.startswith("cp3"):
        return None
    return replace(nearest.build, python=f"3.{promise.python.removeprefix('cp3')}")


def _spread(cases: Sequence[Case]) -> Sequence[Case]:
    """Evenly over the bank, so that they come from many of its folders."""
    return cases[:: max(1, len(cases) // CASES)][:CASES]
