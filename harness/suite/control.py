"""Tell a changed engine from a changed platform, by running the baselines' own engine here.

A rounding band is wide enough to hide a small fault. The control is not: on one platform,
an unchanged engine gives the same numbers.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from harness.check.change import Change, differences
from harness.errors import EvidenceError, UsageError
from harness.suite.session import Recipe, Session
from harness.toolchain.checkout import EDITED
from harness.toolchain.source import Source, recall
from harness.values.build import Provenance
from harness.values.finding import Baseline, Case
from harness.values.fit import Fit
from harness.values.outcome import Gap

_COMMITS_TRIED = 100
_REMEDY = "Accept the baselines' own engine here, or let the harness fetch it."


class Compared(NamedTuple):
    """A fit that was compared with its baseline."""

    case: Case
    baseline: Baseline
    fit: Fit
    change: Change


def needs_control(result: Compared, made: Provenance) -> bool:
    """Where another engine passes only within a band, or an old baseline lacks its outputs."""
    same_source = made.engine_sha256 and made.engine_sha256 == result.baseline.engine_sha256
    unheld = result.fit.outputs and not result.baseline.fit.outputs
    return bool(
        not same_source and not result.change.differences and (result.change.band or unheld)
    )


def with_control(
    session: Session, recipe: Recipe, doubtful: Sequence[Compared]
) -> dict[str, Change]:
    """Each change as the control shows it, or with the gap that its absence leaves."""
    groups = defaultdict(list)
    for result in doubtful:
        groups[result.baseline.engine, result.baseline.engine_sha256].append(result)
    changes: dict[str, Change] = {}
    for (label, digest), group in groups.items():
        try:
            source = accepted_source(session, label, digest)
            control = as_control(session, source).subject(recipe)
            controls = control.fit([result.case.request() for result in group])
        except EvidenceError as error:
            banded = Gap("case(s) need a control run, and have none", error.cause, _REMEDY)
            old = Gap(
                "case(s) have old baselines, without all outputs", error.cause, _REMEDY, "stated"
            )
            changes |= {
                r.case.name: r.change._replace(gap=banded if r.change.band else old) for r in group
            }
            continue
        for (case, _, fit, change), expected in zip(group, controls, strict=True):
            found = differences(case.request().model, expected, fit)
            changes[case.name] = change._replace(
                differences=found, equal=change.equal and not found
            )
    return changes


def as_control(session: Session, source: Source) -> Session:
    """A package that was built here is set beside one that was built here too."""
    return session.with_engine(
        source if session.source.published else replace(source, published={})
    )


def accepted_source(session: Session, label: str, digest: str) -> Source:
    """The source that a baseline was accepted from."""
    if not digest:
        raise EvidenceError("a ready-made program has no source to build one from")
    for source in _candidates(session, label, digest):
        if source and digest in (source.digest(), source.package_digest()):
            return source
    raise EvidenceError(f"the engine that was accepted, {label}, is not at hand")


def _candidates(session: Session, label: str, digest: str) -> Iterator[Source | None]:
    releases = session.workspace.releases()
    if label in releases.releases:
        yield session.with_release(label).source
    yield session.source
    yield recall(digest)
    if checkout := session.checkout:
        # Edits that were accepted are usually committed next.
        base = checkout.commit(label.removesuffix(EDITED))
        later = checkout.history(f"{base}..HEAD")[::-1] if base else checkout.history("HEAD")
        for commit in [*filter(None, [base]), *later][:_COMMITS_TRIED]:
            with contextlib.suppress(UsageError):  # a commit from before the engine
                yield checkout.source_at(commit)
    yield session.with_release(releases.pinned).source
