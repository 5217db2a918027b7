"""The optimiser's traces, for the cases on which builds disagree."""

from collections import defaultdict
from typing import NamedTuple

from harness.check.diff import SAME_OPTIMUM
from harness.suite.suite import Suite
from harness.values.finding import Finding
from harness.values.fit import Fit, Request, Settings
from harness.values.model import Model
from harness.values.run import Run

MOST = 8


class Disagreement(NamedTuple):
    """A case on which builds end differently."""

    case: str
    observations: int
    fits: dict[str, Fit]  # by build, with their traces; empty for all but the widest


def trace_disagreements(suite: Suite, run: Run) -> list[Disagreement]:
    """Failures come first, and then the cases with the largest difference in logL."""
    tracing = Request(Model((0.0,)), Settings(trace=True))
    subjects = [subject for subject in suite.subjects if subject.supports(tracing)]
    names = [subject.name for subject in subjects]
    by_case: dict[str, list[Finding]] = defaultdict(list)
    for finding in run.findings:
        if finding.build in names and finding.fit and finding.fit.status == "ok":
            by_case[finding.case.name].append(finding)
    parted = sorted(filter(_parts, by_case.values()), key=_urgency, reverse=True)
    cases = [findings[0].case for findings in parted]
    requests = [case.request().with_settings(trace=True) for case in cases[:MOST]]
    columns = {subject.name: subject.fit(requests) for subject in subjects}
    return [
        Disagreement(
            case.name,
            case.request().model.observations_used(),
            {name: fits[row] for name, fits in columns.items() if row < MOST},
        )
        for row, case in enumerate(cases)
    ]


def _gap(findings: list[Finding]) -> float:
    logliks = [finding.fit.loglik or 0.0 for finding in findings if finding.fit]
    return max(logliks) - min(logliks)


def _parts(findings: list[Finding]) -> bool:
    termcodes = {finding.fit.termcode for finding in findings if finding.fit}
    return _gap(findings) > SAME_OPTIMUM or len(termcodes) > 1


def _urgency(findings: list[Finding]) -> tuple[bool, float]:
    return any(finding.failed for finding in findings), _gap(findings)
