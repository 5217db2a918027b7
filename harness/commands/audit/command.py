"""`audit`: judge a release, write its evidence, and say whether it may ship."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from harness.commands.audit import bundle, release
from harness.commands.audit.signing import load_signer
from harness.commands.audit.waivers import Waiver
from harness.report import github
from harness.report.comparison import by_cause
from harness.report.documents import run_document
from harness.report.reply import Reply
from harness.report.run import page
from harness.report.terminal import show_run
from harness.subjects.program import Program
from harness.suite.filing import file_run
from harness.suite.session import Session


def audit_release(
    session: Session,
    out: Path,
    *,
    programs: Sequence[Program],
    key: Path | None,
    file: bool,
    waiver: Waiver,
) -> Reply:
    bundle.require_empty(out)
    signer = load_signer(key) if key else None
    audit = release.audit(session, programs, waiver)
    outcome, notes = audit.run.outcome, _notes(audit, programs)
    verdict = f"engine {session.source.label} {'may not' if outcome.exit_code else 'may'} ship"
    title = f"{outcome.status}: {verdict}."
    bundle.write_bundle(out, audit, page(audit.suite, audit.run, title, notes), signer)
    run = file_run(audit.suite, audit.run) if file else audit.run
    run = replace(run, rerun=session.rerun(audit.recipes))
    github.report_to_github(run)
    notes.append(f"The evidence is in {out}, {'signed' if signer else 'unsigned'}.")
    more = {
        "irreproducible": run.irreproducible,
        "faulty_wheels": run.faulty_wheels,
        "slowdowns": run.slowdowns,
        "untested_because": run.untested_because,
        "waived": audit.waived,
        "against": audit.against,
        "moves": audit.moves,
    }
    return Reply(
        lambda: run_document(run) | more,
        lambda: show_run(run, notes=notes),
        replace(
            outcome, tested=outcome.tested.replace(f"engine {session.source.label}", verdict, 1)
        ),
    )


def _notes(audit: release.Audit, programs: Sequence[Program]) -> list[str]:
    differing = audit.run.irreproducible
    lines = [f"Two clean compiles of {build} gave different binaries." for build in differing]
    lines = lines or ["Two clean compiles in different folders gave identical binaries."]
    lines += [*audit.run.faulty_wheels, *audit.run.slowdowns]
    for program in programs:
        own = audit.run.on(program.name).findings
        past = [f for f in own if f.case.reference and f.case.reference.report.estimates]
        same = sum(all(d.against != "reference" for d in f.differences) for f in past)
        lines.append(f"{program.name} reproduces {same} of {len(past)} preserved runs.")
    if audit.comparison and audit.comparison.compared:
        lines += by_cause(audit.comparison, cases=3)
    return lines
