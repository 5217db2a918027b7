"""The report of `calibrate`."""

from collections.abc import Sequence

from harness.commands.calibrate.simulation import FAMILIES, IMPROVING, OperatingPoint
from harness.report.console import number, say, table

POINT_HEADER = ("r", "rule", "setting", "false stops", "median delay")


def show_calibration(points: Sequence[OperatingPoint], traces: int) -> None:
    say(calibration_method(traces))
    table(POINT_HEADER, list(map(_row, points)))


def calibration_method(traces: int) -> str:
    return (
        f"{traces} traces in each of {len(FAMILIES)} families improve for {IMPROVING} steps. "
        "r is the noise over the improvement per step; false stops are the worst family's."
    )


def _row(point: OperatingPoint) -> list[object]:
    setting = f"{point.setting} (default)" if point.default else point.setting
    delay = number(point.median_delay, ".0f")
    return [f"{point.ratio:g}", point.rule, setting, f"{point.false_stops:.1%}", delay]


def calibration_page(points: Sequence[OperatingPoint], traces: int) -> str:
    from harness.report import charts, pages  # slow to import

    figures = []
    for ratio in dict.fromkeys(point.ratio for point in points):
        curves: dict[str, list[tuple[float, float]]] = {point.rule: [] for point in points}
        for point in points:
            if point.ratio == ratio and point.median_delay:
                curves[point.rule].append((point.median_delay, point.false_stops))
        figures.append((f"r = {ratio:g}", charts.trade_off(curves)))
    return pages.render(
        "study.html",
        title="Stopping rules: false stops against delay",
        status="",
        lines=[calibration_method(traces)],
        figures=figures,
        tables=[(POINT_HEADER, list(map(_row, points)))],
    )
