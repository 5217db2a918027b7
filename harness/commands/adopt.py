"""`add`: bring users' files into a workspace."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness import storage
from harness.bank.cases import SUFFIXES, Bank, beside, is_only_data, load_file, printable
from harness.bank.references import Listed, Manifest, PinnedRun, figures, listed_runs
from harness.bank.scripts import SCRIPT_SUFFIX, files_beside, is_script, named_files
from harness.bank.workspace import Workspace
from harness.errors import FileError, UsageError
from harness.formats.out import read_out
from harness.report.reply import Reply, telling
from harness.values.finding import Case

_ADOPTED = "adopted.yaml"
_COMPANIONS = (".out", ".settings.yaml")


class Adoption(NamedTuple):
    """What `add` did with one file."""

    file: Path
    outcome: str  # added, copied (for a script), present, skipped or refused
    detail: str


def add_files(workspace: Workspace, paths: Sequence[Path], build: str | None) -> Reply:
    """`build` names the arithmetic that the reports beside the files were made with."""
    workspace.require_writable()
    if build:
        workspace.build(build)
    for path in paths:
        if not path.exists():
            raise UsageError(f"there is no file or folder {path}")
    with storage.locked(workspace.references):
        adopter = _Adopter(workspace, build)
        adoptions = adopter.plan_all(list(_candidates(paths)))
        adopter.write()
    outcomes = [adoption.outcome for adoption in adoptions]
    lines = [
        f"{outcome:<8} {detail if detail.startswith(str(file)) else f'{file}: {detail}'}"
        for file, outcome, detail in adoptions
    ]
    step = " Next: fue-harness accept --reason TEXT" if "added" in outcomes else ""
    lines.append(f"{outcomes.count('added')} case(s) added.{step}")
    reply = telling({"files": [adoption._asdict() for adoption in adoptions]}, lines)
    if "refused" in outcomes or not {"added", "present"} & set(outcomes):
        return reply._replace(
            error=UsageError(f"{outcomes.count('refused') or 'all'} file(s) were not taken")
        )
    return reply


def _candidates(paths: Sequence[Path]) -> Iterator[tuple[Path, Path]]:
    """Each file with its place below series/. A report goes with its input, not by itself."""
    for path in paths:
        if not path.is_dir():
            pairs = [(path, Path(path.name))]
        else:
            folder = Path(path.resolve().name.lstrip("."))
            pairs = [
                (file, folder / file.relative_to(path)) for file in storage.visible_files(path)
            ]
        for file, place in pairs:
            stem = next(
                (file.name[: -len(s)] for s in _COMPANIONS if file.name.lower().endswith(s)), ""
            )
            if not (stem and any(beside(file.with_name(stem + ".x"), s) for s in SUFFIXES)):
                yield file, place


def _needed_by(script: Path, with_folder: bool) -> list[Path]:
    """The files that it names. With its whole folder, also all others that are no input."""
    named = named_files(script)
    rest = (file for file in files_beside(script) if not is_script(file))
    others = (file for file in rest if file.suffix.lower() not in SUFFIXES)
    return list(dict.fromkeys([*named, *others])) if with_folder else named


class _Adopter:
    """Plans every copy before it writes any."""

    def __init__(self, workspace: Workspace, build: str | None) -> None:
        self._workspace = workspace
        self._build = build
        self._file = workspace.references / _ADOPTED
        self._manifest = Manifest(origin="adopted report", runs=())
        if self._file.exists():
            self._manifest = storage.load_yaml(self._file, Manifest)
        self._cases = Bank(workspace).files
        self._listed = listed_runs(workspace)
        self._runs = {run.case: run for run in self._manifest.runs}
        self._reports: dict[Path, bytes] = {}
        self._inputs: dict[Path, bytes] = {}

    def plan_all(self, candidates: Sequence[tuple[Path, Path]]) -> list[Adoption]:
        """Scripts come first, since they take files that would otherwise be skipped or refused."""
        adoptions: dict[Path, Adoption] = {}
        for file, place in candidates:
            if is_script(file):
                for adoption in self._plan_script(file, place):
                    adoptions.setdefault(adoption.file, adoption)
        others = (self._plan(file, place) for file, place in candidates if file not in adoptions)
        return [*adoptions.values(), *others]

    def _plan_script(self, script: Path, place: Path) -> Iterator[Adoption]:
        needed = _needed_by(script, with_folder=len(place.parts) > 1)
        places = {file: place.with_name(file.name) for file in (*needed, script)}
        taken = [file.name for file in places if self._differs(file, places[file])]
        if taken:
            cause = f"series/ has another file called {taken[0]}; rename the new one"
            yield Adoption(script, "refused", cause)
            return
        for file in needed:
            if is_only_data(file):
                self._inputs[self._workspace.series / places[file]] = storage.read_bytes(file)
                yield Adoption(file, "copied", f"for {script.name}")
            else:
                yield self._plan(file, places[file])
        yield self._plan(script, place)

    def _differs(self, file: Path, place: Path) -> bool:
        """Whether another file has that place."""
        target = self._workspace.series / place
        there = self._inputs.get(target, target.read_bytes() if target.exists() else None)
        return there not in (None, storage.read_bytes(file))

    def _plan(self, file: Path, place: Path) -> Adoption:
        if file.suffix.lower() not in (*SUFFIXES, SCRIPT_SUFFIX) or file.name.startswith("."):
            return Adoption(file, "skipped", "not an .inp, .pre or .py file")
        try:
            case = load_file(file)
        except FileError as error:
            return Adoption(file, "refused" if error.line else "skipped", error.cause)
        target, name = self._workspace.series / place, printable(place.with_suffix("").as_posix())
        content = file.read_bytes()
        if self._differs(file, place):
            return Adoption(file, "refused", f"another case is called {name}; rename the file")
        if target in self._inputs or target.exists():
            return Adoption(file, "present", name)
        if file.suffix.lower() in (".pre", SCRIPT_SUFFIX) and name in self._cases:
            name = printable(place.as_posix())
        try:
            run, report = self._reference(file, case, name)
        except FileError as error:
            return Adoption(file, "refused", error.cause)
        # The same run is listed already where an earlier `add` was cut short.
        if name in self._cases or (name in self._listed and self._listed[name].run != run):
            return Adoption(file, "refused", f"another case is called {name}; rename the file")
        if run:
            self._runs[name] = run
            self._reports[Listed(run, self._manifest, self._file).local_report] = report
        settings = file.with_suffix(".settings.yaml")
        if settings.exists():
            self._inputs[target.with_suffix(".settings.yaml")] = settings.read_bytes()
        self._inputs[target], self._cases[name] = content, target
        return Adoption(file, "added", f"{name}, with its report" if run else name)

    def _reference(self, file: Path, case: Case, name: str) -> tuple[PinnedRun | None, bytes]:
        # The program writes the .pre along with the report, which belongs to the .inp.
        if case.script:
            return None, b""
        path = beside(file, ".out")
        if not path or (file.suffix.lower() == ".pre" and beside(file, ".inp")):
            return None, b""
        content = storage.read_bytes(path)
        report = read_out(content, str(path))
        assert case.model
        if len(report.estimates) != (free := len(case.model.seeds())):
            raise FileError(path, None, f"has {len(report.estimates)} estimates, not {free}")
        pinned = {"case": name, "build": self._build, "model_sha256": case.model.digest()}
        fields = pinned | {"out_sha256": storage.sha256(content)} | figures(report)
        return storage.convert(fields, PinnedRun, path), content

    def write(self) -> None:
        """References first: a kill must not leave a case that silently lacks its own."""
        for path, content in self._reports.items():
            storage.write_atomically(path, content)
        if self._reports:
            storage.save_yaml(self._file, replace(self._manifest, runs=tuple(self._runs.values())))
        for path, content in self._inputs.items():
            storage.write_atomically(path, content)
