"""Ask of any state of the engine: which faults does it show on these cases?"""

from collections.abc import Sequence

from harness.bank.baselines import baseline_of
from harness.errors import CompileError, ProofError
from harness.suite.control import as_control
from harness.suite.examine import examine
from harness.suite.suite import Suite
from harness.toolchain.source import Source
from harness.values.build import Build
from harness.values.fault import Fault
from harness.values.finding import Case, Finding
from harness.values.fit import Fit


class Bench:
    """One build of a suite. The verdicts are those of `run`."""

    def __init__(self, suite: Suite, build: Build, good: Source | None) -> None:
        self.suite, self.build = suite, build
        self._standing: set[tuple[str, Fault]] = set()
        self._fits: list[Fit] = []
        rows = suite.baselines[build.name] = dict(suite.baselines[build.name])
        # A case without a baseline is held to what the good engine makes of it.
        if good and (
            bare := [case for case in suite.cases if case.model and case.name not in rows]
        ):
            control = as_control(suite.session, good).subject(build)
            bare = [case for case in bare if suite.applies(control, case)]
            fits = control.fit(requests := [case.request() for case in bare])
            for case, fit, review in zip(bare, fits, examine(control, requests, fits), strict=True):
                rows[case.name] = baseline_of(case, control.provenance, fit, review)
            found = suite.judge(control, bare)
            self._standing = {(f.case.name, d.fault) for f in found for d in f.unexcused}

    def failures(self, source: Source, cases: Sequence[Case]) -> list[Finding]:
        subject = self.suite.session.lab.make(source, self.build)
        try:
            findings = list(self.suite.judge(subject.impatient(self._fits), cases))
        finally:
            subject.remove()
        self._fits = self._fits or [finding.fit for finding in findings if finding.fit]
        return [finding for finding in findings if self.faults(finding)]

    def faults(self, finding: Finding) -> list[Fault]:
        name = finding.case.name
        return [d.fault for d in finding.unexcused if (name, d.fault) not in self._standing]

    def shown(self, source: Source, cases: Sequence[Case]) -> set[Fault] | None:
        """None where the source does not compile."""
        try:
            return {fault for f in self.failures(source, cases) for fault in self.faults(f)}
        except (CompileError, ProofError):
            return None
