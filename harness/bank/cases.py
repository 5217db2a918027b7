"""Name, select and load the cases of a workspace."""

import os
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from harness import download, storage
from harness.bank.archive import Archive
from harness.bank.references import Listed, listed_runs
from harness.bank.scripts import SCRIPT_SUFFIX, is_script, load_script, named_files
from harness.bank.workspace import Workspace
from harness.errors import EvidenceError, FileError, NotFoundError, UnreachableError, UsageError
from harness.formats.inp import read_inp
from harness.storage import visible_files
from harness.values.finding import Case
from harness.values.fit import Settings
from harness.values.model import Model

SUFFIXES = (".inp", ".pre")
_MALFORMED = "refused/"  # the folder of files that the package must refuse, as we do


def input_files(folder: Path) -> list[Path]:
    """Every .inp, .pre and script case below a folder. Hidden files are editors' leftovers."""
    files = [f for f in visible_files(folder) if f.suffix.lower() in SUFFIXES or is_script(f)]
    scripts = (file for file in files if file.suffix == SCRIPT_SUFFIX)
    named = {file for script in scripts for file in named_files(script)}
    return [file for file in files if not (file in named and is_only_data(file))]


def is_only_data(file: Path) -> bool:
    """Whether a file beside a script is only its data. One that our reader takes is a case too."""
    if file.suffix.lower() not in SUFFIXES:
        return not is_script(file)
    try:
        load_file(file)
    except FileError:
        return True
    return False


def beside(file: Path, suffix: str) -> Path | None:
    spellings = (file.with_suffix(suffix), file.with_suffix(suffix.upper()))
    return next(filter(Path.is_file, spellings), None)


def printable(name: str) -> str:
    """A file name with any bytes that are not UTF-8 spelled out."""
    return os.fsencode(name).decode(errors="backslashreplace")


def load_file(path: Path, name: str | None = None) -> Case:
    name = name or printable(str(path))
    if path.suffix == SCRIPT_SUFFIX:
        return load_script(path, name)
    content = storage.read_bytes(path)
    model, notices = read_inp(content, str(path))
    sidecar = path.with_suffix(".settings.yaml")
    settings = storage.load_yaml(sidecar, Settings) if sidecar.exists() else Settings()
    return Case(
        name, model, storage.sha256(content), path, settings, notices=notices, content=content
    )


class Bank:
    """The cases in series/, the downloaded ones, and any that only a baseline remembers."""

    def __init__(
        self,
        workspace: Workspace,
        remembered: Iterable[str] = (),
        announce: Callable[[str], None] | None = None,
    ) -> None:
        self._listed = listed_runs(workspace)
        self._archive = Archive(announce)
        self._reports = {
            printable(report.relative_to(folder).as_posix()[:-4]): report
            for folder in workspace.references.glob("[!.]*")
            if folder != workspace.baselines  # it is large, and holds no report
            for report in visible_files(folder)
            if report.suffix == ".out"
        }
        self.files: dict[str, Path] = {}
        start = len(workspace.series.as_posix()) + 1
        for file in input_files(workspace.series):
            relative = printable(file.as_posix()[start:])
            name = relative[: -len(file.suffix)]
            # A .pre or a script beside its .inp keeps its suffix.
            self.files[relative if name in self.files else name] = file
        for name, listed in self._listed.items():
            if listed.manifest.download and name in self.files:
                raise FileError(self.files[name], None, f"has the name of a run in {listed.file}")
        self.names = list(dict.fromkeys([*self.files, *self._listed, *remembered]))

    def select(self, choices: Sequence[str] = ()) -> list[str]:
        """The names that the choices stand for; with no choice, all."""
        found = {choice: self._matches(choice) for choice in choices}
        unknown = ", ".join(repr(choice) for choice, names in found.items() if not names)
        chosen = list(chain(*found.values())) if choices else self.names
        if not chosen:
            cause = f"nothing is called {unknown}" if choices else "the workspace has none"
            raise EvidenceError(
                f"no case was selected: {cause}", "Add cases with `fue-harness add`."
            )
        if unknown:
            raise UsageError(f"no case or file is called {unknown}")
        return list(dict.fromkeys(chosen))

    def named(self, choice: str) -> list[str]:
        """The names that one choice stands for."""
        names = self._matches(choice)
        if not names:
            raise UsageError(f"{choice!r} names no case or file")
        return names

    def one(self, choice: str) -> Case:
        """A single case that has its input."""
        names = [choice] if choice in self.names else self._matches(choice)
        if len(names) != 1:
            count = f"{len(names)} cases, not one" if names else "no case or file"
            raise UsageError(f"{choice!r} names {count}")
        case = self.load(names[0])
        if not case.model:
            raise EvidenceError(f"{case.name} has no input: {case.gap or 'its file is gone'}")
        if case.request().malformed and case.path:
            return load_file(case.path)  # which says what is wrong with it
        return case

    def load(self, name: str) -> Case:
        listed = self._listed.get(name)
        if listed and listed.manifest.download:
            return self._downloaded(listed)
        if name not in self.files:
            return Case(
                name,
                broken_reference="its reference is listed, but its input is gone" if listed else "",
            )
        try:
            case = load_file(self.files[name], name)
        except FileError as error:
            if not (error.line and name.startswith(_MALFORMED)):
                raise
            content = storage.read_bytes(self.files[name])
            return Case(name, Model(()), storage.sha256(content), self.files[name], content=content)
        if not listed:
            lost = self._reports.get(name)
            note = (
                f"no manifest lists its report, {lost.name}: restore one, or delete the other"
                if lost
                else ""
            )
            return replace(case, broken_reference=note)
        report = None
        digest = listed.run.out_sha256
        if digest:
            path = listed.local_report
            report = download.verified(storage.read_bytes(path), digest, str(path))
        stale = listed.run.model_sha256 != case.request().model.digest()
        note = "its reference was made from another input: restore the file, or unlist the run"
        return replace(case, reference=listed.reference(report), broken_reference=note * stale)

    def _downloaded(self, listed: Listed) -> Case:
        name = listed.run.case
        try:
            content, report = self._archive.files(listed).values()
        except (NotFoundError, UnreachableError) as error:
            return Case(name, gap=self._archive.gap(error))
        model, notices = read_inp(content, f"{name}.inp")
        case = Case(name, model, storage.sha256(content), notices=notices, content=content)
        return replace(case, reference=listed.reference(report))

    def _matches(self, choice: str) -> list[str]:
        """A name, a file, a unique tail of a name, or a folder of cases."""
        folder = choice.removeprefix("series/").rstrip("/")
        inside = [name for name in self.names if name.startswith(f"{folder}/")]
        if choice in self.names:
            return [choice, *inside]
        path = Path(choice)
        if path.is_file():
            same = (name for name, file in self.files.items() if file.name == path.name)
            name = next((name for name in same if self.files[name].samefile(path)), None)
            self.files.setdefault(name or printable(choice), path)
            return [name or printable(choice)]
        has_suffix = path.suffix.lower() in (*SUFFIXES, SCRIPT_SUFFIX)
        stem = choice[: -len(path.suffix)] if has_suffix else choice
        for tail in (f"/{choice}", f"/{stem}"):
            tails = [name for name in self.names if f"/{name}".endswith(tail)]
            if len(tails) > 1:
                raise UsageError(f"{choice!r} fits several cases:\n  " + "\n  ".join(tails[:20]))
            if tails and inside:
                remedy = f"Write {tails[0]} for the case, or {folder}/ for the folder."
                raise UsageError(f"{choice!r} fits a case and a folder", remedy)
            if tails:
                return tails
        return inside
