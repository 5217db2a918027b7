"""`hunt`: search random models for faults that no accepted record explains."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from harness.bugs.store import Store
from harness.commands.hunt.examiner import Examiner, ends_apart
from harness.commands.hunt.examples import require_folder, save
from harness.commands.hunt.search import Extent, Find, ModelSearch
from harness.errors import EvidenceError, HarnessError, StoppedError
from harness.report.console import paragraph, say
from harness.report.reply import Document, Reply
from harness.subjects.hangs import MOST_IN_A_ROW
from harness.suite.other_engine import other_subject
from harness.suite.session import Session
from harness.values.build import Build
from harness.values.checks import REFERENCE
from harness.values.finding import Occurrence
from harness.values.outcome import Gap, Outcome


def hunt(session: Session, names: Sequence[str] | None, extent: Extent, out: Path) -> Reply:
    require_folder(out)
    builds = session.workspace.builds(names or (["wheel"] if session.source.wheel else None))
    examiner = examiner_for(session, builds)
    search = ModelSearch(examiner, session.factory.progress)
    error: HarnessError | None = None
    try:
        search.run(extent)
    except KeyboardInterrupt:
        error = StoppedError(f"the search was interrupted after {search.tried} model(s)")
    except HarnessError as failure:
        error = failure
    finds: list[tuple[Find, Path | None]] = []
    for find in search.finds:
        try:
            finds.append((find, save(find.model, out, _title(find))))
        except EvidenceError as failure:
            finds.append((find, None))
            error = error or EvidenceError(failure.cause, "Give --out a folder that is writable.")
    new = sum(not find.bugs for find, _ in finds)
    against = f", against {session.against}" if session.against else ""
    outcome = Outcome(
        compared=search.tried - search.tally["unfitted"],
        failures=new,
        gaps=tuple(_gaps(search, extent, session.factory.pace.timeout)),
        summary=f"{search.tried} model(s) of seed {extent.seed} on "
        f"{', '.join(build.name for build in builds)}: "
        f"{new} new fault(s), {len(finds) - new} known",
        tested=f"engine {session.source.label}{against}",
    )
    head = {
        "builds": [subject.provenance for subject in examiner.subjects],
        "seed": extent.seed,
        "tried": search.tried,
    }
    return Reply(
        lambda: head | {"finds": [_document(*pair) for pair in finds]},
        lambda: _show(finds),
        outcome,
        error,
    )


def examiner_for(session: Session, builds: Sequence[Build]) -> Examiner:
    base = session.base
    if not base.published:  # the base is built here, so compare it with a package built here
        session = session.with_engine(replace(session.source, published={}))
    bases = {
        build.name: other_subject(session, base, build)
        for build in builds
        if base.digest_for(build) != session.source.digest_for(build)
    }
    workspace = session.workspace
    cores = [b.name for b in workspace.builds(workspace.build_names()) if b.subject == "core"]
    # The core's faults come and go with the arithmetic, wherever it is compiled.
    related_builds = {b.name: [b.baselines, *cores] if b.extension else [] for b in builds}
    known = Store(workspace).known()
    return Examiner(
        session.subjects(builds),
        bases,
        bool(session.against),
        known,
        related_builds,
        same_answer=[(build.name, build.baselines) for build in builds if build.baselines],
        converging_apart=[
            entry for entry in known.entries if _converges_apart(session, entry.where)
        ],
    )


def _converges_apart(session: Session, where: Occurrence) -> bool:
    if not ends_apart(where, REFERENCE):
        return False
    baseline = session.baselines(where.build).get(where.case)
    return bool(baseline and baseline.fit.converged)


def _gaps(search: ModelSearch, extent: Extent, timeout: float) -> Iterator[Gap]:
    if search.abandoned:
        yield Gap(
            f"{len(search.abandoned)} model(s) were not checked",
            f"they were still being fitted when --seconds ran out, so the engine may hang; "
            f"a fit counts as hung only after {timeout:g} s",
            f"To find out, give --seed {extent.seed} --models {search.abandoned.stop} "
            "and a short --timeout, in place of --seconds.",
        )
    if search.tally["not run"]:
        reason = f"{MOST_IN_A_ROW} fits in a row took over {timeout:g} s"
        yield Gap("The remaining models were not run", reason)
    if search.finds and not search.all_shrunk:
        yield Gap("The examples are not fully shrunk", "the search ended early", weight="stated")
    if count := search.tally["unfitted"]:
        yield Gap(f"{count} model(s) were not fitted", "the engine refused them", weight="stated")
    if search.skipped:
        counts = (f"{code} for {count} model(s)" for code, count in search.skipped.most_common())
        yield Gap("Some checks were skipped", ", ".join(counts), weight="stated")


def _title(find: Find) -> str:
    fault = find.shown.fault
    return " ".join([*find.bugs[:1], fault.check, fault.kind, fault.mark])


def _document(find: Find, file: Path | None) -> Document:
    return {
        "fault": str(find.shown.fault),
        "count": find.count,
        "file": str(file) if file else None,
        "observations": len(find.model.data),
        "free_parameters": len(find.model.seeds()),
        "bug": next(iter(find.bugs), None),
        "bugs": find.bugs,
        "builds": sorted(find.builds),
        "detail": find.shown.detail,
    }


def _show(finds: Sequence[tuple[Find, Path | None]]) -> None:
    for find, file in finds:
        known = f"known as {' or '.join(find.bugs)}" if find.bugs else "NEW"
        paragraph(f"{known}: {find.shown.fault}", "yellow" if find.bugs else "bold red")
        paragraph(f"  {find.count} model(s), on {', '.join(sorted(find.builds))}")
        size = f"{len(find.model.data)} observations, {len(find.model.seeds())} free parameters"
        say(f"  {file or 'its example could not be saved'} ({size})")
        paragraph(f"  on {' and '.join(find.shown.builds)}: {find.shown.detail}")
        say()
    if not all(find.bugs for find, _ in finds):
        paragraph(
            "`fue-harness fit FILE` shows the fault, and `fue-harness add FILE` makes it a case."
        )
