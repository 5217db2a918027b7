"""The report of `drift`."""

from collections.abc import Sequence

from msgspec.structs import asdict

from harness.commands.drift.watches import Drift, Watch
from harness.report.console import say, table
from harness.report.reply import Document, Reply
from harness.values.outcome import Outcome

WATCH_HEADER = ("chart", "count", "baseline", "latest", "k", "h", "C+", "C-", "alarm at")


def watch_rows(watches: Sequence[Watch]) -> list[list[object]]:
    return [
        [w.name, len(w.values)]
        + [f"{value:.6g}" for value in (w.mean, w.values[-1], w.k, w.h, w.upper[-1], w.lower[-1])]
        + [w.alarm_at or "none"]
        for w in watches
    ]


def drift_reply(drift: Drift, filed: Sequence[str]) -> Reply:
    count = len(drift.alarms)
    summary = f"{count} of {len(drift.watches)} chart(s) alarmed." if count else "No alarm."
    outcome = Outcome(compared=len(drift.watches), failures=count, summary=summary)
    return Reply(lambda: _document(drift, filed), lambda: _show(drift, filed), outcome)


def _document(drift: Drift, filed: Sequence[str]) -> Document:
    first = min(drift.alarms, key=lambda watch: watch.alarm_at or 0, default=None)
    return {
        "alarm_at": first and first.alarm_at,
        "shift_start": first and first.shift_start,
        "direction": first and first.direction,
        "charts": [asdict(watch) for watch in drift.watches],
        "warnings": drift.warnings,
        "filed": filed,
    }


def _show(drift: Drift, filed: Sequence[str]) -> None:
    table(WATCH_HEADER, watch_rows(drift.watches))
    for warning in drift.warnings:
        say(f"warning: {warning}", "yellow")
    for line in filed:
        say(line)
    for watch in drift.alarms:
        say(f"ALARM: {watch.sentence()}", "bold red")


def drift_page(result: Drift) -> str:
    from harness.report import charts, pages  # slow to import

    figures = []
    for w in result.watches:
        figures.append((w.name, charts.observations(w.values, w.mean, w.unit)))
        figures.append((f"{w.name}: CUSUM", charts.cusum(w.upper, w.lower, w.h, w.alarm_at)))
    return pages.render(
        "study.html",
        title="Drift: alarm" if result.alarms else "Drift: no alarm",
        status="FAILED" if result.alarms else "PASSED",
        lines=[*(watch.sentence() for watch in result.alarms), *result.warnings],
        figures=figures,
        tables=[(WATCH_HEADER, watch_rows(result.watches))],
    )
