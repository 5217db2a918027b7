"""Charts as inline SVG, which take the page's text colour and so suit light and dark."""

import io
import math
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.values.fit import Fit

COLOURS = ("#2f81f7", "#e36209", "#1a9e77", "#b660cd", "#c69026", "#e5484d", "#8b949e")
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
