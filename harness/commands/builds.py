"""`builds`: list the builds, and on request make each prove its arithmetic."""

from collections.abc import Sequence

from harness.errors import EvidenceError
from harness.report.console import table
from harness.report.reply import Reply
from harness.suite.session import Session
from harness.values.build import Build, Provenance
from harness.values.outcome import Gap, Outcome, Weight


def list_builds(session: Session, names: Sequence[str] | None, prove: bool) -> Reply:
    """Naming a build asks for its proof."""
    builds = session.workspace.builds(names or session.workspace.build_names())
    measured, missing = {}, {}
    for build in builds if prove or names else ():
        try:
            measured[build.name] = session.subject(build).provenance
        except EvidenceError as error:
            missing[build.name] = str(error)
    weight: Weight = "blocking" if names else "stated"
    gaps = tuple(Gap(f"{name} cannot run", why, weight=weight) for name, why in missing.items())
    entries = [
        {"name": b.name, "description": b.description}
        | {"measured": measured.get(b.name), "missing": missing.get(b.name)}
        for b in builds
    ]
    rows = [[b.name, *_cells(b, measured.get(b.name)), b.description] for b in builds]
    return Reply(
        lambda: {"builds": entries},
        lambda: table(["build", "arithmetic", "macheps", "gradtol", "steptol", "proved", ""], rows),
        Outcome(compared=len(builds), gaps=gaps),
    )


def _cells(build: Build, made: Provenance | None) -> list[str]:
    arithmetic = f"{build.proves.word_bits} bits"
    if build.proves.fused:
        arithmetic += ", fused"
    if not made:
        return [arithmetic, f"{build.proves.macheps:.6g}", "", "", "no"]
    return [arithmetic, *(f"{x:.6g}" for x in (made.macheps, made.gradtol, made.steptol)), "yes"]
