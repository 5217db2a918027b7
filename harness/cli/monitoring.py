"""drift and calibrate."""

from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import options as o
from harness.cli.dispatch import command
from harness.errors import UsageError

if TYPE_CHECKING:
    from harness.bank.workspace import Workspace
    from harness.report.reply import Reply

app = typer.Typer()


@command(app)
def drift(
    workspace: "Workspace",
    file: Annotated[
        str | None,
        typer.Argument(
            metavar="[FILE]", help="Numbers, a table, or - for stdin. [default: the history]"
        ),
    ] = None,
    mean: Annotated[float | None, o.option("--mean", "FILE's baseline.")] = None,
    k: Annotated[float | None, o.option("--k", "The allowance, in FILE's units.")] = None,
    h: Annotated[float | None, o.option("--h", "The threshold, in FILE's units.")] = None,
    column: Annotated[str | None, o.option("--column", "By name, or position from 1.")] = None,
    baseline: Annotated[
        int | None,
        o.option(
            "--baseline", "Take mean and sigma from FILE's first N values.", min=2, metavar="N"
        ),
    ] = None,
    sigma: Annotated[float | None, o.option("--sigma", "The noise's standard deviation.")] = None,
    shift: Annotated[
        float | None, o.option("--shift", "Derive k and h to find this shift.")
    ] = None,
    false_alarm_rate: Annotated[
        float, o.option("--false-alarm-rate", "For each observation, with --shift.")
    ] = 0.002,
    reset: Annotated[bool, o.option("--reset", "Start the history's charts afresh.")] = False,
    reason: Annotated[str | None, o.option("--reason", "Why the charts are reset.")] = None,
    build: Annotated[
        list[str] | None, o.option("--build -b", "Only this build's history.", metavar="NAME")
    ] = None,
    html: o.Html = None,
    no_file: o.NoFile = False,
) -> "Reply":
    """Watch the recorded runs, or any series, for slow drift. Exits 1 on an alarm."""
    from harness import storage
    from harness.commands.drift import drift_page, drift_reply
    from harness.drift import series, watches
    from harness.drift.recording import record_reset
    from harness.report.reply import telling

    filed: list[str] = []
    if file or any(value is not None for value in (mean, k, h, column, baseline, sigma, shift)):
        if reset:
            raise UsageError("--reset is for the history; give a series another --mean instead")
        design = series.Design(mean, k, h, baseline, sigma, shift, false_alarm_rate)
        result = series.watch_file(file or "-", column, design)
    elif reset:
        builds = record_reset(workspace, build, reason)
        told = f"Reset {', '.join(builds)}. The next recorded run is the new baseline."
        return telling({"reset": builds, "alarm_at": None}, [told])
    else:
        result = watches.watch_history(workspace, build)
        filed = [] if no_file else watches.file_alarms(workspace, result)
    if html:
        storage.write_atomically(html, drift_page(result))
    return drift_reply(result, filed)


@command(app)
def calibrate(
    traces: Annotated[int, o.option("--traces", "In each family.", min=1, max=10_000)] = 1000,
    seed: o.Seed = 0,
    html: o.Html = None,
) -> "Reply":
    """Simulate the stopping rules: false stops against delay. --html plots them."""
    from harness import storage
    from harness.commands.calibrate.layout import calibration_page, show_calibration
    from harness.commands.calibrate.simulation import calibrate
    from harness.report.console import TerminalProgress
    from harness.report.reply import Reply

    points = list(calibrate(traces, seed, TerminalProgress()))
    if html:
        storage.write_atomically(html, calibration_page(points, traces))
    document = {"traces": traces, "seed": seed, "points": points}
    return Reply(lambda: document, lambda: show_calibration(points, traces))
