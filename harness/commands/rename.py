"""`rename`: give a case another name, in all that knows it by name."""

import glob
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from harness import storage
from harness.bank.cases import Bank
from harness.bank.references import listed_runs
from harness.bank.scripts import named_files
from harness.bank.workspace import Workspace
from harness.bugs.store import Store
from harness.errors import UsageError
from harness.suite.stored import builds_with_baselines, files_to_store, load_baselines
from harness.values.finding import Baseline, Occurrence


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
    left = [f.name for f in beside if f.parent != target.parent or f.stem == case.path.stem]
    if left:
        raise UsageError(
            f"{case.name} would be parted from {left[0]}, which it uses",
            "Move the files yourself, and `accept` the case under its new name.",
        )
    moves = {case.path: target}
    settings = case.path.with_suffix(".settings.yaml")
    if settings.exists():
        moves[settings] = target.with_suffix(".settings.yaml")

    def renamed(occurrences: tuple[Occurrence, ...]) -> list[Occurrence]:
        return [replace(w, case=name) if w.case == case.name else w for w in occurrences]

    with workspace.locked():
        files: dict[Path, bytes | str | None] = {}
        digest = case.reference.sha256 if case.reference else None
        listed = listed_runs(workspace).get(case.name)
        if listed:
            new = replace(listed, run=replace(listed.run, case=name))
            runs = tuple(new.run if run == listed.run else run for run in listed.manifest.runs)
            files[listed.file] = storage.yaml_text(replace(listed.manifest, runs=runs))
            if listed.run.out_sha256:
                moves[listed.local_report] = new.local_report
            else:
                digest = new.reference(None).sha256
        changes: dict[str, dict[str, Baseline | None]] = {}
        for build in builds_with_baselines(workspace):
            baseline = load_baselines(workspace, build).get(case.name)
            if baseline:
                changes[build] = {case.name: None, name: _with_reference(baseline, digest)}
        records = [
            record.updated(expected=renamed(record.listed), observed=renamed(record.observed))
            for record in store.records()
            if any(where.case == case.name for where in (*record.listed, *record.observed))
        ]
        files |= {new: old.read_bytes() for old, new in moves.items()}
        files |= dict.fromkeys(moves)
        # A .pre of the same name shares the settings.
        twins = case.path.parent.glob(glob.escape(case.path.stem) + ".[ip][nr][pe]")
        if any(twin != case.path for twin in twins):
            files.pop(settings, None)
        workspace.write_together(files | files_to_store(workspace, changes, records))
    return case.name


def _with_reference(baseline: Baseline, digest: str | None) -> Baseline:
    """A reference that has only figures is known by a hash of them and of its case's name."""
    if baseline.rival:
        raise UsageError("its baseline has a merge conflict", "`fue-harness accept` resolves that.")
    if not baseline.input.reference_sha256:
        return baseline
    return replace(baseline, input=replace(baseline.input, reference_sha256=digest))
