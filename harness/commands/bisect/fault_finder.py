"""Ask of any state of the engine: which faults does it show on these cases?"""

from collections.abc import Sequence
from typing import NamedTuple

from harness.errors import CompileError, ProofError
from harness.suite.other_engine import compare_with, other_subject
from harness.suite.suite import Suite
from harness.toolchain.source import Source
from harness.values.build import Build
from harness.values.fault import Fault
from harness.values.finding import Case, Finding
from harness.values.fit import Fit


class CaseFault(NamedTuple):
    """One fault on one case."""

    case: Case
    fault: Fault


class FaultFinder:
    """Compiles a source for one build, and judges its fits as `run` does."""

    def __init__(self, suite: Suite, build: Build, base: Source) -> None:
        self.suite, self.build, self._base = suite, build, base
        self._answers: dict[str, Fit] = {}  # by case, the first fit that did not hang

    def failures(self, source: Source, cases: Sequence[Case]) -> list[CaseFault]:
        return self.faults_in(self.judged(source, cases))

    def judged(self, source: Source, cases: Sequence[Case]) -> list[Finding]:
        session = self.suite.session
        subject = session.factory.make(session.with_libraries(source), session.settled(self.build))
        if all(case.name in self._answers for case in cases):  # so a hang is told quickly
            subject = subject.impatient(list(self._answers.values()))
        try:
            findings = self.suite.judge(subject, cases)
        finally:
            subject.remove()
        for finding in findings:
            if finding.fit and finding.fit.status != "timeout":
                self._answers.setdefault(finding.case.name, finding.fit)
        return findings

    def faults_in(self, findings: Sequence[Finding]) -> list[CaseFault]:
        held = [finding for finding in findings if finding.verdict != "new"]
        found = [CaseFault(f.case, d.fault) for f in held if f.is_suspect for d in f.unexcused]
        return found + self._since_base([f for f in findings if f.verdict == "new"])

    def _since_base(self, findings: Sequence[Finding]) -> list[CaseFault]:
        """A case without a baseline fails where it differs from the base."""
        if not findings:
            return []
        base = other_subject(self.suite.session, self._base, self.build)
        requests, fits = [f.case.request() for f in findings], [f.fit for f in findings if f.fit]
        pairs = zip(findings, compare_with(base, requests, fits), strict=True)
        return [CaseFault(f.case, d.fault) for f, compared in pairs for d in compared.differences]

    def shown(self, source: Source, case: Case) -> set[Fault] | None:
        """The faults that a source shows, or None where it does not compile."""
        try:
            return {failure.fault for failure in self.failures(source, [case])}
        except (CompileError, ProofError):
            return None
