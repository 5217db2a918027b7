"""diagnose, explain, bisect, compare, hunt and strength."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import options as o
from harness.cli.dispatch import command
from harness.errors import UsageError

if TYPE_CHECKING:
    from harness.report.reply import Reply
    from harness.suite.session import Session

app = typer.Typer()
_MODELS, _MODELS_PER_SEQUENCE = 1000, 100


@command(app)
def diagnose(
    session: "Session",
    case: o.OneCase,
    build: o.OneBuild = "sse2",
    write: Annotated[
        Path | None, o.option("--write", "Save the improved .inp.", metavar="FILE")
    ] = None,
    html: o.Html = None,
) -> "Reply":
    """Find out why a fit stopped: its starting values, its scale or its model."""
    from harness.bank.scripts import require_model
    from harness.commands.diagnose.command import diagnose_case

    chosen = require_model(session.case(case))
    if write and chosen.path:
        o.discard_reports({"case": chosen.path, "write": write})
    return diagnose_case(session, chosen, build, write, html)


@command(app)
def explain(
    session: "Session",
    case: o.OneCase,
    between: Annotated[
        tuple[str, str], o.option("--between", "The two builds.", metavar="BUILD BUILD")
    ] = ("sse2", "x87"),
) -> "Reply":
    """Find which difference between two builds changes a result."""
    from harness.bank.scripts import require_model
    from harness.commands.explain import explain, explanation_document, show_explanation
    from harness.report.reply import Reply

    result = explain(session, require_model(session.case(case)), between)
    return Reply(lambda: explanation_document(result), lambda: show_explanation(result))


@command(app, base=True)
def bisect(
    session: "Session",
    case: Annotated[
        str | None, typer.Argument(metavar="[CASE]", help="By default, all that fail.")
    ] = None,
    build: Annotated[
        str | None, o.option("--build -b", "[default: the first that fails]", metavar="NAME")
    ] = None,
) -> "Reply":
    """Find the commit and the lines behind a failure, and the releases that changed a CASE."""
    from harness.commands.bisect.command import bisect

    return bisect(session, case, build)


@command(app)
def compare(
    session: "Session",
    builds: Annotated[tuple[str, str], typer.Argument(metavar="BUILD BUILD")],
    cases: o.Cases = None,
    starts: Annotated[int, o.option("--starts", "Starts for each case.", min=1, max=1000)] = 6,
    seed: o.Seed = 0,
) -> "Reply":
    """Compare two builds over every case and many starting values."""
    from harness.commands.compare import compare

    return compare(session, builds, cases or (), starts, seed)


@command(app, base=True)
def hunt(
    session: "Session",
    build: o.Builds = None,
    models: Annotated[
        int | None, o.option("--models", f"Models to try. [default: {_MODELS}]", min=1)
    ] = None,
    sequences: Annotated[
        int | None,
        o.option(
            "--sequences",
            f"Sequences of calls to try. [default: one for {_MODELS_PER_SEQUENCE} models]",
            min=0,
        ),
    ] = None,
    seconds: Annotated[float | None, o.option("--seconds", "Or search for this long.")] = None,
    seed: o.Seed = 0,
    out: Annotated[
        Path, o.option("--out", "For the examples. Nothing is overwritten.", metavar="DIR")
    ] = Path("results/finds"),
) -> "Reply":
    """Search random models and sequences of calls for faults, and shrink each example."""
    from harness.commands.hunt.command import hunt
    from harness.commands.hunt.search import Extent

    if seconds is not None and models:
        raise UsageError("give --models or --seconds, and not both")
    if seconds is not None and not 0 < seconds <= 1e6:
        raise UsageError("--seconds must be above 0, and at most 1000000")
    if seconds is None:
        models = models or _MODELS
        if sequences is None:
            sequences = math.ceil(models / _MODELS_PER_SEQUENCE)
    extent = Extent(seed, models, seconds, sequences)
    return hunt(session, build, extent, out)


@command(app)
def strength(
    session: "Session",
    mutants: Annotated[int, o.option("--mutants", "Mutations to try.", min=0)] = 200,
    seed: o.Seed = 0,
    build: o.Builds = None,
    strict: o.Strict = None,
    out: Annotated[
        Path | None,
        o.option("--out", "Save inputs that expose surviving mutations.", metavar="DIR"),
    ] = None,
) -> "Reply":
    """Measure the cases by line coverage and mutation testing."""
    from harness.commands.strength.command import measure_strength
    from harness.suite.session import is_strict

    return measure_strength(session, build, mutants, seed, is_strict(strict), out)
