"""audit, verify and attribute."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options as o

app = typer.Typer()


@app.command()
def audit(
    out: Annotated[Path, o.option("--out", "A new folder for the evidence.", metavar="DIR")],
    against: Annotated[
        str | None, o.option("--against", "List what moved since this engine.", metavar="VERSION")
    ] = None,
    binary: Annotated[
        str | None, o.option("--binary", "Also run a ready-made program.", metavar="PROGRAM")
    ] = None,
    key: Annotated[
        Path | None,
        o.option("--key", "Sign with this private key.", "SIGNING_KEY", metavar="PEM"),
    ] = None,
    engine: o.Engine = None,
    backend: o.Backend = o.AUTO,
    workspace: o.WorkspaceFolder = None,
    no_file: o.NoFile = False,
    jobs: o.Jobs = None,
    timeout: o.Timeout = o.TIMEOUT,
    json: o.Json = False,
) -> None:
    """Say whether an engine may ship, and leave evidence that anyone can check."""
    from harness.commands.audit import bundle, release
    from harness.commands.audit import layout as report
    from harness.commands.audit.signing import load_signer
    from harness.report import console, github, pages
    from harness.subjects.program import find_program
    from harness.suite.suite import file_run

    bundle.require_empty(out)
    signer = load_signer(key) if key else None
    with o.open_session(workspace, engine, backend, jobs, timeout) as session:
        result = release.audit(session, against, find_program(binary) if binary else None)
        bundle.write_bundle(out, result, pages.audit_page(result), signer)
        if not no_file:
            result = result._replace(run=file_run(session, result.run))
    if not result.irreproducible:  # or the summary would call a failed audit passed
        github.report_to_github(result.run)
    evidence = f"The evidence is in {out}, {'signed' if signer else 'unsigned'}."
    if json:
        console.warn(f"{evidence}\nAudit {report.verdict_line(result)}")
        o.JsonOutput.emit(report.audit_document(result))
    else:
        report.show_audit(result, evidence)
    raise typer.Exit(result.exit_code)


@app.command()
def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    key: Annotated[
        Path | None, o.option("--key", "The signer's public key.", "PUBLIC_KEY", metavar="PEM")
    ] = None,
    rerun: Annotated[bool, o.option("--rerun", "Compile and fit everything again.")] = False,
    engine: o.Engine = None,
    backend: o.Backend = o.AUTO,
    workspace: o.WorkspaceFolder = None,
    jobs: o.Jobs = None,
    timeout: o.Timeout = o.TIMEOUT,
    json: o.Json = False,
) -> None:
    """Check an audit's evidence offline. Exits 0 only for sound evidence of a pass."""
    from harness.commands.audit import rerun as derivation
    from harness.commands.audit.layout import show_verification, verification_document
    from harness.commands.audit.verify import verify

    result = verify(folder, key)
    if (rerun or engine) and not result.problems:
        with o.open_session(workspace, engine, backend, jobs, timeout) as session:
            session = derivation.with_audited_engine(session, result)
            result = derivation.rerun(session, result) if rerun else result
    if json:
        o.JsonOutput.emit(verification_document(result))
    else:
        show_verification(result)
    raise typer.Exit(result.exit_code)


@app.command()
def attribute(
    report: Annotated[Path, typer.Argument(metavar="REPORT.out")],
    build: Annotated[
        list[str] | None, o.option("--build -b", "Try only this build.", metavar="NAME")
    ] = None,
    engine: o.Engine = None,
    backend: o.Backend = o.AUTO,
    workspace: o.WorkspaceFolder = None,
    timeout: o.Timeout = o.TIMEOUT,
    json: o.Json = False,
) -> None:
    """Refit the input beside a report, and say which builds reproduce it."""
    from msgspec.structs import asdict

    from harness.commands.attribute import attribute
    from harness.commands.audit.layout import show_attribution

    with o.open_session(workspace, engine, backend, timeout=timeout) as session:
        result = attribute(session, report, build)
    if json:
        o.JsonOutput.emit(asdict(result))
    else:
        show_attribution(result)
    raise typer.Exit(result.exit_code)
