"""drift and calibrate."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options as o
from harness.errors import FAILED, PASSED, UsageError

app = typer.Typer()


@app.command()
def drift(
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
    workspace: o.WorkspaceFolder = None,
    json: o.Json = False,
) -> None:
    """Watch the recorded runs, or any series, for slow drift. Exits 1 on an alarm."""
    from harness import storage
    from harness.bank.workspace import find_workspace
    from harness.commands.drift import layout as report
    from harness.commands.drift import series
    from harness.commands.drift import watches as watching
    from harness.commands.drift.recording import record_reset
    from harness.report import console

    filed: list[str] = []
    if file or any(value is not None for value in (mean, k, h, column, baseline, sigma, shift)):
        if reset:
            raise UsageError("--reset is for the history; give a series another --mean instead")
        o.protect_input(Path(file) if file and file != "-" else None, html)
        design = series.Design(mean, k, h, baseline, sigma, shift, false_alarm_rate)
        result = series.watch_file(file or "-", column, design)
    elif reset:
        builds = record_reset(find_workspace(workspace), build, reason)
        if json:
            o.JsonOutput.emit({"reset": builds, "alarm_at": None})
        else:
            console.say(f"Reset {', '.join(builds)}. The next recorded run is the new baseline.")
        return
    else:
        found = find_workspace(workspace)
        result = watching.watch_history(found, build)
        filed = [] if no_file else watching.file_alarms(found, result)
    if html:
        from harness.report.pages import drift_page

        storage.write_atomically(html, drift_page(result))
    if json:
        o.JsonOutput.emit(report.drift_document(result, filed))
    else:
        report.show_drift(result, filed)
    raise typer.Exit(FAILED if result.alarms else PASSED)


@app.command()
def calibrate(
    traces: Annotated[int, o.option("--traces", "In each family.", min=1, max=10_000)] = 1000,
    seed: o.Seed = 0,
    html: o.Html = None,
    json: o.Json = False,
) -> None:
    """Simulate the stopping rules: false stops against delay. --html plots them."""
    from harness import storage
    from harness.commands.calibrate import calibrate
    from harness.commands.drift import layout as report
    from harness.report import console

    points = list(calibrate(traces, seed, console.TerminalProgress()))
    if html:
        from harness.report.pages import calibration_page

        storage.write_atomically(html, calibration_page(points, traces))
    if json:
        o.JsonOutput.emit({"traces": traces, "seed": seed, "points": points})
    else:
        console.say(report.calibration_method(traces))
        console.table(report.POINT_HEADER, report.point_rows(points))
