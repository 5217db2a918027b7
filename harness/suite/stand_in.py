"""Judge a build that has no baselines yet, by what the baselines' own engine gives on it.

So a workspace from before a build keeps passing, and the build still finds what changed.
"""

import contextlib
from collections.abc import Sequence

from msgspec.structs import replace

from harness.bank.baselines import baseline_of
from harness.check.change import Change, differences
from harness.check.verdict import Evidence, judge
from harness.errors import EvidenceError
from harness.subjects.subject import Subject
from harness.suite.control import as_control
from harness.suite.examine import examine
from harness.suite.lineage import own_source
from harness.suite.session import Recipe, Session
from harness.values.finding import Finding, Known


def judge_by_stand_in(
    session: Session,
    recipe: Recipe,
    subject: Subject,
    pending: Sequence[tuple[Evidence, list[Known]]],
) -> dict[str, Finding]:
    """What that engine gets wrong as well is known, until `accept` gives it a record."""
    source = None
    with contextlib.suppress(EvidenceError):
        source = own_source(session)
    is_core = subject.provenance.engine_sha256 == session.source.digest()
    # Where that engine cannot be had, the pinned release still tells which faults are old.
    if not (compares := bool(source and (source.has_package or is_core))) or not source:
        source = session.with_release(session.workspace.releases().pinned).source
    control = as_control(session, source).subject(recipe)
    requests = [evidence.case.request() for evidence, _ in pending]
    fits = [evidence.fit for evidence, _ in pending]
    reviews = [evidence.review for evidence, _ in pending]
    if control.provenance.engine_sha256 != subject.provenance.engine_sha256:
        reviews = examine(control, requests, fits := control.fit(requests))
    findings = {}
    for (evidence, known), fit, review in zip(pending, fits, reviews, strict=True):
        case = evidence.case
        before = judge(replace(evidence, fit=fit, review=review, baseline=None), known)
        known = [*known, *(Known("", pin) for pin in before.unexplained)]
        if not evidence.baseline and compares and case.name in session.baselines("sse2"):
            found = differences(case.request().model, fit, evidence.fit)
            baseline = baseline_of(case, control.provenance, fit, review)
            stood = replace(evidence, baseline=baseline, change=Change(found, equal=not found))
            findings[case.name] = replace(judge(stood, known), baseline=None)
        else:
            findings[case.name] = judge(evidence, known)
    return findings
