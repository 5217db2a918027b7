"""Show how a written .out or .pre differs. A baseline holds only its hash, so it is made again."""

import contextlib
from collections.abc import Sequence

from msgspec.structs import replace

from harness.errors import EvidenceError
from harness.subjects.package_outputs import text_digest
from harness.subjects.subject import Subject
from harness.suite.control import control_for
from harness.suite.suite import Suite
from harness.values.fault import Difference
from harness.values.finding import Finding
from harness.values.fit import Fit
from harness.values.run import Run
from harness.values.text import unified_diff

_WRITERS = {"report.printed": "write_out", "rewrite.printed": "write_pre"}
_MOST_DIFFS = 8  # one edit changes every report in the same way


def with_text_diffs(suite: Suite, run: Run, subjects: Sequence[Subject]) -> Run:
    """The run with a diff for each written file that changed. No verdict changes."""
    findings = [
        finding
        for subject in subjects
        for finding in _on_build(suite, subject, run.on(subject.name).findings)
    ]
    return replace(run, findings=tuple(findings))


def _on_build(suite: Suite, subject: Subject, findings: Sequence[Finding]) -> list[Finding]:
    shown = list(findings)
    by_engine: dict[tuple[str, str], list[int]] = {}
    for place, finding in enumerate(findings):
        moved = finding.against("baseline")
        # Where the fit itself moved, its numbers say more than a diff would.
        same_fit = all(d.aspect != "fit" for d in moved)
        if finding.baseline and same_fit and any(d.quantity in _WRITERS for d in moved):
            engine = (finding.baseline.engine, finding.baseline.engine_sha256)
            by_engine.setdefault(engine, []).append(place)
    for engine, places in by_engine.items():
        with contextlib.suppress(EvidenceError):  # without that engine, the hashes are shown
            places = places[:_MOST_DIFFS]
            requests = [findings[place].case.request() for place in places]
            earlier = control_for(suite.session, suite.recipes[subject.name], *engine).fit(requests)
            for place, before, now in zip(places, earlier, subject.fit(requests), strict=True):
                shown[place] = _with_diffs(findings[place], before, now)
    return shown


def _with_diffs(finding: Finding, before: Fit, now: Fit) -> Finding:
    def with_diff(difference: Difference) -> Difference:
        if not (writer := _WRITERS.get(difference.quantity)):
            return difference
        old, new = (fit.calls and getattr(fit.calls, writer).value for fit in (before, now))
        if not (old and new and old != new and text_digest(old) == difference.expected):
            return difference
        return replace(difference, diff=unified_diff(old, new))

    return replace(
        finding,
        differences=tuple(map(with_diff, finding.differences)),
        unexcused=tuple(map(with_diff, finding.unexcused)),
    )
