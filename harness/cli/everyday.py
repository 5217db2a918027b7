"""run, fit, diff and accept."""

import re
from functools import partial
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


def parse_shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise UsageError(f"--shard takes I/N with 1 <= I <= N, such as 2/4, not {text!r}")
    return int(parts[1]), int(parts[2])


@command(app, base=True, replies=True)
def run(
    session: "Session",
    cases: o.Cases = None,
    build: o.Builds = None,
    binary: o.Binary = None,
    made_by: o.MadeBy = None,
    strict: o.Strict = None,
    no_file: o.NoFile = False,
    junit: Annotated[Path | None, o.option("--junit", "Write JUnit XML.", metavar="FILE")] = None,
    html: o.Html = None,
    results: Annotated[
        Path | None, o.option("--results", "Write the results as JSON.", metavar="FILE")
    ] = None,
    shard: Annotated[str, o.option("--shard", "Run one part of the cases.", metavar="I/N")] = "1/1",
    record: Annotated[
        bool, o.option("--record", "Add this run to the history for `drift`.")
    ] = False,
    verbose: Annotated[
        bool, o.option("--verbose -v", "Show every result and skipped check.")
    ] = False,
    exit_first: Annotated[bool, o.option("--exit-first -x", "Stop at the first failure.")] = False,
) -> "Reply":
    """Fit every case on each build, and check that no result has changed or is wrong."""
    from harness.commands.run import Reports, run_bank
    from harness.suite import selection
    from harness.suite.session import is_strict

    suite = selection.for_run(
        session, session.recipes(build, binary, made_by), cases or (), parse_shard(shard)
    )
    reports = Reports(results, junit, html)
    return run_bank(
        suite,
        reports,
        strict=is_strict(strict),
        file=not no_file,
        record=record,
        verbose=verbose,
        stop_at_failure=exit_first,
    )


@command(app)
def fit(
    session: "Session",
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help=".inp or .pre files, folders, or cases.")
    ],
    build: o.Builds = None,
) -> "Reply":
    """Fit any files, and show the builds side by side. Exits 1 if a fit or a check fails."""
    from harness.commands.fit import fit_files

    return fit_files(session, files, build)


@command(app, without=["engine"])
def diff(
    session: "Session",
    old: Annotated[
        str, typer.Argument(metavar="OLD", help="Anything that --engine takes, or program:COMMAND.")
    ],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Likewise, such as . for a checkout.")],
    cases: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="Files, folders or cases. [default: every case]"),
    ] = None,
    build: o.Builds = None,
    markdown: Annotated[
        Path | None, o.option("--markdown", "Write release notes.", metavar="FILE")
    ] = None,
    html: o.Html = None,
) -> "Reply":
    """Show every result that differs between two engines, and why. Exits 1 if any does."""
    from harness.commands.diff import diff_engines

    return diff_engines(session, (old, new), cases or (), build, markdown, html)


@command(app, base=True, replies=True)
def accept(
    session: "Session",
    cases: o.Cases = None,
    # No variable stands for it, or one left in the shell would turn a preview into a change.
    reason: Annotated[
        str | None, typer.Option(help="Why the change is right. Without it, nothing is stored.")
    ] = None,
    build: o.Builds = None,
    binary: o.Binary = None,
    made_by: o.MadeBy = None,
    strict: o.Strict = None,
    expect_failures: Annotated[
        bool,
        typer.Option("--expect-failures", help="Also file the faults, and accept their records."),
    ] = False,
) -> "Reply":
    """Store the current results as the baselines that later runs are compared with."""
    from harness.commands.accept.command import accept
    from harness.commands.accept.expecting import accept_with_failures
    from harness.suite import selection
    from harness.suite.session import is_strict

    recipes = session.recipes(build, binary, made_by)
    select = partial(selection.for_accept, named=recipes, cases=cases or ())
    if expect_failures:
        return accept_with_failures(session, select, reason, is_strict(strict))
    return accept(select(session), reason, is_strict(strict))
