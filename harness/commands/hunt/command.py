"""`hunt`: search random models and sequences for faults that no accepted record explains."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from harness.bugs.store import Store
from harness.commands.hunt.examiner import Examiner, ends_apart
from harness.commands.hunt.search import Extent, Find, ModelSearch
from harness.commands.hunt.sequences import SequenceFind, SequenceSearch
from harness.errors import EvidenceError, HarnessError, StoppedError
from harness.report.console import paragraph, say
from harness.report.reply import Document, Reply
from harness.search.examples import require_folder, save, save_text
from harness.subjects.hangs import MOST_IN_A_ROW
from harness.suite.other_engine import other_subject
from harness.suite.session import Session
from harness.values.build import Build
from harness.values.checks import NAMED_CHECK_CODE, REFERENCE, STATE
from harness.values.finding import Occurrence
from harness.values.outcome import Gap, Outcome

_SHARE_OF_SEQUENCES = 0.1  # of --seconds
_Saved = tuple[Find | SequenceFind, Path | None]


def hunt(session: Session, names: Sequence[str] | None, extent: Extent, out: Path) -> Reply:
    require_folder(out)
    builds = session.workspace.builds(names or (["wheel"] if session.source.wheel else None))
    examiner = examiner_for(session, builds)
    search = ModelSearch(examiner, session.factory.progress)
    sequences = SequenceSearch(examiner, session.factory.progress)
    error: HarnessError | None = None
    try:
        _search(search, sequences, extent)
    except KeyboardInterrupt:
        error = StoppedError(f"the search was interrupted after {search.tried} model(s)")
    except HarnessError as failure:
        error = failure
    finds: list[_Saved] = []
    every_find: list[Find | SequenceFind] = [*search.finds, *sequences.finds]
    for find in sorted(every_find, key=lambda find: bool(find.bugs)):
        try:
            finds.append((find, _save(find, out)))
        except EvidenceError as failure:
            finds.append((find, None))
            error = error or EvidenceError(failure.cause, "Give --out a folder that is writable.")
    new = sum(not find.bugs for find, _ in finds)
    against = f", against {session.against}" if session.against else ""
    outcome = Outcome(
        compared=search.tried - search.tally["unfitted"],
        failures=new,
        gaps=(*_gaps(search, extent, session.factory.pace.timeout), *_gaps_of_sequences(sequences)),
        summary=f"{search.tried} model(s) and {sequences.tried} sequence(s) "
        f"of seed {extent.seed} on "
        f"{', '.join(build.name for build in builds)}: "
        f"{new} new fault(s), {len(finds) - new} known",
        tested=f"engine {session.source.label}{against}",
    )
    head = {
        "builds": [subject.provenance for subject in examiner.subjects],
        "seed": extent.seed,
        "tried": search.tried,
        "sequences": sequences.tried,
    }
    return Reply(
        lambda: head | {"finds": [_document(*pair) for pair in finds]},
        lambda: _show(finds),
        outcome,
        error,
    )


def _search(models: ModelSearch, sequences: SequenceSearch, extent: Extent) -> None:
    seconds = None
    if extent.seconds and extent.sequences != 0:
        seconds = _SHARE_OF_SEQUENCES * extent.seconds
        extent = extent._replace(seconds=extent.seconds - seconds)
    models.run(extent)
    may_hang = models.abandoned or models.tally["not run"]
    if not may_hang:
        sequences.run(extent.seed, extent.sequences, seconds)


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
    count = search.tally["unfitted"]
    if count:
        yield Gap(f"{count} model(s) were not fitted", "the engine refused them", weight="stated")
    if search.skipped:
        counts = (f"{code} for {count} model(s)" for code, count in search.skipped.most_common())
        yield Gap("Some checks were skipped", ", ".join(counts), weight="stated")


def _gaps_of_sequences(search: SequenceSearch) -> Iterator[Gap]:
    if search.ran_out_of_time:
        what = "A sequence was not finished, or not fully shrunk"
        remedy = "To finish it, give --models and --sequences in place of --seconds."
        yield Gap(what, "--seconds ran out", remedy, "stated")
    if search.unchecked:
        what = f"{search.unchecked} sequence(s) were not checked"
        yield Gap(what, "their fits crash or hang even alone", weight="stated")


def _save(find: Find | SequenceFind, folder: Path) -> Path | None:
    fault = find.shown.fault
    if isinstance(find, Find):
        title = " ".join([*find.bugs[:1], fault.check, fault.kind, fault.mark])
        return save(find.model, folder, title)
    if not find.example:
        return None
    script = find.example.as_script(f"From the sequence {find.case.name}: {_fault_of(find)}.")
    return save_text(script, folder, fault.check.removeprefix(NAMED_CHECK_CODE), ".py")


def _fault_of(find: Find | SequenceFind) -> str:
    fault = find.shown.fault
    # The mark of a sequence of fits is that of the whole sequence, and not of its example.
    return str(fault._replace(mark="") if fault.check == STATE else fault)


def _document(find: Find | SequenceFind, file: Path | None) -> Document:
    document: Document = {
        "fault": _fault_of(find),
        "count": find.count,
        "file": str(file) if file else None,
        "bug": next(iter(find.bugs), None),
        "bugs": find.bugs,
        "builds": sorted(find.builds),
    }
    if isinstance(find, SequenceFind):
        statements = find.example.history if find.example else None
        return document | {"statements": statements, "detail": str(find.shown)}
    return document | {
        "observations": len(find.model.data),
        "free_parameters": len(find.model.seeds()),
        "detail": find.shown.detail,
    }


def _show(finds: Sequence[_Saved]) -> None:
    for find, file in finds:
        known = f"known as {' or '.join(find.bugs)}" if find.bugs else "NEW"
        paragraph(f"{known}: {_fault_of(find)}", "yellow" if find.bugs else "bold red")
        if isinstance(find, Find):
            _show_model(find, file)
        else:
            _show_sequence(find, file)
        say()
    if not all(find.bugs for find, _ in finds):
        paragraph(
            "`fue-harness fit FILE` shows the fault of a model, and `python FILE` that of a "
            "script. `fue-harness add FILE` makes either a case."
        )


def _show_model(find: Find, file: Path | None) -> None:
    paragraph(f"  {find.count} model(s), on {', '.join(sorted(find.builds))}")
    size = f"{len(find.model.data)} observations, {len(find.model.seeds())} free parameters"
    say(f"  {file or 'its example could not be saved'} ({size})")
    paragraph(f"  on {' and '.join(find.shown.builds)}: {find.shown.detail}")


def _show_sequence(find: SequenceFind, file: Path | None) -> None:
    paragraph(f"  {find.count} sequence(s), on {', '.join(sorted(find.builds))}")
    if find.example:
        size = f"{len(find.example.history)} statements"
        say(f"  {file or 'its example could not be saved'} ({size})")
    paragraph(f"  in {find.case.name} on {find.subject.name}: {find.shown}")
