"""The `bugs` commands: what each of them tells."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import storage
from harness.accepting.failures import accept_records
from harness.bugs.filing import file_regressions
from harness.bugs.fix import mended, patch, with_needed_fixes
from harness.bugs.record import Record
from harness.bugs.run_results import load_run_results
from harness.bugs.series import Series, series_for
from harness.bugs.store import Store
from harness.errors import UsageError
from harness.report import changes
from harness.report.console import say, table
from harness.report.reply import Document, Reply, telling
from harness.subjects.program import Program
from harness.suite.session import Session
from harness.values.change import from_baselines
from harness.values.finding import Finding
from harness.values.outcome import Outcome
from harness.values.text import visible


def list_records(store: Store) -> Reply:
    records = store.records()
    rows = ([r.id, r.status, r.get("severity"), len(r.expected), r.get("title")] for r in records)
    return Reply(
        lambda: {"bugs": [_document(record) for record in records]},
        lambda: table(["id", "status", "severity", "expected", "title"], rows),
    )


def tell(record: Record, message: str, stored: Sequence[Finding] = ()) -> Reply:
    """`stored` are the results that became baselines."""
    whole = _document(record) | {"observed": record.observed, "body": record.body}
    return telling(whole, [*changes.summary(from_baselines(stored)), *message.split("\n")])


def accept(
    session: Session, names: Sequence[str], reason: str, programs: Sequence[Program]
) -> Reply:
    records, stored = accept_records(session, names, reason, programs)
    lines = [f"{r.id} is accepted, with {len(r.listed)} expected failure(s)." for r in records]
    return tell(records[-1], "\n".join(lines), stored)


def show_patch(store: Store, record: Record, session: Session) -> Reply:
    """Against the engine under test, so that it applies after other fixes too."""
    fixes = with_needed_fixes(record.id, store.records())
    tree = session.source.tree()
    included = [bug for bug, fix in fixes.items() if not fix.is_in(tree)]
    if not included:
        raise UsageError(f"engine {session.source.label} has the fix of {record.id} already")
    titles = "".join(f"Fixes {bug}: {visible(store.find(bug).get('title'))}\n" for bug in included)
    content = f"{titles}\n".encode() + patch(tree, mended(tree, fixes))
    text = content.decode(errors="replace")

    def show() -> None:
        if sys.stdout.isatty():
            for line in text.expandtabs().splitlines():
                say(line)
        else:
            sys.stdout.buffer.write(content)  # git needs every byte as it is

    return Reply(lambda: {"id": record.id, "includes": included, "patch": text}, show)


def write_patches(session: Session, folder: Path) -> Reply:
    earlier = sorted(folder.glob("*.patch"))
    if earlier:
        raise UsageError(
            f"{folder} holds patches already, such as {earlier[0].name}",
            "Remove them, or name another folder.",
        )
    series = series_for(session.source.tree(), Store(session.workspace).shipped_and_own())
    count = len(series.commits)
    files, written = {}, []
    for number, commit in enumerate(series.commits, 1):
        name = commit.file_name(number)
        files[folder / name] = commit.mail(number, count)
        written.append(
            {"file": name, "bugs": commit.bugs, "keeps_published": commit.keeps_published}
        )
    storage.write_together(files)
    summary = (
        f"{count} patch(es) for engine {session.source.label}, {len(series.left_out)} left out."
    )
    outcome = Outcome(compared=1, failures=len(series.left_out), summary=summary)
    document = {"patches": written, "present": series.present, "left_out": series.left_out}
    return telling(document, _series_lines(series, folder), outcome)


def _series_lines(series: Series, folder: Path) -> Iterator[str]:
    keeping = sum(commit.keeps_published for commit in series.commits)
    for number, commit in enumerate(series.commits, 1):
        if number == keeping + 1:
            yield f"Stop before {number:04d} to keep the published figures as they are."
        yield f"{commit.file_name(number)}  ({', '.join(commit.bugs)})"
    if series.present:
        yield f"The engine has {len(series.present)} fix(es) already."
    for bug, reason in series.left_out.items():
        yield f"{bug} is left out: {reason}"
    if series.commits:
        yield f"Next: git am {shlex.quote(str(folder))}/*.patch"


def check_records(store: Store) -> Reply:
    problems = store.problems()
    if not problems:
        store.renew_index()
    count = len(store.files())
    summary = f"{count} record(s), {f'{len(problems)} problem(s)' if problems else 'all valid'}."
    outcome = Outcome(compared=1, failures=len(problems), summary=summary)
    return telling({"records": count, "problems": problems}, problems, outcome)


def file_results(store: Store, paths: Sequence[Path]) -> Reply:
    filings = file_regressions(store, [load_run_results(path) for path in paths])
    filed = [_document(filing.record) | {"action": filing.action} for filing in filings]
    return telling({"filed": filed}, [str(f) for f in filings] or ["There is nothing to file."])


def _document(record: Record) -> Document:
    keys = ("id", "title", "status", "severity", "accepted")
    return {key: record.get(key) for key in keys} | {
        "file": record.path.name,
        "expected": record.listed,
    }
