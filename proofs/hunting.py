"""`hunt` before and after a patch: its own fault must go, and no new one may come."""

from harness.check.evidence import Evidence
from harness.check.known import KnownFaults
from harness.check.verdict import judge
from harness.commands.hunt.command import examiner_for
from harness.commands.hunt.examiner import ModelFault, result_of
from harness.subjects.hangs import NOT_RUN, was_not_run
from harness.suite.measure import measure
from harness.values.fault import Fault
from proofs.patches import Engines, Patch


class Hunter:
    """Judges the results of one patch on one build."""

    def __init__(self, engines: Engines, patch: Patch, build: str) -> None:
        self.engines, self.patch, self.build = engines, patch, build
        session = engines.session
        self._examiner = examiner_for(session, [session.workspace.build(build)])
        self._known = self._examiner.known
        self._mendable = engines.mendable_on(build)
        self._own = self._mendable.intersection(record.id for record in patch.mends)
        self._excused = KnownFaults(e for e in self._known.general if e.bug not in self._own)
        self.claimed = {e.where.check for e in self._known.entries if e.bug in self._own}
        self._shared = {e.where.check for e in self._known.entries if e.bug not in self._own}
        self.own_faults = 0  # how often the unpatched engine has shown one
        self.left_to_others = 0  # faults that are new or look like its own, and are not its doing

    def faults_in(self, before: Evidence, after: Evidence) -> list[str]:
        """Of one input, without the patch and with it.

        Other records may share a check, or have a fault in this result that makes it fail too. So a
        fault is left to them if one of them has no fix, or if it goes with all the fixes.
        """
        if was_not_run(before.fit) or was_not_run(after.fit):
            return [NOT_RUN]
        old, faults = self.shown_by(before), []
        self.own_faults += any(self._records_of(shown) & self._own for shown in old.values())
        for fault, shown in self.shown_by(after).items():
            records = self._records_of(shown)
            if fault in old and not records & self._own:
                continue
            others = records - self._own
            has_other_cause = fault.check in self._shared or bool(old.keys() - {fault})
            was_there = fault in old or _may_be_uncovered(fault, before, after)
            if has_other_cause and was_there and self._is_left_to(others, fault, after):
                self.left_to_others += 1
                continue
            what = "its fault remains" if fault in old else "a new fault"
            faults.append(f"{what}: {shown.detail}")
        return faults

    def shown_by(self, evidence: Evidence) -> dict[Fault, ModelFault]:
        result = result_of([judge(evidence, self._excused)])
        return {shown.fault: shown for shown in result.faults}

    def _records_of(self, shown: ModelFault) -> set[str]:
        return {*self._examiner.explaining(shown), *self._known.everywhere(shown.fault)}

    def _is_left_to(self, others: set[str], fault: Fault, evidence: Evidence) -> bool:
        if others - self._mendable:
            return True
        mended = self.engines.patched(self.engines.all_fixes, self.build)
        (with_all,) = measure(mended, [evidence.case], {}, thorough=True)
        remaining = self.shown_by(with_all)
        # A fault has not gone if another one only keeps its check from running.
        return fault not in remaining and (fault.check in with_all.review.passed or not remaining)


def _may_be_uncovered(fault: Fault, before: Evidence, after: Evidence) -> bool:
    """A known fault may be waiting at another optimum, or behind a check that could not pass."""
    is_another_fit = before.fit.estimates != after.fit.estimates
    return is_another_fit or fault.check not in before.review.passed
