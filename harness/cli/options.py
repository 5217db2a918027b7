"""The options that commands share, each with its FUE_HARNESS_* variable."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from harness.errors import UsageError


class JsonOutput:
    """Under --json, stdout holds one document even when the command fails."""

    pending = False

    @classmethod
    def expect(cls, wanted: bool) -> bool:
        cls.pending = wanted
        return wanted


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
    option("--build -b", "A build; repeat for more. [default: the usual ones]", metavar="NAME"),
]
OneBuild = Annotated[str, option("--build -b", "The build to use.", metavar="NAME")]
Engine = Annotated[
    str | None,
    option(
        "--engine",
        "A version, checkout, sdist, wheel, dist folder or git revision. "
        "[default: the checkout here, or the pinned release]",
        metavar="ENGINE",
    ),
]
Against = Annotated[
    str | None,
    option(
        "--against",
        "The base that changes are measured from: a release or a git revision. "
        "[default: the pinned release]",
        metavar="ENGINE",
    ),
]
Backend = Annotated[
    Literal["auto", "docker", "host"], option("--backend", "Where to compile and run.")
]
WorkspaceFolder = Annotated[
    str | None, option("--workspace", "[default: the nearest one upwards]", metavar="DIR")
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
Binary = Annotated[str | None, option("--binary", "A ready-made program.", metavar="PROGRAM")]
MadeBy = Annotated[
    str | None, option("--made-by", "The build whose arithmetic the program has.", metavar="BUILD")
]


def discard_reports(given: dict[str, Any]) -> None:
    """Remove the reports that a command is to write, but never a file that it is to read."""
    named = [given.get("case"), given.get("file"), *(given.get("cases") or ())]
    inputs = [Path(name) for name in named if name and Path(name).is_file()]
    for key in ("write", "results", "junit", "html"):
        if not (isinstance(output := given.get(key), Path) and output.is_file()):
            continue
        if any(map(output.samefile, inputs)) or (key != "write" and output.suffix == ".inp"):
            raise UsageError(f"{output} is the input, and is not overwritten", "Name another file.")
        # /dev/stdout leads to whatever file the shell has opened.
        if key != "write" and not output.absolute().is_relative_to("/dev"):
            output.resolve().unlink()
