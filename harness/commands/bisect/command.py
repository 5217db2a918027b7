"""`bisect`: the releases that changed a case, and the commit and the lines behind a failure."""

import re
from collections.abc import Iterator, Sequence

from harness.bugs.record import fenced, markdown
from harness.bugs.store import Store
from harness.commands.bisect import releases
from harness.commands.bisect.causes import Cause, Search
from harness.errors import EvidenceError, UsageError
from harness.report.console import paragraph, say
from harness.report.reply import Document, Reply
from harness.suite.session import Session
from harness.values.outcome import Gap, Outcome
from harness.values.text import capitalised

_DIFF_LINES = 12
_ROOT_CAUSE = re.compile(
    r"(## Root cause\n\n)(Not known yet\.\n|<!-- bisect -->\n.*?<!-- end of bisect -->\n)?",
    re.DOTALL,
)


def bisect(session: Session, case: str | None, build: str | None) -> Reply:
    if session.source.wheel:
        raise UsageError("bisect needs a source, and a wheel has none")
    if not case and session.tests_pinned_by_default:
        raise UsageError("there is nothing to bisect", "Name a CASE, or an engine with --engine.")
    swept, gaps = None, []
    by_lines = not (
        case
        and session.source.sdist_sha256
        and session.source.label in session.workspace.releases().releases
    )
    try:
        swept = releases.bisect(session, session.case(case), build or "sse2") if case else None
    except EvidenceError as error:
        if not by_lines:
            raise
        gaps.append(Gap("The releases were not tried", error.cause, weight="stated"))
    causes, lines = list[Cause](), []
    if by_lines:
        with session.lab.progress.task("trying commits and hunks", None, quiet=True) as step:
            search = Search(session, [case] if case else (), step)
            search.run(build)
        causes = search.causes
        lines = [f"{bug} has it as its root cause." for bug in _record(session, causes)]
        if not causes:
            lines = [f"Nothing fails on {', '.join(search.tried)}, so there is no cause to find."]
        if search.unfinished:
            gaps.append(Gap("There may be more causes", search.unfinished, weight="stated"))

    def document() -> Document:
        hunks = [
            {"file": h.file, "line": h.line, "function": h.function}
            for c in causes
            for h in c.hunks
        ]
        found = {"commit": _first_commit(session, causes), "hunks": hunks, "causes": causes}
        return (releases.bisection_document(swept) if swept else {}) | found

    def show() -> None:
        if swept:
            releases.show_bisection(swept)
        for cause in causes:
            say()
            paragraph(
                f"{capitalised(cause.fault)}, in {cause.case} on {cause.build}",
                "bold",
            )
            for line in _described(cause):
                say(f"  {line}", {"-": "red", "+": "green"}.get(line[:1]))
        for line in lines:
            paragraph(line)

    return Reply(document, show, Outcome(compared=1, gaps=tuple(gaps)))


def _first_commit(session: Session, causes: Sequence[Cause]) -> str | None:
    commits = [cause.commit for cause in causes if cause.commit]
    checkout = session.checkout
    return min(commits, key=lambda c: len(checkout.history(c)), default=None) if checkout else None


def _described(cause: Cause) -> Iterator[str]:
    if cause.commit:
        yield f"first bad commit: {cause.commit[:12]} {cause.title}"
    elif cause.title:
        yield f"it comes with {cause.title}"
    for hunk in cause.hunks:
        yield f"{hunk.file}:{hunk.line}" + (f", in {hunk.function}" if hunk.function else "")
        yield from hunk.diff[:_DIFF_LINES]
        yield from [f"and {len(hunk.diff) - _DIFF_LINES} more lines"] * (
            len(hunk.diff) > _DIFF_LINES
        )


def _record(session: Session, causes: Sequence[Cause]) -> list[str]:
    """Give each record that a run filed for this engine its causes. A person's words stay."""
    store, written = Store(session.workspace), list[str]()
    if not (causes and session.workspace.writable and store.files()):
        return written
    digests = (session.source.digest(), session.source.package_digest())
    with store.editing():
        for record in store.records():
            cases = {pin.case for pin in record.observed}
            own = [cause for cause in causes if cases.intersection(cause.cases)]
            if not (own and record.is_open and record.get("engine_sha256") in digests):
                continue
            parts = (f"{markdown(c.fault)}:\n\n{fenced(list(_described(c)))}\n" for c in own)
            text = "\n".join(parts).replace("<!--", "<!\u200b--")
            block = f"<!-- bisect -->\n{text}<!-- end of bisect -->\n"
            if found := _ROOT_CAUSE.search(record.body):
                rest = "\n" * (not found[2]) + record.body[found.end() :]
                store.save(record.updated(record.body[: found.end(1)] + block + rest))
                written.append(record.id)
    return written
