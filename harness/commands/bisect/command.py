"""`bisect`: the releases that changed a case, and the commit and the lines behind a failure."""

import re
from collections.abc import Iterator, Sequence

from harness.bugs.record import fenced, markdown
from harness.bugs.store import Store
from harness.commands.bisect import releases
from harness.commands.bisect.causes import Cause, CauseSearch
from harness.commands.bisect.commits import UNCOMMITTED
from harness.errors import EvidenceError, HarnessError, StoppedError, UsageError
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
        raise UsageError("bisect needs the engine's source code, and a wheel has none")
    if not case and session.tests_pinned_by_default:
        raise UsageError(
            "there is nothing to bisect: the engine is the pinned release",
            "Run it in a checkout of the engine, or give --engine or a CASE.",
        )
    swept, gaps = None, []
    by_lines = not (
        case
        and session.source.sdist_sha256
        and session.source.label in session.workspace.releases().releases
    )
    try:
        swept = releases.bisect(session, session.case(case), build or "sse2") if case else None
    except EvidenceError as failure:
        if not by_lines:
            raise
        gaps.append(Gap("The releases were not tried", failure.cause, weight="stated"))
    causes, lines, error = list[Cause](), [], None
    if by_lines:
        with session.factory.progress.task("trying commits and hunks", None, quiet=True) as step:
            search = CauseSearch(session, [case] if case else (), step)
            error = _run(search, build, has_results=bool(swept))
        causes = search.causes
        lines = _record(session, causes)
        if not (causes or error):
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

    return Reply(document, show, Outcome(compared=1, gaps=tuple(gaps)), error)


def _run(search: CauseSearch, build: str | None, has_results: bool) -> HarnessError | None:
    """What ended the search early. The results until then are still worth showing."""
    try:
        search.run(build)
    except KeyboardInterrupt:
        return StoppedError("the search was interrupted, so there may be more causes")
    except HarnessError as error:
        if not (search.causes or has_results):
            raise
        return error
    return None


def _first_commit(session: Session, causes: Sequence[Cause]) -> str | None:
    commits = [cause.commit for cause in causes if cause.commit]
    checkout = session.checkout
    return min(commits, key=lambda c: len(checkout.history(c)), default=None) if checkout else None


def _described(cause: Cause) -> Iterator[str]:
    if cause.commit:
        yield f"first bad commit: {cause.commit[:12]} {cause.title}"
    elif cause.title == UNCOMMITTED:
        yield "the fault is in your uncommitted edits"
    elif cause.title:
        yield f"the first bad commit is not known: {cause.title}"
    for hunk in cause.hunks:
        yield f"{hunk.file}:{hunk.line}" + (f", in {hunk.function}" if hunk.function else "")
        yield from hunk.diff[:_DIFF_LINES]
        if len(hunk.diff) > _DIFF_LINES:
            yield f"and {len(hunk.diff) - _DIFF_LINES} more lines"


def _record(session: Session, causes: Sequence[Cause]) -> list[str]:
    """Returns what to tell the user."""
    try:
        return [f"{bug} has it as its root cause." for bug in _write_causes(session, causes)]
    except EvidenceError as error:  # the causes matter more than their record
        return [f"No bug record was updated: {error.cause}"]


def _write_causes(session: Session, causes: Sequence[Cause]) -> list[str]:
    """Into each record that a run filed for this engine. What a person wrote there is kept."""
    store, written = Store(session.workspace), list[str]()
    if not (causes and session.workspace.writable and store.files()):
        return written
    digests = (session.source.digest(), session.source.package_digest())
    with store.editing():
        for record in store.records():
            cases = {where.case for where in record.observed}
            own = [cause for cause in causes if cases.intersection(cause.cases)]
            if not (own and record.is_open and record.get("engine_sha256") in digests):
                continue
            parts = (f"{markdown(c.fault)}:\n\n{fenced(list(_described(c)))}\n" for c in own)
            text = "\n".join(parts).replace("<!--", "<!\u200b--")
            block = f"<!-- bisect -->\n{text}<!-- end of bisect -->\n"
            found = _ROOT_CAUSE.search(record.body)
            if found:
                rest = ("" if found[2] else "\n") + record.body[found.end() :]
                store.save(record.updated(record.body[: found.end(1)] + block + rest))
                written.append(record.id)
    return written
