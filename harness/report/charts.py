"""Charts as inline SVG, which take the page's text colour and so suit light and dark."""

import io
import math
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.report.notable import CRITICAL_T, Estimate, numbers_of
from harness.values.fit import Fit
from harness.values.model import Model

COLOURS = ("#2f81f7", "#e36209", "#1a9e77", "#b660cd", "#c69026", "#e5484d", "#8b949e")
_SIDES, _SIDE_COLOURS = ("old", "new"), (COLOURS[1], COLOURS[0])
_DASHES = ("-", "--", ":", "-.")
_INK = "#010203"
_STYLE: Any = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor"), _INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), _INK),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
    "svg.fonttype": "none",
    "svg.hashsalt": "fue-harness",
    "font.size": 9,
}


def chart(draw: Callable[[Axes], object], x: str, y: str, height: float = 2.7) -> Markup:
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(5.4, height), layout="constrained")
        axes = figure.subplots()
        draw(axes)
        axes.set(xlabel=x, ylabel=y)
        if axes.get_legend_handles_labels()[0]:
            figure.legend(loc="outside upper right", ncols=3, fontsize=8)
        text = io.StringIO()
        metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(text, format="svg", transparent=True, metadata=metadata)
    svg = text.getvalue()
    svg = re.sub(r' id="[a-z0-9.]+_\d+"', "", svg[svg.index("<svg") :])  # several share a page
    return Markup(svg.replace(_INK, "currentColor"))


def traces(fits: Mapping[str, Fit], observations: int) -> Markup:
    """How far each iterate's logL is below the best end point."""
    drawn = {label: fit for label, fit in fits.items() if fit.trace and fit.loglik is not None}
    best = max((fit.loglik or 0.0 for fit in drawn.values()), default=0.0)

    def draw(axes: Axes) -> None:
        for (label, fit), colour, dash in zip(drawn.items(), cycle(COLOURS), cycle(_DASHES)):
            # The objective is exp(−2 logL / n) up to a factor, printed to ten decimals.
            objective = [max(value, 1e-10) for value in fit.trace]
            gaps = [observations / 2 * math.log(value / objective[-1]) for value in objective]
            below = [max(gap + best - (fit.loglik or 0.0), 1e-6) for gap in gaps]
            axes.plot(below, dash, color=colour, label=label, marker="o", markevery=[-1], ms=4)
        axes.set_yscale("log")
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]

    return chart(draw, "iteration", "logL below the best")


def estimates(old: Mapping[str, Estimate], new: Mapping[str, Estimate]) -> Markup:
    """Each coefficient on a scale of its own, with zero in the middle."""
    names = [name for name in new if name in old]

    def draw(axes: Axes) -> None:
        for row, name in enumerate(names):
            pair = (old[name], new[name])
            halves = [CRITICAL_T * abs(estimate.error or 0) for estimate in pair]
            reach = max(abs(e.value) + half for e, half in zip(pair, halves, strict=True)) or 1.0
            for side, estimate in enumerate(pair):
                axes.errorbar(
                    estimate.value / reach,
                    row + (side - 0.5) * 0.36,
                    xerr=halves[side] / reach,
                    fmt="os"[side],
                    ms=3.5,
                    color=_SIDE_COLOURS[side],
                    label=_SIDES[side] if row == 0 else None,
                )
        axes.axvline(0, color=COLOURS[6], linestyle=":")
        axes.set_yticks(range(len(names)), names)
        axes.set_xticks([0], ["0"])
        axes.set(xlim=(-1.05, 1.05), ylim=(len(names) - 0.4, -0.6))

    return chart(
        draw, "estimate and 95% interval, each on its own scale", "", 1.1 + 0.26 * len(names)
    )


def forecasts(model: Model, old: Fit, new: Fit) -> Markup:
    """After the last observations, with 95% intervals."""

    def draw(axes: Axes) -> None:
        past = model.data[-len(numbers_of(new, "forecast.level")) :]
        axes.plot(range(1 - len(past), 1), past, color=COLOURS[6], label="observed")
        for side, fit in enumerate((old, new)):
            levels = np.array(numbers_of(fit, "forecast.level"))
            halves = CRITICAL_T * np.array(numbers_of(fit, "forecast.level_std"))
            steps, colour = np.arange(1, len(levels) + 1), _SIDE_COLOURS[side]
            axes.plot(steps, _drawable(levels), ("--", "-")[side], color=colour, label=_SIDES[side])
            if len(halves) == len(levels):
                lower, upper = (_moved(levels, by, model.box_cox) for by in (-halves, halves))
                axes.fill_between(steps, lower, upper, color=colour, alpha=0.18, linewidth=0)

    return chart(draw, "steps ahead", "forecast and 95% interval")


def _moved(levels: Any, distances: Any, power: float) -> Any:
    """The levels, moved by these distances on their Box–Cox scale."""
    with np.errstate(all="ignore"):
        if power == 1:
            return _drawable(levels + distances)
        if power == 0:
            return _drawable(levels * np.exp(distances))
        return _drawable((levels**power + power * distances) ** (1 / power))


def _drawable(values: Any) -> Any:
    """Without those so large that the axes' own arithmetic would overflow."""
    return np.where(np.abs(values) < 1e150, values, np.nan)


def sweep(labels: Sequence[str], logliks: Sequence[float], converged: Sequence[bool]) -> Markup:
    def draw(axes: Axes) -> None:
        for wanted, marker, label in ((True, "o", "termcode 1"), (False, "x", "stopped otherwise")):
            rows = [row for row, done in enumerate(converged) if done == wanted]
            values = [logliks[row] for row in rows]
            axes.plot(values, rows, marker, color=COLOURS[not wanted], label=label)
        axes.set_yticks(range(len(labels)), labels)
        axes.invert_yaxis()
        axes.grid(axis="y", alpha=0.25)

    return chart(draw, "logL", "", 0.9 + 0.17 * len(labels))


def cusum(upper: Sequence[float], lower: Sequence[float], h: float, alarm: int | None) -> Markup:
    def draw(axes: Axes) -> None:
        steps = range(1, len(upper) + 1)
        axes.plot(steps, upper, color=COLOURS[0], label="C+")
        axes.plot(steps, lower, "--", color=COLOURS[1], label="C−")
        axes.axhline(h, color=COLOURS[5], linestyle=":", label="h")
        if alarm:
            axes.plot(
                alarm, max(upper[alarm - 1], lower[alarm - 1]), "o", color=COLOURS[5], label="alarm"
            )

    return chart(draw, "observation", "cumulative sum")


def observations(values: Sequence[float], mean: float, unit: str) -> Markup:
    def draw(axes: Axes) -> None:
        marker = "." if len(values) < 200 else ""
        axes.plot(range(1, len(values) + 1), values, marker=marker, color=COLOURS[0])
        axes.axhline(mean, color=COLOURS[6], linestyle=":", label="baseline")

    return chart(draw, "observation", unit)


def trade_off(curves: Mapping[str, Sequence[tuple[float, float]]]) -> Markup:
    """Each rule's settings as points of delay and share of false stops."""

    def draw(axes: Axes) -> None:
        for (rule, points), colour in zip(curves.items(), cycle(COLOURS)):
            delays, shares = [p[0] for p in points], [100 * p[1] for p in points]
            label = rule if points else f"{rule}: always stops early"
            axes.plot(delays, shares, "o-", color=colour, label=label, clip_on=False)
        axes.set(xscale="log", xlim=(20, 4000), ylim=(0, 100))

    return chart(draw, "median delay, in steps", "false stops, %")
