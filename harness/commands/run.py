"""`run`: judge the bank, file what is new, and write the reports that were asked for."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness import storage
from harness.bugs.store import Store
from harness.report import console, documents, github, terminal
from harness.report.agreement import agreement_document, agreement_lines
from harness.report.reply import Document, Reply
from harness.suite.agreement import Agreement, agreements
from harness.suite.changes import with_changes
from harness.suite.disagreements import trace_disagreements
from harness.suite.filing import file_run
from harness.suite.suite import Suite
from harness.values.run import Run


class Reports(NamedTuple):
    """The files that a run writes."""

    results: Path | None = None
    junit: Path | None = None
    html: Path | None = None


def run_bank(
    suite: Suite,
    reports: Reports,
    *,
    strict: bool,
    file: bool,
    record: bool,
    verbose: bool,
    stop_at_failure: bool,
) -> Reply:
    if record:
        suite.session.workspace.require_writable()
    run = suite.run(strict=strict, stop_at_failure=stop_at_failure)
    # The search for untested changes fits every case again, and would wait for the same hangs.
    has_hung = any(finding.fit and finding.fit.status == "timeout" for finding in run.failures)
    if not (has_hung or (stop_at_failure and run.outcome.exit_code)):
        run = with_changes(suite, run)
    run = _with_known_faults(suite, run)
    run = file_run(suite, run) if file else run
    if record:
        from harness.commands.drift.recording import record_run

        record_run(suite, run)
    with_programs = agreements(run, suite.known)
    files: dict[Path, bytes | str] = {}
    if reports.results:
        files[reports.results] = console.json_text(_document(run, with_programs))
    if reports.junit:
        from harness.report.junit import junit_xml

        files[reports.junit] = junit_xml(run)
    if reports.html:
        files[reports.html] = page(suite, run)
    storage.write_together(files)
    github.report_to_github(run)
    return run_reply(run, verbose, with_programs)


def _with_known_faults(suite: Suite, run: Run) -> Run:
    """Only in new cases. Where a case was sound before, the change is the likelier cause."""
    if not (new := [f for f in run.failures if f.verdict in ("new", "input_changed")]):
        return run
    from harness.suite.recognising import costly_shortcuts, known_faults  # slow to import

    store = Store(suite.session.workspace)
    lines = (line for f in new for line in known_faults(store, f, costly_shortcuts(f)))
    return replace(run, recognised=tuple(dict.fromkeys(lines)))


def run_reply(run: Run, verbose: bool = False, with_programs: Sequence[Agreement] = ()) -> Reply:
    notes = list(agreement_lines(with_programs))
    return Reply(
        lambda: _document(run, with_programs),
        lambda: terminal.show_run(run, verbose, notes),
        run.outcome,
    )


def _document(run: Run, with_programs: Sequence[Agreement]) -> Document:
    document = documents.run_document(run)
    if with_programs:
        document["agreement"] = agreement_document(with_programs)
    return document


def page(suite: Suite, run: Run, title: str = "", notes: Sequence[str] = ()) -> str:
    from harness.report.pages import run_page  # slow to import

    records = Store(suite.session.workspace).records()
    notes = [*notes, *agreement_lines(agreements(run, suite.known))]
    return run_page(run, trace_disagreements(suite, run), records, title, notes)
