"""Which of an engine's wheels were run, by our builds or by the runner."""

from msgspec.structs import replace

from harness.commands.audit.distribution import is_dist_folder
from harness.commands.audit.missing_wheels import tags_of
from harness.commands.audit.waivers import Waiver
from harness.suite.session import Session
from harness.values.outcome import Gap
from harness.values.run import Run

_REMEDY = (
    "Give the runner's replies with --replies DIR, "
    "or waive them with --untested-because TEXT --untested-file '*TAG.whl'."
)


def with_wheels_counted(session: Session, run: Run, waiver: Waiver) -> tuple[Run, list[str]]:
    """The run with a gap for the wheels that nobody ran, and each of them that is waived."""
    wheels = session.source.published
    if not wheels:
        return run, []
    ran = {(made.artifact, made.binary_sha256) for made in run.builds}
    left = [name for name in sorted(wheels) if (name, wheels[name]) not in ran]
    count = f"{len(wheels) - len(left)} of {len(wheels)}"
    if not is_dist_folder(session):  # it is published already, so nothing can be held back
        listed = [Gap(_not_run(left), tags_of(left), weight="stated")] if left else []
        tested = f"{count} pinned wheels run; {run.tested}"
        return replace(run, gaps=(*run.gaps, *listed), tested=tested), []
    # A reason that was given for a line of code must not also waive a wheel.
    waived = [name for name in left if waiver.names(name)]
    gaps = [waiver.allowed(_not_run(waived), tags_of(waived))] if waived else []
    blocking = [name for name in left if name not in waived]
    if blocking:
        gaps.append(Gap(_not_run(blocking), tags_of(blocking), _REMEDY))
    run = replace(
        run,
        gaps=(*run.gaps, *gaps),
        tested=f"{count} wheels run; {run.tested}",
        untested_because=waiver.because if waived else run.untested_because,
    )
    return run, [f"{name} was not run" for name in waived]


def _not_run(wheels: list[str]) -> str:
    return f"{len(wheels)} wheel(s) were not run"
