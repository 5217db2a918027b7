"""audit, runner, verify and attribute."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import options as o
from harness.cli.dispatch import command

if TYPE_CHECKING:
    from harness.report.reply import Reply
    from harness.suite.session import Session

app = typer.Typer()


@command(app, base=True, replies=True)
def audit(
    session: "Session",
    out: Annotated[Path, o.option("--out", "A new folder for the evidence.", metavar="DIR")],
    binary: o.Binary = None,
    made_by: o.MadeBy = None,
    key: Annotated[
        Path | None, o.option("--key", "Sign with this private key.", "SIGNING_KEY", metavar="PEM")
    ] = None,
    no_file: o.NoFile = False,
    untested_because: Annotated[
        str | None,
        o.option(
            "--untested-because",
            "Allow changes that no case runs. This reason goes into the evidence.",
            metavar="TEXT",
        ),
    ] = None,
    untested_file: Annotated[
        list[str] | None,
        o.option(
            "--untested-file",
            "Keep that reason to these files, or allow a wheel that is missing or was not run. "
            "Repeat for more.",
            metavar="PATTERN",
        ),
    ] = None,
) -> "Reply":
    """Say whether an engine may ship, and leave evidence that anyone can check."""
    from harness.commands.audit.command import audit_release
    from harness.commands.audit.waivers import waiver_of

    programs = session.program(binary, made_by)
    return audit_release(
        session,
        out,
        programs=programs,
        key=key,
        file=not no_file,
        waiver=waiver_of(untested_because, untested_file or ()),
    )


@command(app, without=("engine", "backend", "jobs", "timeout"))
def runner(
    session: "Session", file: Annotated[Path, typer.Argument(metavar="FILE.pyz")]
) -> "Reply":
    """Write one file that runs the bank on an installed wheel, on any system."""
    from harness.commands.audit.runner import write_runner

    return write_runner(session, file)


@command(app, base=True)
def verify(
    session: "Session",
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    key: Annotated[
        Path | None, o.option("--key", "The signer's public key.", "PUBLIC_KEY", metavar="PEM")
    ] = None,
    rerun: Annotated[bool, o.option("--rerun", "Compile, fit and judge everything again.")] = False,
    binary: o.Binary = None,
    made_by: o.MadeBy = None,
) -> "Reply":
    """Check an audit's evidence offline. Exits 0 only if it is intact and records a pass."""
    from harness.commands.audit import rerun as derivation
    from harness.commands.audit.given_files import with_given_files
    from harness.commands.audit.verify import verify

    result = verify(folder, key)
    if session.engine_choice and not result.problems:
        result = with_given_files(session, result)
    if (rerun or session.engine_choice) and not result.problems:
        session = derivation.with_audited_engine(session, result)
        if rerun:
            result = derivation.rerun(session, result, session.program(binary, made_by))
    return result.reply()


@command(app)
def attribute(
    session: "Session",
    report: Annotated[Path, typer.Argument(metavar="REPORT.out")],
    build: Annotated[
        list[str] | None, o.option("--build -b", "Try only this build.", metavar="NAME")
    ] = None,
) -> "Reply":
    """Refit the input beside a report, and say which builds reproduce it."""
    from harness.commands.attribute import attribute

    return attribute(session, report, build)
