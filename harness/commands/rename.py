"""`rename`: give a case another name, in all that knows it by name."""

import glob
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from harness import storage
from harness.bank.baselines import baseline_files, builds_with_baselines, load_baselines
from harness.bank.cases import Bank
from harness.bank.references import listed_runs
from harness.bank.scripts import named_files
from harness.bank.workspace import Workspace
from harness.bugs.store import Store
from harness.errors import UsageError
from harness.values.finding import Pin


def rename_case(workspace: Workspace, choice: str, name: str) -> str:
    """Returns the old name."""
    workspace.require_writable()
    store, bank = Store(workspace), Bank(workspace)
    case = bank.one(choice)
    if not (case.path and case.path.is_relative_to(workspace.series)):
        raise UsageError(f"{case.name} is not a file in series/, so its name is not ours to change")
    name = name.removeprefix("series/").removesuffix(case.path.suffix)
    if name != str(PurePosixPath(name)) or any(not p or p[0] == "." for p in name.split("/")):
        raise UsageError(f"{name!r} is not a name below series/")
    target = workspace.series / (name + case.path.suffix)
    if name in bank.names or target.exists():
        raise UsageError(f"another case is called {name}")
    beside = named_files(case.path) if case.script else []
    if left := [f.name for f in beside if f.parent != target.parent or f.stem == case.path.stem]:
        raise UsageError(
            f"{case.name} would be parted from {left[0]}, which it uses",
            "Move the files yourself, and `accept` the case under its new name.",
        )
    moves = {case.path: target}
    if (settings := case.path.with_suffix(".settings.yaml")).exists():
        moves[settings] = target.with_suffix(".settings.yaml")

    def renamed(pins: tuple[Pin, ...]) -> list[Pin]:
        return [replace(pin, case=name) if pin.case == case.name else pin for pin in pins]

    with workspace.locked():
        files: dict[Path, bytes | str | None] = {}
        digest = case.reference.sha256 if case.reference else None
        if listed := listed_runs(workspace).get(case.name):
            new = replace(listed, run=replace(listed.run, case=name))
            runs = tuple(new.run if run == listed.run else run for run in listed.manifest.runs)
            files[listed.file] = storage.yaml_text(replace(listed.manifest, runs=runs))
            if listed.run.out_sha256:
                moves[listed.local_report] = new.local_report
            else:
                digest = new.reference(None).sha256
        stored = builds_with_baselines(workspace)
        rows = {build: load_baselines(workspace, build).get(case.name) for build in stored}
        changes = {
            build: {
                case.name: None,
                name: replace(row, case=name, reference_sha256=row.reference_sha256 and digest),
            }
            for build, row in rows.items()
            if row
        }
        records = [
            record.updated(pins=renamed(record.pins), observed=renamed(record.observed))
            for record in store.records()
            if any(pin.case == case.name for pin in (*record.pins, *record.observed))
        ]
        files |= {new: old.read_bytes() for old, new in moves.items()}
        files |= dict.fromkeys(moves)
        # A .pre of the same name shares the settings.
        twins = case.path.parent.glob(glob.escape(case.path.stem) + ".[ip][nr][pe]")
        if any(twin != case.path for twin in twins):
            files.pop(settings, None)
        files |= baseline_files(workspace, changes)
        workspace.write_together(files | store.files_of(records))
    return case.name
