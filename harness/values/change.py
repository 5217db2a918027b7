"""How the result of one case differs between two engines, or from its baseline."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from harness.values.checks import CheckStatus
from harness.values.fault import Difference
from harness.values.finding import Case, Finding
from harness.values.fit import Fit


class Side(NamedTuple):
    """A result, and how each check of it ended."""

    fit: Fit
    checks: Mapping[str, CheckStatus]
    objections: tuple[Difference, ...] = ()


class Change(NamedTuple):
    """Two results of one case. Every report of a change is drawn from these."""

    case: Case
    build: str
    old: Side
    new: Side
    differences: tuple[Difference, ...]

    @property
    def place(self) -> str:
        return f"{self.case.name} on {self.build}"


def from_baselines(findings: Iterable[Finding]) -> list[Change]:
    """Those of these results that differ from their baselines."""
    changes = []
    for finding in findings:
        baseline, differences = finding.baseline, finding.against("baseline")
        if baseline and finding.fit and finding.review and differences:
            old = Side(baseline.fit, baseline.review.checks(), baseline.review.objections)
            new = Side(finding.fit, finding.checks, finding.review.objections)
            changes.append(Change(finding.case, finding.build, old, new, tuple(differences)))
    return changes


class CpuTime(NamedTuple):
    """The seconds that two engines took for the same work."""

    work: str
    old: float
    new: float

    def __str__(self) -> str:
        ratio = f" ({self.new / self.old:.2f} times)" if self.old else ""
        return f"CPU time for {self.work}: {self.old:.3g} s → {self.new:.3g} s{ratio}"
