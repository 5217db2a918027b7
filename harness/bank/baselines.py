"""reference_runs/baselines/<build>.jsonl: one accepted fit a line, sorted by case."""

from pathlib import Path
from urllib.parse import quote

import msgspec

from harness import storage
from harness.bank.workspace import Workspace
from harness.errors import FileError
from harness.values.finding import Baseline


def baseline_file(workspace: Workspace, build: str) -> Path:
    return workspace.references / "baselines" / f"{quote(build)}.jsonl"


def load_baselines(workspace: Workspace, build: str) -> dict[str, Baseline]:
    path = baseline_file(workspace, build)
    baselines: dict[str, Baseline] = {}
    for baseline in storage.load_lines(path, Baseline):
        if baselines.setdefault(baseline.case, baseline) is not baseline:
            raise FileError(path, None, f"has two lines for {baseline.case}", "Keep one of them.")
    return baselines


def update_baselines(workspace: Workspace, changes: dict[str, dict[str, Baseline | None]]) -> None:
    """Apply changes by build and case; None removes. What another run wrote meanwhile stays."""
    with storage.locked(workspace.references):
        files = {}
        for build, changed in changes.items():
            merged = load_baselines(workspace, build) | changed
            rows = [row for case in sorted(merged) if (row := merged[case])]
            files[baseline_file(workspace, build)] = msgspec.json.Encoder().encode_lines(rows)
        storage.write_together(files)
