"""reference_runs/history.jsonl: what recorded runs measured, and when a chart was reset."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from harness import storage
from harness.bank.workspace import Workspace


class Entry(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """One build in one run. Cases are keyed by a hash of their input, so a new input is new."""

    format: int
    event: Literal["run", "reset"]
    time: str
    build: str
    reason: str = ""
    passed: bool = False
    engine: str = ""
    binary_sha256: str = ""
    cpu: str = ""
    cases: str = ""  # a hash of all that were fitted
    cpu_ratio: float = 0.0  # the engine's time over that of a fixed workload
    iterations: dict[str, float] = {}
    distances: dict[str, float] = {}  # of logL from the reference


def history_file(workspace: Workspace) -> Path:
    return workspace.references / "history.jsonl"


def load_history(workspace: Workspace) -> list[Entry]:
    """In order of time, which a merge of two branches does not keep."""
    return sorted(storage.load_lines(history_file(workspace), Entry), key=lambda entry: entry.time)


def append_history(workspace: Workspace, entries: Sequence[Entry]) -> None:
    """The file is replaced whole, since a kill could tear an appended line."""
    workspace.require_writable()
    path = history_file(workspace)
    with storage.locked(workspace.references):
        earlier = storage.read_stored(path).rstrip() if path.exists() else ""
        lines = [earlier, *(msgspec.json.encode(entry).decode() for entry in entries)]
        storage.write_atomically(path, "".join(f"{line}\n" for line in lines if line))
