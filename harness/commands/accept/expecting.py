"""`accept --expect-failures`: file the faults, accept their records, and then the other changes."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from harness.accepting.failures import accept_records
from harness.accepting.records import Settlement
from harness.bugs.record import SEVERITIES, Record
from harness.commands.accept.command import Accepted, accept_run, run_to_accept
from harness.errors import UsageError
from harness.report import changes
from harness.report.console import outline
from harness.report.reply import Reply
from harness.subjects.program import Program
from harness.suite.filing import file_findings
from harness.suite.session import Session
from harness.suite.suite import Suite
from harness.values.change import from_baselines
from harness.values.finding import Finding

_RECORDS_SHOWN, _CASES_SHOWN = 8, 2


def accept_with_failures(
    session: Session, select: Callable[[Session], Suite], reason: str | None, strict: bool
) -> Reply:
    session.workspace.require_writable()
    if not (reason and reason.strip()):
        raise UsageError(
            "--expect-failures needs a reason",
            "Add --reason TEXT. To see the faults first: fue-harness run --no-file",
        )
    records: dict[str, Record] = {}
    stored: list[Finding] = []
    refused_before: set[tuple[str, str]] = set()
    # A hang keeps other cases from being run, so accepting it can bring more faults to light.
    while True:
        suite = select(session.anew())
        run = run_to_accept(suite, strict)
        refused = [finding for finding in run.findings if finding.obstacle and finding.to_file]
        if {finding.result for finding in refused} <= refused_before:
            break
        refused_before.update(finding.result for finding in refused)
        filings = file_findings(suite, replace(run, findings=tuple(refused)))
        programs = [recipe for recipe in suite.recipes.values() if isinstance(recipe, Program)]
        bugs = [filing.record.id for filing in filings]
        accepted, results = accept_records(session.anew(), bugs, reason, programs)
        records |= {record.id: record for record in accepted}
        stored += results
    rest = accept_run(suite, run, reason)
    # Where the rest is refused, only the results of the records were stored.
    stored += [] if rest.error else rest.stored
    expecting = [Settlement(record, "accepted") for record in records.values()]
    whole = Accepted(run, stored, [*expecting, *rest.settled])
    return Reply(
        whole.document,
        lambda: outline(_screen(list(records.values()), stored, rest.settled)),
        whole.outcome(),
        rest.error,
    )


def _screen(
    records: Sequence[Record], stored: Sequence[Finding], settled: Sequence[Settlement]
) -> Iterator[str]:
    yield from changes.what_matters(from_baselines(stored), _CASES_SHOWN)
    if records:
        yield f"{len(records)} record(s) now hold the expected failures:"
    ranks = {severity: rank for rank, severity in enumerate(SEVERITIES)}
    gravest_first = sorted(records, key=lambda record: -ranks.get(record.get("severity"), 0))
    rows = [f"{record.id} {record.get('title')}" for record in gravest_first]
    yield from (f"  {row}" for row in changes.at_most(_RECORDS_SHOWN, rows, "(`bugs list`)"))
    closed = [record.id for record, _ in settled if not record.is_open]
    narrowed = [record.id for record, _ in settled if record.is_open]
    if closed:
        yield f"Closed: {', '.join(closed)}"
    if narrowed:
        yield f"Now expected in fewer cases: {', '.join(narrowed)}"
    if stored:
        yield "`git diff` shows each number and line that changed in the baselines."
