"""Tell a changed engine from a changed platform, by running the baseline's own engine here.

A rounding band is wide enough to hide a small fault. The control is not: on one platform,
an unchanged engine gives the same numbers.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from harness.check.evidence import Comparison, Evidence
from harness.errors import EvidenceError
from harness.suite.other_engine import compare_with, other_subject
from harness.suite.session import Recipe, Session
from harness.toolchain.source import Source
from harness.values.build import Build
from harness.values.outcome import Gap

_REMEDY = "Name the engine that was accepted with --against, or `accept` on this machine."
_NO_CONTROL = "case(s) could not be compared with the engine that made their baselines"


def with_controls(session: Session, recipe: Recipe, results: Sequence[Evidence]) -> list[Evidence]:
    """Compare with the control each result of a new source that passes only within its band."""
    by_engine = defaultdict(list)
    for result in results:
        baseline = result.baseline
        if baseline and result.comparison.banded and not baseline.is_from(result.engine_sha256):
            by_engine[baseline.accepted.engine, baseline.accepted.engine_sha256].append(result)
    compared: dict[str, Comparison] = {}
    for (label, digest), group in by_engine.items():
        comparisons = _against_control(session, recipe, label, digest, group)
        for result, comparison in zip(group, comparisons, strict=True):
            compared[result.case.name] = comparison
    return [replace(r, comparison=compared.get(r.case.name, r.comparison)) for r in results]


def _against_control(
    session: Session, recipe: Recipe, label: str, digest: str, results: Sequence[Evidence]
) -> list[Comparison]:
    try:
        if not isinstance(recipe, Build):
            raise EvidenceError("a ready-made program has no source to build one from")
        source = control_for(session, recipe, label, digest)
        if source.digest_for(recipe) == session.source.digest_for(recipe):
            reason = "this very engine was committed with their baselines"
            gap = Gap("case(s) have no control", reason, weight="stated")
            return [result.comparison._replace(gap=gap) for result in results]
        requests = [result.case.request() for result in results]
        fits = [result.fit for result in results]
        answers = compare_with(other_subject(session, source, recipe), requests, fits)
    except EvidenceError as error:
        gap = Gap(_NO_CONTROL, error.cause, _REMEDY)
        return [result.comparison._replace(gap=gap) for result in results]
    return [
        result.comparison._replace(differences=answer.differences)
        for result, answer in zip(results, answers, strict=True)
    ]


def control_for(session: Session, build: Build, label: str, digest: str) -> Source:
    """The very source that was accepted, or else the commit that stored its baselines.

    People often edit a little more between `accept` and the commit, such as the version number.
    """
    for source in _named_sources(session, label):
        if digest and source.digest_for(build).startswith(digest):
            return source
    stored = _committed_with(session, digest)
    if stored:
        return stored
    if digest and session.base.digest_for(build).startswith(digest):
        return session.base
    raise EvidenceError(f"the engine that was accepted, {label}, cannot be found")


def _committed_with(session: Session, digest: str) -> Source | None:
    """The engine in the first commit whose baselines have this digest."""
    checkout = session.checkout
    if not (checkout and digest):
        return None
    commits = checkout.commits_changing(session.workspace.baselines, digest)
    if not commits or checkout.is_cut_off(commits[-1]):
        return None
    return checkout.source_at(commits[-1])


def _named_sources(session: Session, label: str) -> Iterator[Source]:
    """The release or the commit that a baseline names, and the engine that the user names."""
    if label in session.workspace.releases().releases:
        yield session.with_release(label).source
    if session.checkout and (commit := session.checkout.commit(label)):
        yield session.checkout.source_at(commit)
    if session.against:
        yield session.base
