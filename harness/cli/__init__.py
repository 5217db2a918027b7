"""The command line: arguments in, one library call, a report out.

Commands import what they need when they run, so that --help and completion stay quick.
"""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from harness import __version__
from harness.cli import bank, bugs, everyday, evidence, monitoring, studies
from harness.errors import INCOMPLETE, HarnessError

_SECTIONS = {
    "Every day": ("run", "bisect", "accept", "diff", "fit", "bugs"),
    "Set up a workspace": ("init", "add", "rename", "pin", "builds", "mirror"),
    "Release": ("audit", "runner", "verify", "attribute"),
    "Understand a fit": ("diagnose", "explain", "compare"),
    "Look for more faults": ("hunt", "strength", "drift", "calibrate"),
}


class _BySection(TyperGroup):
    """Lists the commands by what a person wants."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in _SECTIONS.items():
            listed = (self.commands[name] for name in names if name in self.commands)
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:<9}", c.get_short_help_str(200)) for c in listed])


app = typer.Typer(
    cls=_BySection,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (everyday, bank, evidence, studies, monitoring):
    app.add_typer(commands.app)
app.add_typer(bugs.app, name="bugs")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"fue-harness {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Regression tests and provenance for the fue time-series estimator.

    Exit codes: 0 passed, 1 failed, 2 bad usage or input, 3 something could not be checked.
    """


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up, as on Ctrl-C
    # A run makes many objects and few cycles; hunting for them costs a tenth of its time.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are too small to share
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="fue-harness")
    except HarnessError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}", INCOMPLETE)


def _fail(message: str, exit_code: int) -> None:
    from harness.cli.options import JsonOutput
    from harness.report.console import print_json, warn

    warn(f"error: {message}")
    if JsonOutput.pending:
        print_json({"error": message, "exit_code": exit_code})
    sys.exit(exit_code)
