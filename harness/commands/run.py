"""`run`: judge the bank, file what is new, and write the reports that were asked for."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness import storage
from harness.bugs.store import Store
from harness.report import console, github
from harness.report.reply import Reply
from harness.report.run import page, run_reply, whole_document
from harness.suite.agreement import agreements
from harness.suite.changes import with_changes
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
    if file:
        run = file_run(suite, run)
    if record:
        from harness.drift.recording import record_run

        record_run(suite, run)
    with_programs = agreements(run, suite.known)
    files: dict[Path, bytes | str] = {}
    if reports.results:
        files[reports.results] = console.json_text(whole_document(run, with_programs))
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
    new = [finding for finding in run.failures if finding.verdict in ("new", "input_changed")]
    if not new:
        return run
    from harness.suite.recognising import costly_shortcuts, known_faults  # slow to import

    store = Store(suite.session.workspace)
    lines = (line for f in new for line in known_faults(store, f, costly_shortcuts(f)))
    return replace(run, recognised=tuple(dict.fromkeys(lines)))
