"""reference_runs/baselines/BUILD/CASE.json: one accepted result a file."""

import datetime
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote, unquote

from harness import storage
from harness.bank.baseline_text import baseline_text, read_baseline
from harness.bank.workspace import Workspace
from harness.values.build import Provenance
from harness.values.finding import Acceptance, Baseline, Case, CaseInput, Review
from harness.values.fit import Fit

Changes = Mapping[str, Mapping[str, Baseline | None]]  # by build and case; None removes one

_SUFFIX = ".json"
# What Windows allows in no name, and a first dot, which would hide a file or leave the folder.
_UNSAFE = re.compile(r'[%<>:"\\|?*\x00-\x1f]|^\.|[. ]$')
_EMPTY = "%"  # the first part of an absolute path


def baseline_folder(workspace: Workspace, build: str) -> Path:
    return workspace.baselines / quote(build)


def baseline_file(workspace: Workspace, build: str, case: str) -> Path:
    parts = [_UNSAFE.sub(_escaped, part) or _EMPTY for part in case.split("/")]
    return baseline_folder(workspace, build) / ("/".join(parts) + _SUFFIX)


def _escaped(character: re.Match[str]) -> str:
    return f"%{ord(character[0]):02X}"


class BaselineFolder(Mapping[str, Baseline]):
    """The baselines of one build, by case. Each file is read when it is first wanted."""

    def __init__(self, workspace: Workspace, build: str) -> None:
        self._read: dict[str, Baseline] = {}
        self.files: dict[str, Path] = {}
        folder = baseline_folder(workspace, build)
        start = len(folder.as_posix()) + 1
        for path in storage.visible_files(folder):
            if path.suffix == _SUFFIX:
                parts = path.as_posix()[start : -len(_SUFFIX)].split("/")
                self.files["/".join("" if p == _EMPTY else unquote(p) for p in parts)] = path

    def __getitem__(self, case: str) -> Baseline:
        if case not in self._read:
            self._read[case] = read_baseline(self.files[case])
        return self._read[case]

    def __contains__(self, case: object) -> bool:
        return case in self.files

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)


def baseline_of(
    case: Case, made: Provenance, fit: Fit, review: Review, reason: str = ""
) -> Baseline:
    today = datetime.datetime.now(datetime.UTC).date().isoformat()
    return Baseline(
        accepted=Acceptance(
            reason=reason, date=today, engine=made.engine, engine_sha256=made.engine_sha256
        ),
        platform=made.platform(),
        input=CaseInput(
            digest=case.digest(),
            file_sha256=case.sha256 or "",
            reference_sha256=case.reference.sha256 if case.reference else None,
            settings=case.settings,
        ),
        fit=fit.stored(),
        review=review,
    )


def baseline_files(workspace: Workspace, changes: Changes) -> dict[Path, str | None]:
    """The files to write or to remove."""
    files: dict[Path, str | None] = {}
    for build, baselines in changes.items():
        for case, baseline in baselines.items():
            text = baseline_text(baseline) if baseline else None
            files[baseline_file(workspace, build, case)] = text
    return files
