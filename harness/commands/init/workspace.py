"""`init`: make a workspace, in a folder that may already hold the engine's own bug records."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from harness import storage
from harness.bank.baselines import baseline_folder
from harness.bank.git_rules import attribute_files, ignore_files
from harness.bank.workspace import (
    AUDIT_BUILDS,
    OTHER_PLATFORMS,
    RECORDS,
    RECORDS_APART,
    SECOND_ENGINE,
    SHIPPED,
    Workspace,
    is_wheel_name,
    is_workspace,
)
from harness.errors import UsageError
from harness.suite.stored import builds_with_baselines
from harness.toolchain.checkout import Checkout


def init_workspace(folder: Path, with_bank: bool) -> None:
    """Files that are already there stay."""
    if is_workspace(folder):
        raise UsageError(f"{folder} is a workspace already")
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder")
    workspace = Workspace(folder)
    if (folder / RECORDS).exists() or Checkout.holding(folder.resolve()) == (folder.resolve(),):
        (folder / RECORDS_APART).mkdir(exist_ok=True)  # bugs/ is the engine's own tracker
    files: dict[Path, bytes | str] = {**ignore_files(workspace)}
    shipped = []
    if with_bank:
        shipped = [SHIPPED / "series/.gitattributes"]
        shipped += _bank_files()
        records = storage.visible_files(Workspace(SHIPPED).bugs)
        files |= {workspace.bugs / file.name: file.read_bytes() for file in records}
    # engines.yaml marks a workspace, so it comes last.
    shipped += sorted((SHIPPED / "builds").glob("*.yaml"), key=lambda file: file.stem == "engines")
    kept = (file for file in shipped if file.name != "generate.py" and file.suffix != ".pyc")
    files |= {folder / file.relative_to(SHIPPED): file.read_bytes() for file in kept}
    new = {path: content for path, content in files.items() if not path.exists()}
    storage.write_together({**attribute_files(workspace), **_unignoring(workspace), **new})


def _bank_files() -> Iterator[Path]:
    """`accept` renews every build that has baselines, so only those of `run` and `audit` come."""
    bank = Workspace(SHIPPED)
    yield from storage.visible_files(bank.series)
    for file in storage.visible_files(bank.references):
        if not file.is_relative_to(bank.baselines):
            yield file
    wheels = filter(is_wheel_name, builds_with_baselines(bank))
    for build in (*AUDIT_BUILDS, *OTHER_PLATFORMS, SECOND_ENGINE, *wheels):
        yield from storage.visible_files(baseline_folder(bank, build))


def _unignoring(workspace: Workspace) -> dict[Path, bytes]:
    """Git never looks inside an ignored folder, so the exception must be written in its parent."""
    checkout = Checkout.holding(workspace.root.resolve())
    if not checkout:
        return {}
    files: dict[Path, bytes] = {}
    for path in checkout.ignored_folders(Workspace(workspace.root.resolve()).folders):
        rules = path.with_name(".gitignore")
        before = files.get(rules) or (rules.read_bytes() if rules.exists() else b"")
        if before and not before.endswith(b"\n"):
            before += b"\n"
        name = re.sub(rb"[][*?\\]", rb"\\\g<0>", os.fsencode(path.name))
        files[rules] = before + b"!/" + name + b"/\n"
    return files
