"""reference_runs/baselines/<build>.jsonl: one accepted fit a line, sorted by case."""

import datetime
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec
from msgspec.structs import replace

from harness import storage
from harness.bank.git_rules import attribute_files
from harness.bank.workspace import Workspace
from harness.errors import FileError
from harness.values.build import Provenance
from harness.values.finding import Baseline, Case, Review
from harness.values.fit import Fit
from harness.values.text import visible

_SHOWN = 4  # parameters, in a readable line


def baseline_file(workspace: Workspace, build: str) -> Path:
    return workspace.references / "baselines" / f"{quote(build)}.jsonl"


def has_baselines(workspace: Workspace, build: str) -> bool:
    path = baseline_file(workspace, build)
    return path.is_file() and path.stat().st_size > 0


def builds_with_baselines(workspace: Workspace) -> list[str]:
    """Their names, and those of the ready-made programs that have baselines."""
    names = (unquote(path.stem) for path in workspace.references.glob("baselines/*.jsonl"))
    return sorted(name for name in names if has_baselines(workspace, name))


def load_baselines(workspace: Workspace, build: str) -> dict[str, Baseline]:
    """A merge of two branches can leave two lines for a case. The one accepted last holds."""
    path = baseline_file(workspace, build)
    baselines: dict[str, Baseline] = {}
    for row in sorted(storage.load_lines(path, Baseline), key=lambda row: row.accepted):
        earlier = baselines.get(row.case)
        if earlier and earlier.accepted == row.accepted and earlier.fit != row.fit:
            cause = f"has two lines for {row.case}, with different results and the same date"
            raise FileError(path, None, cause, "Delete one of them.")
        baselines[row.case] = row
    return dict(sorted(baselines.items()))


def baseline_of(
    case: Case, made: Provenance, fit: Fit, review: Review, reason: str = ""
) -> Baseline:
    return Baseline(
        format=storage.FORMAT,
        case=case.name,
        input_sha256=case.sha256 or "",
        model_sha256=case.request().model.digest(),
        reference_sha256=case.reference.sha256 if case.reference else None,
        settings=case.settings,
        engine=made.engine,
        engine_sha256=made.engine_sha256,
        platform=made.platform(),
        accepted=datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds"),
        reason=reason,
        review=review,
        fit=fit.stored(),
    )


def baseline_files(
    workspace: Workspace, changes: Mapping[str, Mapping[str, Baseline | None]]
) -> dict[Path, bytes | str]:
    """The files that hold these changes by build and case, where None removes.

    Call it under the lock of the references, so that what another run wrote meanwhile stays.
    """
    files: dict[Path, bytes | str] = {}
    for build, changed in changes.items():
        merged = {**load_baselines(workspace, build), **changed}
        rows = [row for case in sorted(merged) if (row := merged[case])]
        path = baseline_file(workspace, build)
        files[path] = msgspec.json.Encoder().encode_lines(rows)
        files[path.with_suffix(".txt")] = "".join(map(_readable, rows))
    if files:
        files.update(attribute_files(workspace))
    return files


def _readable(row: Baseline) -> str:
    """One line, whose last hash covers all that it does not show."""
    fit = row.fit
    shown = [visible(row.case), visible(fit.in_words()).replace(" iterations", " its")]
    for label, values in (("est", fit.estimates), ("se", fit.std_errors)):
        if values:
            more = " …" if len(values) > _SHOWN else ""
            shown.append(f"{label} {' '.join(f'{v:.7g}' for v in values[:_SHOWN])}{more}")
    held = replace(
        row, engine="", engine_sha256="", platform="", accepted="", reason="", review=Review()
    )
    return " | ".join([*shown, storage.sha256(msgspec.json.encode(held))[:6]]) + "\n"
