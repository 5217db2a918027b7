"""What a reviewer wants to know of a change: what moved, by how much, and whether it is right."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from harness.accepting.records import Settlement
from harness.report import changes
from harness.report.console import outline, paragraph, say
from harness.values.change import from_baselines
from harness.values.fault import gravest
from harness.values.finding import Finding

_NAMED = 5  # cases, under a heading that shows no values


def show_preview(stored: Sequence[Finding], settled: Sequence[Settlement], done: bool) -> None:
    outline(preview_lines(stored))
    for record, action in settled:
        paragraph(f"{record.id} {'is' if done else 'would be'} {action}: {record.get('title')}")
    if stored or settled:
        say()


def preview_lines(stored: Sequence[Finding]) -> Iterator[str]:
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in stored:
        groups[_heading(finding)].append(finding)
    for heading, findings in groups.items():
        yield f"{heading}: {changes.where(findings)}"
        if not (findings[0].fit and findings[0].baseline):
            results = {finding.case.name: _result(finding) for finding in reversed(findings)}
            lines = [f"{name}{results[name]}" for name in sorted(results)]
            yield from (f"  {line}" for line in changes.at_most(_NAMED, lines, "case(s)"))
    yield from changes.summary(from_baselines(stored))


def _result(finding: Finding) -> str:
    return f": {finding.fit.in_words()}" if finding.fit else ""


def _heading(finding: Finding) -> str:
    baseline, differences = finding.baseline, finding.against("baseline")
    if not finding.fit:
        return "Removed, since the input is gone"
    if not baseline:
        return "New"
    if baseline.rival:
        return "Merged, with the changes from either branch"
    if finding.verdict == "input_changed":
        return "Another input"
    if finding.verdict == "fixed":
        return f"Better, since {finding.note}"
    if differences:
        return f"{'Worse' if finding.obstacle else 'Changed'}, {gravest(differences).fault}"
    if baseline.format1:
        return "Converted from format 1"
    if finding.banded:
        return "Renewed, with the rounding of this platform"
    return "Renewed, without the reference run that it had"
