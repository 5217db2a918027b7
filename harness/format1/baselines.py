"""reference_runs/baselines/BUILD.jsonl, which held all the baselines of a build, one a line."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from harness import storage
from harness.bank.git_rules import attribute_files
from harness.bank.workspace import Workspace
from harness.errors import FileError
from harness.format1.pins import Pin
from harness.values.finding import Acceptance, Band, Baseline, CaseInput, Format1, Review
from harness.values.fit import Fit, Settings

_MERGE_RULES = ("baselines/*.jsonl merge=union", "baselines/*.txt merge=union")


class _Row(Struct, frozen=True, kw_only=True):
    case: str
    input_sha256: str
    model_sha256: str
    reference_sha256: str | None = None
    settings: Settings = Settings()
    engine: str
    engine_sha256: str
    platform: str
    accepted: str
    reason: str
    band: Band | None = None
    review: Review
    fit: Fit


def file_of(workspace: Workspace, build: str) -> Path:
    return workspace.baselines / f"{quote(build)}.jsonl"


def builds(workspace: Workspace) -> list[str]:
    """Those that have baselines in this format."""
    files = workspace.baselines.glob("*.jsonl")
    return sorted(unquote(file.stem) for file in files if file.stat().st_size)


def load(workspace: Workspace, build: str) -> dict[str, Baseline]:
    """A merge of two branches could leave two lines for a case. The one accepted last holds."""
    path = file_of(workspace, build)
    rows: dict[str, _Row] = {}
    for row in sorted(storage.load_lines(path, _Row), key=lambda row: row.accepted):
        earlier = rows.get(row.case)
        if earlier and earlier.accepted == row.accepted and earlier.fit != row.fit:
            cause = f"has two lines for {row.case}, with different results and the same date"
            raise FileError(path, None, cause, "Delete one of them.")
        rows[row.case] = row
    return {case: _baseline(rows[case]) for case in sorted(rows)}


def pinned(
    baselines: Mapping[str, Baseline], pins: Iterable[tuple[Pin, Acceptance]]
) -> dict[str, Baseline]:
    """The results that accepted pins held in place of these baselines, as baselines."""
    results = {}
    for pin, accepted in pins:
        baseline = baselines.get(pin.case)
        if not baseline or not baseline.input.digest.startswith(pin.input):
            continue
        if pin.changed is None:
            sums = Format1(msgspec.to_builtins(pin))
            results[pin.case] = replace(baseline, before=baseline.fit, format1=sums)
        elif (fit := _with_values(baseline.fit, pin.changed)) != baseline.fit:
            results[pin.case] = replace(
                baseline,
                accepted=replace(accepted, engine_sha256=pin.engine),
                platform="not recorded",
                fit=fit,
                review=Review(),
                before=baseline.fit,
            )
    return results


def obsolete_files(workspace: Workspace) -> dict[Path, str | None]:
    """What the conversion removes, and the rules for git without those for these files."""
    files: dict[Path, str | None] = {workspace.baselines / ".gitattributes": None}
    for path in workspace.baselines.glob("*.jsonl"):
        files |= {path: None, path.with_suffix(".txt"): None}
    return files | attribute_files(workspace, dropping=_MERGE_RULES)


def _baseline(row: _Row) -> Baseline:
    return Baseline(
        accepted=Acceptance(
            reason=row.reason, date=row.accepted, engine=row.engine, engine_sha256=row.engine_sha256
        ),
        platform=row.platform,
        input=CaseInput(
            digest=row.model_sha256,
            file_sha256=row.input_sha256,
            reference_sha256=row.reference_sha256,
            settings=row.settings,
        ),
        fit=row.fit,
        review=row.review,
        band=row.band,
        format1=Format1(),
    )


def _with_values(fit: Fit, changed: Mapping[str, Any]) -> Fit:
    """`changed` has the fields of a fit and its outputs side by side, and None for a lost one."""
    values = asdict(fit)
    values |= values.pop("outputs") | changed
    values = {name: value for name, value in values.items() if value is not None}
    outputs = {name: value for name, value in values.items() if "." in name}
    try:
        return msgspec.convert(values | {"outputs": outputs}, Fit)
    except msgspec.ValidationError:  # then it never matched a result
        return fit
