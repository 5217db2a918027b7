"""A run's failures by fault, across cases and builds."""

from collections import defaultdict
from typing import NamedTuple

from harness.report.changes import size, where
from harness.values.fault import KIND_WORDS, Difference, gravest
from harness.values.finding import Finding
from harness.values.run import Run
from harness.values.text import capitalised

_VERDICT_WORDS = {
    "new": "New",
    "input_changed": "Changed input",
    "missing": "Missing",
    "fixed": "Better",
    "regression": "Not accepted",
}


class Group(NamedTuple):
    """The failures that share a fault, the worst first."""

    heading: str
    findings: list[Finding]

    @property
    def title(self) -> str:
        bugs = ", ".join(sorted({bug for finding in self.findings for bug in finding.bugs}))
        title = f"{self.heading}: {where(self.findings)}"
        return f"{title}; {bugs}" if bugs else title


def groups(run: Run) -> list[Group]:
    """The failures by fault, the gravest last, since the end of a report is what people see."""
    found: dict[str, list[Finding]] = defaultdict(list)
    for finding in run.failures:
        found[_heading(finding)].append(finding)
    for findings in found.values():
        findings.sort(key=_size_of_lead, reverse=True)
    ranks = [*KIND_WORDS, None]

    def rank(group: Group) -> int:
        worst = group.findings[0]
        return ranks.index(worst.kind if worst.is_suspect else None)

    return sorted((Group(*pair) for pair in found.items()), key=rank, reverse=True)


def leading(finding: Finding) -> Difference | None:
    """The difference that names its fault."""
    found = finding.unexcused or finding.against("baseline")
    return gravest(found) if found else None


def _size_of_lead(finding: Finding) -> float:
    lead = leading(finding)
    return size(lead) if lead else 0.0


def _heading(finding: Finding) -> str:
    """A fault is named even where there is no baseline."""
    if finding.is_suspect:
        return capitalised(str(gravest(finding.unexcused).fault))
    return f"{_VERDICT_WORDS[finding.verdict]}, since {finding.note}"
