"""Set the engine beside another: a baseline's own, the base, a release, or one with no fault."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from harness.check.change import differences
from harness.errors import EvidenceError
from harness.subjects.subject import Subject
from harness.suite.session import Session
from harness.toolchain.source import Source
from harness.values.build import Build
from harness.values.fault import Difference
from harness.values.fit import Fit, Request
from harness.values.model import Model

Measure = Callable[[Model, Fit, Fit], tuple[Difference, ...]]


class Comparison(NamedTuple):
    """What the other engine answers, and how ours differs from that."""

    theirs: Fit
    differences: tuple[Difference, ...]


def other_subject(session: Session, source: Source, build: Build) -> Subject:
    """A package that was built here is set beside one that was built here too."""
    if build.subject == "package" and not source.has_package:
        raise EvidenceError(f"engine {source.label} has csrc/ and no package around it")
    like_ours = source if session.source.published else replace(source, published={})
    return session.with_engine(like_ours).subject(session.settled(build))


def compare_with(
    other: Subject,
    requests: Sequence[Request],
    fits: Sequence[Fit],
    measure: Measure = differences,
) -> list[Comparison]:
    """Both ran on this machine, so the tight tolerances hold."""
    answers = other.impatient(fits).fit(requests)
    return [
        Comparison(theirs, measure(request.model, theirs, ours))
        for request, theirs, ours in zip(requests, answers, fits, strict=True)
    ]
