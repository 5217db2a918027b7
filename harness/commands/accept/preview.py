"""What a reviewer wants to know of a change: what moved, by how much, for better or worse."""

from collections import defaultdict
from collections.abc import Sequence

from harness.commands.accept.records import Settlement
from harness.report.console import paragraph, say
from harness.report.faults import size, where
from harness.values.fault import Difference, gravest
from harness.values.finding import Finding

_LISTED = 3


def show_preview(changes: Sequence[Finding], settled: Sequence[Settlement], done: bool) -> None:
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in changes:
        groups[_heading(finding)].append(finding)
    for heading, findings in groups.items():
        paragraph(f"{heading}: {where(findings)}", "bold")
        moves = [(finding, move) for finding in findings if (move := _move(finding))]
        by_case = {f.case.name: (f, move) for f, move in sorted(moves, key=lambda m: size(m[1]))}
        largest = sorted(by_case.values(), key=lambda pair: -size(pair[1]))
        for finding, move in largest[:_LISTED]:
            paragraph(f"  {finding.case.name} on {finding.build}, {move.described('before')}")
    for record, action in settled:
        paragraph(f"{record.id} {'is' if done else 'would be'} {action}: {record.get('title')}")
    if changes or settled:
        say()


def _move(finding: Finding) -> Difference | None:
    found = [difference for difference in finding.differences if difference.against == "baseline"]
    kind = found and gravest(difference.kind for difference in found)
    return next((difference for difference in found if difference.kind == kind), None)


def _heading(finding: Finding) -> str:
    if not finding.fit:
        return "Removed"
    if not (move := _move(finding)):
        return "Renewed" if finding.baseline else "New"
    if finding.verdict == "fixed":
        return f"Fixed, since {finding.note}"
    judgement = {"higher_optimum": "Better", "lower_optimum": "Worse"}.get(move.kind, "Moved")
    if move.kind in ("fault", "false_convergence"):
        judgement = "Better" if finding.fit.status == "ok" else "Worse"
    return f"{judgement}, {move.fault}"
