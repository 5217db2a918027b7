"""`hunt`: search random models for faults that no accepted record explains."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from harness.bugs.store import Store
from harness.commands.hunt.examples import require_folder, save
from harness.commands.hunt.search import Extent, Find, Search
from harness.commands.hunt.sightings import Lookout
from harness.report.console import paragraph, say
from harness.report.reply import Document, Reply
from harness.suite.other_engine import other_subject
from harness.suite.session import Session
from harness.values.build import Build
from harness.values.outcome import Gap, Outcome


def hunt(session: Session, names: Sequence[str] | None, extent: Extent, out: Path) -> Reply:
    require_folder(out)
    builds = session.workspace.builds(names or ["wheel"] * bool(session.source.wheel))
    lookout = lookout_for(session, builds)
    search = Search(lookout, session.lab.progress)
    finds = [(find, save(find.model, out, _title(find))) for find in search.run(extent)]
    fresh = sum(not find.bugs for find, _ in finds)
    outcome = Outcome(
        compared=search.tried - search.tally["unfitted"],
        failures=fresh,
        gaps=tuple(_gaps(search)),
        summary=f"{search.tried} model(s) of seed {extent.seed} on "
        f"{', '.join(build.name for build in builds)}: "
        f"{fresh} new find(s), {len(finds) - fresh} known",
        tested=f"engine {session.source.label}"
        + (f", against {session.against}" if session.against else ""),
    )
    head = {
        "builds": [subject.provenance for subject in lookout.subjects],
        "seed": extent.seed,
        "tried": search.tried,
    }
    return Reply(
        lambda: head | {"finds": [_document(*pair) for pair in finds]},
        lambda: _show(finds),
        outcome,
    )


def lookout_for(session: Session, builds: Sequence[Build]) -> Lookout:
    base = session.base
    if not base.published:  # a package that is built here is set beside its like
        session = session.with_engine(replace(session.source, published={}))
    bases = {
        build.name: other_subject(session, base, build)
        for build in builds
        if base.digest_for(build) != session.source.digest_for(build)  # it is not its own control
    }
    workspace = session.workspace
    cores = [b.name for b in workspace.builds(workspace.build_names()) if b.subject == "core"]
    # The core's faults come and go with the arithmetic, wherever it is compiled.
    kin = {b.name: [b.baselines, *cores] if b.extension else [] for b in builds}
    known = Store(workspace).known()
    return Lookout(session.subjects(builds), bases, bool(session.against), known, kin)


def _gaps(search: Search) -> Iterator[Gap]:
    if count := search.tally["unfitted"]:
        yield Gap(f"{count} model(s) were not fitted", "the engine refused them", weight="stated")
    if count := search.tally["unchecked"]:
        what = f"The oracle left parts of {count} model(s) unchecked"
        yield Gap(what, "it abstains where it cannot know", weight="stated")


def _title(find: Find) -> str:
    fault = find.sighting.fault
    return " ".join([*find.bugs[:1], fault.check, fault.kind, fault.mark])


def _document(find: Find, file: Path) -> Document:
    return {
        "fault": str(find.sighting.fault),
        "count": find.count,
        "file": str(file),
        "observations": len(find.model.data),
        "free_parameters": len(find.model.seeds()),
        "bug": next(iter(find.bugs), None),
        "bugs": find.bugs,
        "builds": sorted(find.builds),
        "detail": find.sighting.detail,
    }


def _show(finds: Sequence[tuple[Find, Path]]) -> None:
    for find, file in finds:
        known = f"known as {' or '.join(find.bugs)}" if find.bugs else "NEW"
        paragraph(f"{known}: {find.sighting.fault}", "yellow" if find.bugs else "bold red")
        paragraph(f"  {find.count} model(s), on {', '.join(sorted(find.builds))}")
        size = f"{len(find.model.data)} observations, {len(find.model.seeds())} free"
        say(f"  {file} ({size})")
        paragraph(f"  on {' and '.join(find.sighting.builds)}: {find.sighting.detail}")
        say()
    if not all(find.bugs for find, _ in finds):
        paragraph("`fue-harness fit FILE` shows a find, and `fue-harness add FILE` keeps it.")
