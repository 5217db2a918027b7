"""Would today's checks have found upstream's past bugs? tox -e replay

Each published release runs with no baseline, so only the independent checks can object.
"""

import sys
from collections.abc import Sequence
from functools import cache

from harness.bank.cases import Bank
from harness.bank.workspace import RECIPES, SHIPPED, Workspace
from harness.bugs.store import Store
from harness.bugs.upstream import UpstreamBug, upstream_bugs
from harness.errors import EvidenceError
from harness.report.console import TerminalProgress, say, table
from harness.subjects.factory import SubjectFactory
from harness.suite.measure import judge_alone
from harness.suite.session import Session
from harness.values.checks import NAMED_CHECK_CODE
from harness.values.fault import Difference

TARGET = 23


def replay(session: Session, bugs: Sequence[UpstreamBug]) -> list[list[object]]:
    """For each record: its number, the verdict, the release, the case, and what objects."""
    bank, known = Bank(session.workspace), Store(session.workspace).known()

    @cache
    def objections(version: str, build: str, case: str) -> tuple[Difference, ...]:
        subject = session.with_release(version).subject(build)
        return judge_alone(subject, [bank.load(case)], known)[0].unexcused

    def row(bug: UpstreamBug) -> list[object]:
        if bug.unseen:
            return ["unseen", "", "", bug.unseen]
        if gap := bank.load(bug.case).gap:
            return ["not run", bug.had, bug.case, gap.reason]
        clean, aspect = bug.clean or bug.mended, bug.check.partition(".")[0]
        model = bank.load(bug.case).request().model
        try:
            on_had = objections(bug.had, bug.build, bug.case)
            on_clean = objections(clean, bug.build, bug.case)
        except EvidenceError as error:
            return ["not run", bug.had, bug.case, error.cause]
        before = [found for found in on_had if bug.shows_as(found.fault, model)]
        # A script's named checks are each about a matter of their own.
        unnamed = [found for found in on_clean if not found.check.startswith(NAMED_CHECK_CODE)]
        after = [found for found in unnamed if found.aspect == aspect]
        verdict = "still objects" if after else "found" if before else "missed"
        check = next((f"{d.check} {d.mark}" for d in (*after, *before)), "nothing objects")
        return [verdict, f"{bug.had}, not {clean}", "/".join(bug.case.split("/")[-2:]), check]

    rows = []
    with session.factory.progress.task("records", len(bugs), quiet=True) as advance:
        for bug in bugs:
            rows.append([f"{bug.record:04d}", *row(bug)])
            advance()
    return rows


def main() -> None:
    with SubjectFactory(RECIPES, progress=TerminalProgress()) as factory:
        rows = replay(Session(Workspace(SHIPPED), factory), upstream_bugs())
    table(["record", "", "release", "case", "the check that objects, or why none can"], rows)
    verdicts = [row[1] for row in rows]
    records = {row[0] for row in rows}
    found = records - {row[0] for row in rows if row[1] != "found"}
    say(f"Found: {len(found)} of {len(records)} records; the target is {TARGET}.")
    sys.exit(len(found) < TARGET or "still objects" in verdicts)


if __name__ == "__main__":
    main()
