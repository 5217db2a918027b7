"""The report of `drift`."""

from collections.abc import Sequence

from msgspec.structs import asdict

from harness.drift.watches import Drift, Watch
from harness.report.console import say, table
from harness.report.reply import Document, Reply
from harness.values.outcome import Outcome

WATCH_HEADER = ("chart", "count", "baseline", "latest", "k", "h", "C+", "C-", "alarm at")


def _row(watch: Watch) -> list[object]:
    figures = (watch.mean, watch.values[-1], watch.k, watch.h, watch.upper[-1], watch.lower[-1])
    cells = [f"{figure:.6g}" for figure in figures]
    return [watch.name, len(watch.values), *cells, watch.alarm_at or "none"]


def drift_reply(drift: Drift, filed: Sequence[str]) -> Reply:
    count = len(drift.alarms)
    summary = f"{count} of {len(drift.watches)} chart(s) alarmed." if count else "No alarm."
    outcome = Outcome(compared=len(drift.watches), failures=count, summary=summary)
    return Reply(lambda: _document(drift, filed), lambda: _show(drift, filed), outcome)


def _document(drift: Drift, filed: Sequence[str]) -> Document:
    first = min(drift.alarms, key=lambda watch: watch.alarm_at or 0, default=None)
    earliest = {key: getattr(first, key, None) for key in ("alarm_at", "shift_start", "direction")}
    return earliest | {
        "charts": [asdict(watch) for watch in drift.watches],
        "warnings": drift.warnings,
        "filed": filed,
    }


def _show(drift: Drift, filed: Sequence[str]) -> None:
    table(WATCH_HEADER, map(_row, drift.watches))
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
    alarms = [watch.sentence() for watch in result.alarms]
    title, status = ("Drift: alarm", "FAILED") if alarms else ("Drift: no alarm", "PASSED")
    return pages.render(
        "study.html",
        title=title,
        status=status,
        lines=[*alarms, *result.warnings],
        figures=figures,
        tables=[(WATCH_HEADER, list(map(_row, result.watches)))],
    )
