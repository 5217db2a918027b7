"""Load and save a workspace's baselines, whichever format it has them in."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from harness import storage
from harness.bank.baselines import BaselineFolder, Changes, baseline_files, baseline_folder
from harness.bank.git_rules import attribute_files
from harness.bank.workspace import Workspace
from harness.bugs.record import Record
from harness.bugs.store import Store
from harness.errors import FileError
from harness.format1 import baselines as format1
from harness.values.checks import BASELINE
from harness.values.finding import Acceptance, Baseline


def has_baselines(workspace: Workspace, build: str) -> bool:
    files = storage.visible_files(baseline_folder(workspace, build))
    return any(files) or build in format1.builds(workspace)


def builds_with_baselines(workspace: Workspace) -> list[str]:
    """Their names, and those of the ready-made programs that have baselines."""
    names = {unquote(folder.name) for folder in workspace.baselines.glob("[!.]*/")}
    names = {name for name in names if has_baselines(workspace, name)}
    old_builds = format1.builds(workspace)
    if old_builds:
        names.update(old_builds, _builds_with_pinned_results(workspace))
    return sorted(names)


def load_baselines(workspace: Workspace, build: str) -> Mapping[str, Baseline]:
    """Those that the build has of its own, by case."""
    folder = BaselineFolder(workspace, build)
    old_builds = format1.builds(workspace)
    if not old_builds:
        return folder
    if folder and build in old_builds:
        raise FileError(
            format1.file_of(workspace, build),
            None,
            "is of format 1, and these baselines were converted already",
            "Delete it, and let `fue-harness accept` show what it would have changed.",
        )
    return folder or _of_format_1(workspace, build)


def baseline_hashes(workspace: Workspace, build: str) -> dict[str, str]:
    """The hash of each file that holds a build's baselines, by its path in the workspace."""
    files = [*BaselineFolder(workspace, build).files.values(), format1.file_of(workspace, build)]
    return {
        file.relative_to(workspace.root).as_posix(): storage.sha256(file.read_bytes())
        for file in files
        if file.exists()
    }


def files_to_store(
    workspace: Workspace, changes: Changes, records: Sequence[Record]
) -> dict[Path, str | None]:
    """The files that hold these baselines and records. All of format 1 is converted with them.

    Call it under the workspace's lock, so that what another run wrote meanwhile stays.
    """
    store = Store(workspace)
    files: dict[Path, str | None] = {**attribute_files(workspace)}
    if format1.builds(workspace):
        accepted = [record for record in store.records() if record.expected]
        builds = builds_with_baselines(workspace)
        files |= baseline_files(workspace, {b: load_baselines(workspace, b) for b in builds})
        files |= format1.obsolete_files(workspace)
        converted = [record.updated(expected=record.listed) for record in accepted]
        records = [*converted, *records]
    return files | baseline_files(workspace, changes) | store.files_of(records)


def _builds_with_pinned_results(workspace: Workspace) -> set[str]:
    expected = [where for record in Store(workspace).records() for where in record.expected]
    builds = {where.build for where in expected if where.check == BASELINE}
    return {build for build in builds if load_baselines(workspace, build)}


def _of_format_1(workspace: Workspace, build: str) -> dict[str, Baseline]:
    """Its records held the results that were expected to differ from the baselines."""
    own = format1.load(workspace, build)
    pins = []
    for record in Store(workspace).records():
        for pin in record.format_1_pins() if record.is_accepted else ():
            if (pin.build, pin.against) == (build, "baseline"):
                pins.append((pin, _acceptance(record)))
    if pins and not own and build in workspace.build_names():
        shared = workspace.build(build).baselines
        return format1.pinned(format1.load(workspace, shared), pins)
    return own | format1.pinned(own, pins)


def _acceptance(record: Record) -> Acceptance:
    return Acceptance(
        reason=record.get("accepted"),
        date=record.get("reported"),
        engine=record.get("seen_in") or record.get("found_in"),
        engine_sha256="",
        bug=record.id,
    )
