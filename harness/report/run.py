"""A whole run, as a command's reply and as a page."""

from collections.abc import Sequence

from harness.bugs.store import Store
from harness.report import documents, terminal
from harness.report.agreement import agreement_document, agreement_lines
from harness.report.reply import Document, Reply
from harness.suite.agreement import Agreement, agreements
from harness.suite.disagreements import trace_disagreements
from harness.suite.suite import Suite
from harness.values.run import Run


def run_reply(run: Run, verbose: bool = False, with_programs: Sequence[Agreement] = ()) -> Reply:
    notes = list(agreement_lines(with_programs))
    return Reply(
        lambda: whole_document(run, with_programs),
        lambda: terminal.show_run(run, verbose, notes),
        run.outcome,
    )


def whole_document(run: Run, with_programs: Sequence[Agreement]) -> Document:
    document = documents.run_document(run)
    if with_programs:
        document["agreement"] = agreement_document(with_programs)
    return document


def page(suite: Suite, run: Run, title: str = "", notes: Sequence[str] = ()) -> str:
    from harness.report.pages import run_page  # slow to import

    records = Store(suite.session.workspace).records()
    notes = [*notes, *agreement_lines(agreements(run, suite.known))]
    return run_page(run, trace_disagreements(suite, run), records, title, notes)
