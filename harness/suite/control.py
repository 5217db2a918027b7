"""Tell a changed engine from a changed platform, by running the baseline's own engine here.

A rounding band is wide enough to hide a small fault. The control is not: on one platform,
an unchanged engine gives the same numbers.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from harness.bank.baselines import baseline_file
from harness.check.change import Change
from harness.check.evidence import Evidence
from harness.errors import EvidenceError
from harness.subjects.subject import Subject
from harness.suite.other_engine import compare_with, other_subject
from harness.suite.session import Recipe, Session, baselines_name
from harness.toolchain.source import Source
from harness.values.build import Build
from harness.values.outcome import Gap

_REMEDY = "Name the engine that was accepted with --against, or accept that engine on this machine."


def with_controls(session: Session, recipe: Recipe, results: Sequence[Evidence]) -> list[Evidence]:
    """Compare with the control each result of a new source that passes only within its band."""
    by_engine = defaultdict(list)
    for place, result in enumerate(results):
        baseline = result.baseline
        same_source = baseline and baseline.engine_sha256 == result.engine_sha256 != ""
        if baseline and result.change.banded and not same_source:
            by_engine[baseline.engine, baseline.engine_sha256].append(place)
    changes: dict[int, Change] = {}
    for (label, digest), places in by_engine.items():
        try:
            control = control_for(session, recipe, label, digest)
            requests = [results[place].case.request() for place in places]
            compared = compare_with(control, requests, [results[place].fit for place in places])
        except EvidenceError as error:
            gap = Gap(
                "case(s) could not be compared with the engine that made their baselines",
                error.cause,
                _REMEDY,
            )
            changes |= {place: results[place].change._replace(gap=gap) for place in places}
            continue
        for place, (_, found) in zip(places, compared, strict=True):
            changes[place] = results[place].change._replace(differences=found)
    return [replace(r, change=changes.get(place, r.change)) for place, r in enumerate(results)]


def control_for(session: Session, recipe: Recipe, label: str, digest: str) -> Subject:
    if not isinstance(recipe, Build):
        raise EvidenceError("a ready-made program has no source to build one from")
    for source in _named_sources(session, recipe, label, digest):
        if source.digest_for(recipe) == digest:
            return other_subject(session, source, recipe)
    raise EvidenceError(f"the engine that was accepted, {label}, cannot be found")


def _named_sources(session: Session, build: Build, label: str, digest: str) -> Iterator[Source]:
    """The release or commit that a baseline names, the commits that stored it, and the base."""
    if label in session.workspace.releases().releases:
        yield session.with_release(label).source
    if checkout := session.checkout:
        file = baseline_file(session.workspace, baselines_name(build))
        storing = checkout.commits_changing(file, digest)
        for commit in filter(None, [checkout.commit(label), *reversed(storing)]):
            yield checkout.source_at(commit)
    yield session.base
