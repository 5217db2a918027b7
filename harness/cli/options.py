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
    typer.Argument(
        metavar="[CASE]...", help="A file, a folder, or a case's name or the end of it."
    ),
]
OneCase = Annotated[
    str, typer.Argument(metavar="CASE", help="A file, or a case's name or the end of it.")
]
Builds = Annotated[
    list[str] | None,
    option("--build -b", "A build, as `builds` lists them. Repeat for more.", metavar="NAME"),
]
OneBuild = Annotated[str, option("--build -b", "The build to use.", metavar="NAME")]
# A list, so that a second one is refused, and not taken in place of the first.
Engine = Annotated[
    list[str] | None,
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
        "The release or git revision that changes are measured from. [default: the pinned release]",
        metavar="ENGINE",
    ),
]
Backend = Annotated[
    Literal["auto", "docker", "host"], option("--backend", "Where to compile and run.")
]
WorkspaceFolder = Annotated[
    str | None,
    option("--workspace", "The folder of cases. [default: this one or a parent]", metavar="DIR"),
]
Json = Annotated[bool, option("--json", "Print one JSON document.", callback=JsonOutput.expect)]
Jobs = Annotated[
    int | None, option("--jobs -j", "Fits to run at once. [default: all cores]", min=1, max=256)
]
Timeout = Annotated[
    float, option("--timeout", "The time limit of one fit, in seconds.", callback=_seconds)
]
Strict = Annotated[
    bool | None,
    option("--strict/--no-strict", "Exit 3 if a case is unavailable. [default: where CI is set]"),
]
Html = Annotated[Path | None, option("--html", "Write an HTML report.", metavar="FILE")]
NoFile = Annotated[bool, option("--no-file", "Do not write bug records for the failures.")]
Seed = Annotated[int, option("--seed", "The seed of the random numbers.", min=0, max=2**32)]
Binary = Annotated[str | None, option("--binary", "Test this compiled program.", metavar="PROGRAM")]
Replies = Annotated[
    Path | None, option("--replies", "Judge what the runner wrote here.", metavar="DIR")
]
MadeBy = Annotated[
    str | None, option("--made-by", "The build whose arithmetic the program has.", metavar="BUILD")
]


def discard_reports(given: dict[str, Any]) -> None:
    """Remove the reports that a command is to write, but never a file that it is to read."""
    named = [given.get("case"), given.get("file"), *(given.get("cases") or ())]
    inputs = [Path(name) for name in named if name and Path(name).is_file()]
    for key in ("write", "results", "junit", "html", "markdown"):
        output = given.get(key)
        if not (isinstance(output, Path) and output.is_file()):
            continue
        if any(map(output.samefile, inputs)) or (
            key != "write" and output.suffix.lower() in (".inp", ".pre")
        ):
            raise UsageError(f"{output} is the input, and is not overwritten", "Name another file.")
        # /dev/stdout leads to whatever file the shell has opened.
        if key != "write" and not output.absolute().is_relative_to("/dev"):
            output.resolve().unlink()
