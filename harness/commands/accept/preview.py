"""What a reviewer wants to know of a change: what moved, by how much, and whether it is right."""

from collections import defaultdict
from collections.abc import Sequence

from harness.commands.accept.records import Settlement
from harness.report.console import paragraph, say
from harness.report.faults import where
from harness.report.moves import moved_quantities
from harness.values.fault import gravest
from harness.values.finding import Finding


def show_preview(changes: Sequence[Finding], settled: Sequence[Settlement], done: bool) -> None:
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in changes:
        groups[_heading(finding)].append(finding)
    for heading, findings in groups.items():
        paragraph(f"{heading}: {where(findings)}", "bold")
    if quantities := moved_quantities(changes):
        paragraph("What changed, and where it changed most:", "bold")
    for moved in quantities:
        paragraph(f"  {moved.name}: {where(moved.findings)}; {moved.confirmation}")
        finding, largest = moved.largest
        paragraph(f"    {finding.case.name} on {finding.build}, {largest.described('before')}")
        for line in largest.diff:
            say(f"      {line}")
    for record, action in settled:
        paragraph(f"{record.id} {'is' if done else 'would be'} {action}: {record.get('title')}")
    if changes or settled:
        say()


def _heading(finding: Finding) -> str:
    if not finding.fit:
        return "Removed"
    if not (moves := finding.against("baseline")):
        return "Renewed" if finding.baseline else "New"
    if finding.verdict == "fixed":
        return f"Better, since {finding.note}"
    return f"{'Worse' if finding.obstacle else 'Moved'}, {gravest(moves).fault}"
