"""The reports of `drift` and `calibrate`."""

from collections.abc import Sequence

from msgspec.structs import asdict

from harness.commands.calibrate import FAMILIES, IMPROVING, OperatingPoint
from harness.commands.drift.watches import Drift, Watch
from harness.report.console import say, table
from harness.report.documents import Document

WATCH_HEADER = ("chart", "count", "baseline", "latest", "k", "h", "C+", "C-", "alarm at")
POINT_HEADER = ("r", "rule", "setting", "false stops", "median delay")


def watch_rows(watches: Sequence[Watch]) -> list[list[object]]:
    return [
        [w.name, len(w.values)]
        + [f"{value:.6g}" for value in (w.mean, w.values[-1], w.k, w.h, w.upper[-1], w.lower[-1])]
        + [w.alarm_at or "none"]
        for w in watches
    ]


def drift_document(drift: Drift, filed: Sequence[str]) -> Document:
    first = min(drift.alarms, key=lambda watch: watch.alarm_at or 0, default=None)
    return {
        "alarm_at": first and first.alarm_at,
        "shift_start": first and first.shift_start,
        "direction": first and first.direction,
        "charts": [asdict(watch) for watch in drift.watches],
        "warnings": drift.warnings,
        "filed": filed,
    }


def show_drift(drift: Drift, filed: Sequence[str]) -> None:
    table(WATCH_HEADER, watch_rows(drift.watches))
    for warning in drift.warnings:
        say(f"warning: {warning}", "yellow")
    for line in filed:
        say(line)
    for watch in drift.alarms:
        say(f"ALARM: {watch.sentence()}", "bold red")
    if not drift.alarms:
        say("No alarm.", "bold green")


def calibration_method(traces: int) -> str:
    return (
        f"{traces} traces in each of {len(FAMILIES)} families improve for {IMPROVING} steps. "
        "r is the noise over the improvement per step; false stops are the worst family's."
    )


def point_rows(points: Sequence[OperatingPoint]) -> list[list[object]]:
    return [
        [
            f"{p.ratio:g}",
            p.rule,
            p.setting + " (default)" * p.default,
            f"{p.false_stops:.1%}",
            "-" if p.median_delay is None else f"{p.median_delay:.0f}",
        ]
        for p in points
    ]
