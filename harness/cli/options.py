"""The options that commands share, each with its FUE_HARNESS_* variable."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from harness.errors import UsageError

if TYPE_CHECKING:
    from harness.suite.session import Session


class BackendName(StrEnum):
    auto = "auto"
    docker = "docker"
    host = "host"


class JsonOutput:
    """Under --json, stdout holds one document even when the command fails."""

    pending = False

    @classmethod
    def expect(cls, wanted: bool) -> bool:
        cls.pending = wanted
        return wanted

    @classmethod
    def emit(cls, document: dict[str, object]) -> None:
        from harness.report.console import print_json

        cls.pending = False
        print_json(document)


def option(names: str, help: str, variable: str = "", **settings: Any) -> Any:
    name = variable or names.split()[0].partition("/")[0].removeprefix("--")
    variable = f"FUE_HARNESS_{name.upper().replace('-', '_')}"
    return typer.Option(*names.split(), help=help, envvar=variable, **settings)


def _seconds(value: float) -> float:
    if not (math.isfinite(value) and 0 < value <= 1e6):
        raise typer.BadParameter("it must be above 0, and at most 1000000")
    return value


Cases = Annotated[
    list[str] | None,
    typer.Argument(metavar="[CASE]...", help="A file, a name, a unique tail of one, or a folder."),
]
OneCase = Annotated[
    str, typer.Argument(metavar="CASE", help="A file, a case's name, or a unique tail of one.")
]
Builds = Annotated[
    list[str] | None,
    option("--build -b", "A build; repeat for more. [default: sse2, x87]", metavar="NAME"),
]
OneBuild = Annotated[str, option("--build -b", "The build to use.", metavar="NAME")]
Engine = Annotated[
    str | None,
    option(
        "--engine", "The engine to test. [default: the pinned one]", metavar="VERSION|SDIST|DIR"
    ),
]
Backend = Annotated[BackendName, option("--backend", "Where to compile and run.")]
WorkspaceFolder = Annotated[
    Path | None, option("--workspace", "[default: the nearest one upwards]", metavar="DIR")
]
Json = Annotated[bool, option("--json", "Print one JSON document.", callback=JsonOutput.expect)]
Jobs = Annotated[
    int | None, option("--jobs -j", "Fits at a time. [default: all cores]", min=1, max=256)
]
Timeout = Annotated[float, option("--timeout", "Seconds for one fit.", callback=_seconds)]
Strict = Annotated[
    bool | None,
    option("--strict/--no-strict", "Exit 3 if a case is unavailable. [default: where CI is set]"),
]
Html = Annotated[Path | None, option("--html", "Write a self-contained page.", metavar="FILE")]
NoFile = Annotated[bool, option("--no-file", "Do not file regressions in bugs/.")]
Seed = Annotated[int, option("--seed", "Of the random draws.", min=0, max=2**32)]

AUTO = BackendName.auto
TIMEOUT = 60.0


@contextmanager
def open_session(
    workspace: Path | None,
    engine: str | None,
    backend: BackendName,
    jobs: int | None = None,
    timeout: float = TIMEOUT,
) -> Iterator["Session"]:
    from harness.bank.workspace import RECIPES, find_workspace
    from harness.report.console import TerminalProgress
    from harness.subjects.lab import Lab
    from harness.suite.session import Session

    found = find_workspace(workspace)
    with Lab(RECIPES, backend.value, jobs, timeout, TerminalProgress()) as lab:
        yield Session(found, lab, engine)


def protect_input(source: Path | None, *outputs: Path | None) -> None:
    for output in outputs:
        if source and output and output.exists() and output.samefile(source):
            raise UsageError(f"{output} is the input, and is not overwritten", "Name another file.")


def rerun_options(
    workspace: Path | None, engine: str | None, backend: BackendName
) -> tuple[str, ...]:
    given = {"--engine": engine, "--workspace": workspace, "--backend": backend != AUTO and backend}
    return tuple(word for name, value in given.items() if value for word in (name, str(value)))
