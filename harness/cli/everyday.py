"""run, fit and accept."""

import re
from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options as o
from harness.errors import FAILED, PASSED, UsageError

app = typer.Typer()


def _parse_shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise UsageError(f"--shard takes I/N with 1 <= I <= N, such as 2/4, not {text!r}")
    return int(parts[1]), int(parts[2])


@app.command()
def run(
    cases: o.Cases = None,
    build: o.Builds = None,
    engine: o.Engine = None,
    backend: o.Backend = o.AUTO,
    workspace: o.WorkspaceFolder = None,
    strict: o.Strict = None,
    no_file: o.NoFile = False,
    jobs: o.Jobs = None,
    timeout: o.Timeout = o.TIMEOUT,
    junit: Annotated[Path | None, o.option("--junit", "Write JUnit XML.", metavar="FILE")] = None,
    html: o.Html = None,
    results: Annotated[
        Path | None, o.option("--results", "Write the JSON document too.", metavar="FILE")
    ] = None,
    shard: Annotated[str, o.option("--shard", "Run one part of the cases.", metavar="I/N")] = "1/1",
    record: Annotated[
        bool, o.option("--record", "Add this run to the history for `drift`.")
    ] = False,
    verbose: Annotated[bool, o.option("--verbose -v", "Show every row.")] = False,
    json: o.Json = False,
) -> None:
    """Fit the bank on each build, and compare with baselines, history and the oracle."""
    from msgspec.structs import replace

    from harness import storage
    from harness.report import console, documents, findings, github, terminal
    from harness.suite.session import is_strict
    from harness.suite.suite import Suite, file_run

    with o.open_session(workspace, engine, backend, jobs, timeout) as session:
        if record:
            session.workspace.require_writable()
        suite = Suite(session, build, cases or (), _parse_shard(shard))
        outcome = suite.run(strict=is_strict(strict))
        outcome = replace(outcome, options=o.rerun_options(workspace, engine, backend))
        if not no_file:
            outcome = file_run(session, outcome)
        github.report_to_github(outcome)
        if not json:
            terminal.show_run(outcome, verbose)
        if record:
            from harness.commands.drift.recording import record_run

            record_run(suite, outcome)
        if html:
            from harness.report.pages import run_page

            storage.write_atomically(html, run_page(suite, outcome))
    if results:
        storage.write_atomically(results, console.json_text(documents.run_document(outcome)))
    if junit:
        from harness.report.junit import write_junit

        write_junit(outcome, junit)
    if json:
        console.warn("\n".join(findings.conclusion(outcome)))
        o.JsonOutput.emit(documents.run_document(outcome))
    raise typer.Exit(outcome.exit_code)


@app.command()
def fit(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help=".inp or .pre files, or cases.")
    ],
    build: o.Builds = None,
    engine: o.Engine = None,
    backend: o.Backend = o.AUTO,
    workspace: o.WorkspaceFolder = None,
    jobs: o.Jobs = None,
    timeout: o.Timeout = o.TIMEOUT,
    json: o.Json = False,
) -> None:
    """Fit files, builds side by side. Exits 1 unless each converged or has nothing free."""
    from harness.commands.fit import fit_cases
    from harness.report import documents, terminal

    with o.open_session(workspace, engine, backend, jobs, timeout) as session:
        results = fit_cases(session, [session.case(file) for file in files], build)
    if json:
        o.JsonOutput.emit(documents.fits_document(results))
    else:
        terminal.show_fits(results)
    raise typer.Exit(PASSED if all(result.sound for result in results) else FAILED)


@app.command()
def accept(
    cases: o.Cases = None,
    reason: Annotated[
        str | None, o.option("--reason", "Why the change is right. Without it, only show it.")
    ] = None,
    build: o.Builds = None,
    engine: o.Engine = None,
    backend: o.Backend = o.AUTO,
    workspace: o.WorkspaceFolder = None,
    strict: o.Strict = None,
    jobs: o.Jobs = None,
    timeout: o.Timeout = o.TIMEOUT,
    json: o.Json = False,
) -> None:
    """Make today's fits the baselines. References are never altered."""
    from harness.commands.accept import carry_out, plan_acceptance
    from harness.errors import INCOMPLETE
    from harness.report import console, documents, findings, terminal
    from harness.suite.session import is_strict
    from harness.suite.suite import Suite

    with o.open_session(workspace, engine, backend, jobs, timeout) as session:
        suite = Suite(session, build, cases or ())
        plan = plan_acceptance(suite, is_strict(strict))
        if not json:
            terminal.show_plan(plan)
        carry_out(suite, plan, reason)
    if json:
        backend_used = plan.run.builds[0].backend
        o.JsonOutput.emit(
            {"accepted": [documents.finding_result(f, backend_used) for f in plan.changes]}
        )
    else:
        console.say(f"{len(plan.changes)} baseline(s) changed.")
    if plan.run.not_compared:
        console.warn(findings.conclusion(plan.run)[-1])
        raise typer.Exit(INCOMPLETE if plan.run.strict else PASSED)
