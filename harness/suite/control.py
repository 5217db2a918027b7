"""Tell a changed engine from a changed platform, by running the baselines' own engine here.

A rounding band is wide enough to hide a small fault. The control is not: on one platform,
an unchanged engine gives the same numbers.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from harness.check.change import Change, differences
from harness.errors import EvidenceError
from harness.suite.session import Recipe, Session
from harness.toolchain.source import Source, recall
from harness.values.build import Provenance
from harness.values.finding import Baseline, Case
from harness.values.fit import Fit
from harness.values.outcome import Gap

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
            control = session.with_engine(accepted_source(session, label, digest)).subject(recipe)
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


def accepted_source(session: Session, label: str, digest: str) -> Source:
    """The source that a baseline was accepted from."""
    if not digest:
        raise EvidenceError("a ready-made program has no source to build one from")
    if source := recall(digest):
        return source
    releases = session.workspace.releases()
    source = session.with_release(label if label in releases.releases else releases.pinned).source
    if source.digest() != digest:
        raise EvidenceError(f"the engine that was accepted, {label}, is not at hand")
    return source
