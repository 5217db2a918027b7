"""The manifests in reference_runs/, which pin past runs by origin, hash and figures."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from harness import storage
from harness.bank.workspace import Workspace
from harness.errors import EvidenceError, FileError
from harness.formats.out import read_out
from harness.values.reference import Printed, Reference, Report

Figure = Annotated[str, Meta(pattern=r"^-?[0-9]+(\.[0-9]+)?$")]  # text keeps the printed digits


class Publication(Struct, frozen=True, forbid_unknown_fields=True):
    """Where a manifest's files are published."""

    repository: str
    commit: str
    folder: str


class PinnedRun(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    """One past run, by its hashes and figures."""

    case: str
    build: str | None = None
    inp_sha256: str | None = None  # of a downloaded input
    model_sha256: str | None = None  # of an input in series/
    out_sha256: str | None = None  # absent where only the figures are public
    termcode: int | None = None
    iterations: int | None = None
    gradient_norm: Figure | None = None
    loglik: Figure


class Manifest(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    """Past runs of one origin."""

    origin: str
    build: str | None = None  # the build with these runs' own arithmetic
    download: Publication | None = None
    runs: tuple[PinnedRun, ...]


class Listed(Struct, frozen=True):
    """A run with the manifest that lists it."""

    run: PinnedRun
    manifest: Manifest
    file: Path

    @property
    def local_report(self) -> Path:
        return self.file.with_suffix("") / f"{self.run.case}.out"

    def reference(self, content: bytes | None) -> Reference:
        """From the report's verified bytes or, where there is none, from the figures."""
        run = self.run
        if content is None:
            report = Report(Printed.parse(run.loglik), run.termcode, run.iterations)
        else:
            report = read_out(content, f"{run.case}.out")
            for name, printed in figures(report).items():
                listed = getattr(run, name)
                if listed != printed:
                    raise EvidenceError(
                        f"{self.file} gives {run.case} the {name} {listed}, "
                        f"but its report says {printed}",
                        "A reference is never edited. Restore the file.",
                    )
        digest = run.out_sha256 or storage.sha256(msgspec.json.encode(run))
        return Reference(self.manifest.origin, report, digest, run.build or self.manifest.build)


def figures(report: Report) -> dict[str, int | str | None]:
    def shown(number: Printed | None) -> str | None:
        return f"{number.value:.{number.decimals}f}" if number else None

    return {
        "termcode": report.termcode,
        "iterations": report.iterations,
        "gradient_norm": shown(report.gradient_norm),
        "loglik": shown(report.loglik),
    }


def listed_runs(workspace: Workspace) -> dict[str, Listed]:
    runs: dict[str, Listed] = {}
    for file in sorted(workspace.references.glob("[!.]*.yaml")):
        manifest = storage.load_yaml(file, Manifest)
        for run in manifest.runs:
            if run.case in runs:
                raise FileError(file, None, f"lists {run.case}, as {runs[run.case].file} does")
            if manifest.download and not (run.inp_sha256 and run.out_sha256):
                raise FileError(file, None, f"must pin both files of {run.case} by hash")
            runs[run.case] = Listed(run, manifest, file)
    return runs
