"""Compare the engine with another: the control, the base, a release, or an unmutated one."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from harness.check.diff import diff
from harness.errors import EvidenceError
from harness.subjects.subject import Subject
from harness.suite.session import Session
from harness.toolchain.source import Source
from harness.values.build import Build
from harness.values.fault import Difference
from harness.values.fit import Fit, Request


class OtherAnswer(NamedTuple):
    """What the other engine answers, and how ours differs from that."""

    theirs: Fit
    differences: tuple[Difference, ...]


def other_subject(session: Session, source: Source, build: Build) -> Subject:
    """The other engine on a build. If our wheel was built here, then so is the other's."""
    if build.subject == "package" and not source.has_package:
        raise EvidenceError(f"engine {source.label} has csrc/ and no package around it")
    like_ours = source if session.source.published else replace(source, published={})
    return session.with_engine(like_ours).subject(session.settled(build))


def compare_with(
    other: Subject, requests: Sequence[Request], fits: Sequence[Fit]
) -> list[OtherAnswer]:
    """Fit the requests on the other engine. Both ran here, so the tight tolerances hold."""
    answers = other.impatient(fits).fit(requests)
    return [OtherAnswer(old, diff(old, new)) for old, new in zip(answers, fits, strict=True)]
