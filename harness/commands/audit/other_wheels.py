"""The wheels that no build of an audit runs. Each is judged as the nearest build is."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from harness.commands.audit.wheel_tags import promises
from harness.errors import EvidenceError
from harness.subjects.driver import Driver
from harness.subjects.package import Package
from harness.subjects.subject import Subject
from harness.suite.session import Session
from harness.suite.suite import Suite
from harness.values.build import Provenance
from harness.values.finding import Case, Finding
from harness.values.run import Run

# Where one of our builds runs the same platform, its own baselines and records hold too.
BUILD_OF_PLATFORM = {
    ("manylinux", "x86_64"): "wheel-newest",
    ("manylinux", "aarch64"): "wheel-aarch64",
    ("win", "x86_64"): "wheel-windows",
}


class OtherWheel(NamedTuple):
    """What one wheel gave, under a name of its own such as cp310-win-x86_64."""

    provenance: Provenance
    findings: list[Finding]
    replies_sha256: str = ""  # if the runner ran it

    @property
    def name(self) -> str:
        return self.provenance.build


def judged(suite: Suite, subject: Subject, cases: Sequence[Case]) -> OtherWheel:
    promise = promises(subject.provenance.artifact)[0]
    name = "-".join(filter(None, (promise.python, promise.system, promise.cpu)))
    findings = suite.judge(subject, cases, thorough=True)
    renamed = [replace(finding, build=name) for finding in findings]
    return OtherWheel(replace(subject.provenance, build=name), renamed)


def with_other_wheels(run: Run, wheels: Sequence[OtherWheel]) -> Run:
    options = {w.name: ("--replies", "DIR") if w.replies_sha256 else () for w in wheels}
    findings = [finding for wheel in wheels for finding in wheel.findings]
    return replace(
        run,
        findings=(*run.findings, *findings),
        builds=(*run.builds, *(wheel.provenance for wheel in wheels)),
        rerun=replace(run.rerun, audit_only=run.rerun.audit_only | options),
    )


def c_engine(session: Session) -> Driver:
    """The pure wheel has none of its own, to set its fits beside."""
    package = session.subject("wheel")
    if not isinstance(package, Package):
        raise EvidenceError("the pure wheel is set beside the build `wheel`, which is no package")
    return package.driver
