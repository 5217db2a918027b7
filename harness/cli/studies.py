"""diagnose, explain, bisect, compare and strength."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options as o
from harness.errors import UsageError

app = typer.Typer()


@app.command()
def diagnose(
    case: o.OneCase,
    build: o.OneBuild = "sse2",
    write: Annotated[
        Path | None, o.option("--write", "Save the mended .inp.", metavar="FILE")
    ] = None,
    html: o.Html = None,
    engine: o.Engine = None,
    backend: o.Backend = o.AUTO,
    workspace: o.WorkspaceFolder = None,
    jobs: o.Jobs = None,
    timeout: o.Timeout = o.TIMEOUT,
    json: o.Json = False,
) -> None:
    """Find out why a fit stopped: its seeds, its scale or its model."""
    from harness import storage
    from harness.commands.diagnose import layout as diagnosis
    from harness.commands.diagnose.diagnosis import diagnose
    from harness.formats.inp_writer import write_inp
    from harness.report import console

    with o.open_session(workspace, engine, backend, jobs, timeout) as session:
        chosen = session.case(case)
        o.protect_input(chosen.path, write, html)
        result = diagnose(session, chosen, build)
    if write and result.best:
        storage.write_atomically(write, write_inp(result.best.request.model, result.best.change))
    if html:
        from harness.report.pages import diagnosis_page

        storage.write_atomically(html, diagnosis_page(result))
    if json:
        o.JsonOutput.emit(diagnosis.diagnosis_document(result))
    else:
        diagnosis.show_diagnosis(result)
    if write:
        console.warn(
            f"Saved {write}" if result.best else f"{write} was not written: no refit is better."
        )


@app.command()
def explain(
    case: o.OneCase,
    between: Annotated[
        tuple[str, str], o.option("--between", "The two builds.", metavar="BUILD BUILD")
    ] = ("sse2", "x87"),
    engine: o.Engine = None,
    backend: o.Backend = o.AUTO,
    workspace: o.WorkspaceFolder = None,
    timeout: o.Timeout = o.TIMEOUT,
    json: o.Json = False,
) -> None:
    """Find which difference between two builds changes a result."""
    from harness.commands.explain import explain
    from harness.report import studies

    with o.open_session(workspace, engine, backend, timeout=timeout) as session:
        result = explain(session, session.case(case), between)
    if json:
        o.JsonOutput.emit(studies.explanation_document(result))
    else:
        studies.show_explanation(result)


@app.command()
def bisect(
    case: o.OneCase,
    build: o.OneBuild = "sse2",
    engine: o.Engine = None,
    backend: o.Backend = o.AUTO,
    workspace: o.WorkspaceFolder = None,
    timeout: o.Timeout = o.TIMEOUT,
    json: o.Json = False,
) -> None:
    """Find the releases that changed a result. --engine names the last one to try."""
    from harness.commands.bisect.releases import bisect
    from harness.report import studies

    with o.open_session(workspace, engine, backend, timeout=timeout) as session:
        result = bisect(session, session.case(case), build)
    if json:
        o.JsonOutput.emit(studies.bisection_document(result))
    else:
        studies.show_bisection(result)


@app.command()
def compare(
    builds: Annotated[tuple[str, str], typer.Argument(metavar="BUILD BUILD")],
    cases: o.Cases = None,
    starts: Annotated[int, o.option("--starts", "Starts for each case.", min=1, max=1000)] = 6,
    seed: o.Seed = 0,
    engine: o.Engine = None,
    backend: o.Backend = o.AUTO,
    workspace: o.WorkspaceFolder = None,
    jobs: o.Jobs = None,
    timeout: o.Timeout = o.TIMEOUT,
    json: o.Json = False,
) -> None:
    """Set two builds side by side, over the bank and many seeded starts."""
    from msgspec.structs import asdict

    from harness.commands.compare import compare
    from harness.report.studies import show_comparison

    if builds[0] == builds[1]:
        raise UsageError("compare needs two different builds")
    with o.open_session(workspace, engine, backend, jobs, timeout) as session:
        result = compare(session, builds, cases or (), starts, seed)
    if json:
        o.JsonOutput.emit(asdict(result))
    else:
        show_comparison(result)


@app.command()
def strength(
    mutants: Annotated[int, o.option("--mutants", "Faults to plant.", min=0)] = 200,
    seed: o.Seed = 0,
    build: o.Builds = None,
    engine: o.Engine = None,
    backend: o.Backend = o.AUTO,
    workspace: o.WorkspaceFolder = None,
    strict: o.Strict = None,
    jobs: o.Jobs = None,
    json: o.Json = False,
) -> None:
    """Measure the bank: the engine's lines it reaches, and the planted faults it catches."""
    from harness.commands.strength.layout import show_strength, strength_document
    from harness.commands.strength.trial import measure_strength
    from harness.suite.session import is_strict
    from harness.suite.suite import Suite

    with o.open_session(workspace, engine, backend, jobs) as session:
        result = measure_strength(Suite(session, build), mutants, seed, is_strict(strict))
    if json:
        o.JsonOutput.emit(strength_document(result))
    else:
        show_strength(result)
