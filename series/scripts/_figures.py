"""What a matplotlib figure shows: its data, bands and labels, without its style."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import FixedLocator

_MOST_POINTS = 60


def figures_of(draw, *arguments, **options):
    """The figures that a call makes. None is left open."""
    plt.close("all")
    draw(*arguments, **options)
    figures = [plt.figure(number) for number in plt.get_fignums()]
    plt.close("all")
    return figures


def levels_of_bands(axes):
    """The heights of the dashed horizontal lines."""
    dashed = (line for line in axes.lines if line.get_linestyle() == "--")
    return sorted(line.get_ydata()[0] for line in dashed if len(line.get_ydata()) == 2)


def description(figure):
    panels = [_panel(axes) for axes in figure.axes]
    return {"title": [text.get_text() for text in figure.texts], "panel": panels}


def _panel(axes):
    titles = (axes.get_title(side) for side in ("left", "center", "right"))
    segments = [s.ravel() for group in axes.collections for s in group.get_segments()]
    bars = [(bar.get_x(), bar.get_width(), bar.get_height()) for bar in axes.patches]
    shown = {
        "labels": " | ".join([*titles, axes.get_xlabel(), axes.get_ylabel()]),
        "line": [_points(line) for line in axes.lines],
        "segments": np.transpose(segments),
        "bars": np.transpose(bars),
    }
    # The limits and ticks that matplotlib chooses change with its version.
    for name, axis, automatic in (
        ("x", axes.xaxis, axes.get_autoscalex_on()),
        ("y", axes.yaxis, axes.get_autoscaley_on()),
    ):
        if not automatic:
            shown[f"{name}_limits"] = axis.get_view_interval()
        if isinstance(axis.get_major_locator(), FixedLocator):
            shown[f"{name}_ticks"] = ticks = axis.get_majorticklocs()
            shown[f"{name}_tick_labels"] = " ".join(axis.get_major_formatter().format_ticks(ticks))
    return shown


def _points(line):
    points = line.get_xydata()
    return points[:: 1 + len(points) // _MOST_POINTS].T
