"""Would today's checks have found upstream's past bugs? tox -e replay

Each published release runs with no baseline, so only the independent checks can object.
"""

import sys
from functools import cache
from pathlib import Path

import yaml

from harness.bank.cases import Bank
from harness.bank.workspace import RECIPES, SHIPPED, Workspace
from harness.bugs.store import Store
from harness.errors import EvidenceError
from harness.report.console import TerminalProgress, say, table
from harness.subjects.factory import SubjectFactory
from harness.suite.measure import judge_alone
from harness.suite.session import Session
from harness.values.fault import Difference

QUESTIONS = Path(__file__).with_suffix(".yaml")
ANY_CASE = "box_jenkins/f"
TARGET = 23


def replay(session: Session, questions: list[dict]) -> list[list[object]]:
    """For each record: its number, the verdict, the release, the case, and what objects."""
    bank, known = Bank(session.workspace), Store(session.workspace).known()

    @cache
    def objections(version: str, build: str, case: str) -> tuple[Difference, ...]:
        subject = session.with_release(version).subject(build)
        return judge_alone(subject, [bank.load(case)], known)[0].unexcused

    def row(question: dict) -> list[object]:
        if "unseen" in question:
            return ["unseen", "", "", question["unseen"]]
        case, aspect = question.get("case", ANY_CASE), question["aspect"]
        if gap := bank.load(case).gap:
            return ["not run", question["had"], case, gap.reason]
        try:
            before, after = (
                [
                    d
                    for d in objections(question[key], question["build"], case)
                    if d.aspect == aspect
                ]
                for key in ("had", "fixed")
            )
        except EvidenceError as error:
            return ["not run", question["had"], case, error.cause]
        before = [d for d in before if question.get("mark", "") in d.mark]
        verdict = "still objects" if after else "found" if before else "missed"
        check = next((f"{d.check} {d.mark}" for d in (*after, *before)), "nothing objects")
        releases = f"{question['had']}, not {question['fixed']}"
        return [verdict, releases, "/".join(case.split("/")[-2:]), check]

    rows = []
    with session.factory.progress.task("records", len(questions), quiet=True) as advance:
        for question in questions:
            rows.append([f"{question['record']:04d}", *row(question)])
            advance()
    return rows


def main() -> None:
    with SubjectFactory(RECIPES, progress=TerminalProgress()) as factory:
        rows = replay(Session(Workspace(SHIPPED), factory), yaml.safe_load(QUESTIONS.read_text()))
    table(["record", "", "release", "case", "the check that objects, or why none can"], rows)
    verdicts = [row[1] for row in rows]
    records = {row[0] for row in rows}
    found = records - {row[0] for row in rows if row[1] != "found"}
    say(f"Found: {len(found)} of {len(records)} records; the target is {TARGET}.")
    sys.exit(len(found) < TARGET or "still objects" in verdicts)


if __name__ == "__main__":
    main()
