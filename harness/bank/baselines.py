"""reference_runs/baselines/<build>.jsonl: one accepted fit a line, sorted by case."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from harness import storage
from harness.bank.workspace import Workspace
from harness.errors import FileError
from harness.values.finding import Baseline
from harness.values.fit import Fit

_BULK_DIGITS = 10  # far finer than the tolerances of residuals and covariances


def baseline_file(workspace: Workspace, build: str) -> Path:
    return workspace.references / "baselines" / f"{build}.jsonl"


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
        for build, changed in changes.items():
            merged = load_baselines(workspace, build) | changed
            rows = (merged[case] for case in sorted(merged))
            content = b"".join(msgspec.json.encode(row) + b"\n" for row in rows if row)
            storage.write_atomically(baseline_file(workspace, build), content)


def storable(fit: Fit) -> Fit:
    def shortened(values: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(float(f"{value:.{_BULK_DIGITS}g}") for value in values)

    bulk = {"residuals": shortened(fit.residuals), "covariance": shortened(fit.covariance)}
    return replace(fit, trace=(), cpu_seconds=0.0, **bulk)
