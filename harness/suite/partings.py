"""The optimiser's traces, for the cases in which builds part."""

from collections import defaultdict
from typing import NamedTuple

from harness.check.change import SAME_OPTIMUM
from harness.suite.suite import Suite
from harness.values.finding import Finding
from harness.values.fit import Fit
from harness.values.run import Run

MOST = 8


class Parting(NamedTuple):
    case: str
    fits: dict[str, Fit]  # by build, with their traces


def trace_partings(suite: Suite, run: Run) -> tuple[list[Parting], int]:
    """The widest partings, failures first, and how many there are in all."""
    names = [build.name for build in suite.builds]
    by_case: dict[str, list[Finding]] = defaultdict(list)
    for finding in run.findings:
        if finding.build in names and finding.fit and finding.fit.status == "ok":
            by_case[finding.case.name].append(finding)
    parted = sorted(filter(_parts, by_case.values()), key=_urgency, reverse=True)
    cases = [findings[0].case for findings in parted[:MOST]]
    requests = [case.request().with_settings(trace=True) for case in cases]
    columns = [suite.session.lab.fit(engine, requests) for engine in suite.engines]
    rows = zip(cases, *columns, strict=True)
    return [Parting(c.name, dict(zip(names, fits, strict=True))) for c, *fits in rows], len(parted)


def _gap(findings: list[Finding]) -> float:
    logliks = [finding.fit.loglik or 0.0 for finding in findings if finding.fit]
    return max(logliks) - min(logliks)


def _parts(findings: list[Finding]) -> bool:
    return _gap(findings) > SAME_OPTIMUM or len({f.fit and f.fit.termcode for f in findings}) > 1


def _urgency(findings: list[Finding]) -> tuple[bool, float]:
    return any(finding.failed for finding in findings), _gap(findings)
