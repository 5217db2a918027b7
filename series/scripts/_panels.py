"""Hold each panel of a matplotlib figure to its true shapes and figures."""

import re
from functools import partial

import _theory as theory
import numpy as np
from _shown import checks_of_shapes, checks_of_text, is_rounded, skip
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle
from matplotlib.ticker import FixedLocator


def checks_of_panel(output, axes, shapes, figures=None, label_at=float):
    """`label_at` gives the true label of a tick from its place on the x axis."""
    yield from checks_of_shapes(output, _shapes(axes), shapes)
    titles = [axes.get_title(side) for side in ("left", "center", "right")]
    notes = [note.get_text() for note in axes.texts]
    text = "\n".join([*titles, *notes, axes.get_xlabel(), axes.get_ylabel()])
    text = re.sub(" {3,}", "\n", text)  # a wide gap parts two figures
    yield from checks_of_text(output, text, figures or {})
    yield f"{output}, axes", partial(_require_ticks, axes.xaxis, label_at)
    yield f"{output}, axes", partial(_require_ticks, axes.yaxis, float)
    yield f"{output}, axes", partial(_require_in_view, axes)


def checks_of_figure(output, figure, panels):
    """`panels` has, by name and in order, the last arguments of `checks_of_panel`."""
    assert len(figure.axes) >= len(panels), f"{output} lacks a panel"
    for axes, (name, truth) in zip(figure.axes, panels.items(), strict=False):
        yield from checks_of_panel(f"{output}, {name}", axes, *truth)
    if len(figure.axes) > len(panels):
        yield f"{output}, other panels", partial(skip, "no true value is known for them")


def _shapes(axes):
    """Curves, impulses and bars as points, and the heights of the bands. Rules are no data."""
    shapes, heights = [], []
    for line in axes.lines:
        if line.get_transform() is axes.transData:
            shapes.append(line.get_xydata())
        elif line.get_transform() is axes.get_yaxis_transform():
            heights.append(line.get_ydata()[0])
    for group in axes.collections:
        if not isinstance(group, LineCollection):
            shapes.append(group.get_offsets())
            continue
        segments = [segment for segment in group.get_segments() if len(segment) == 2]
        tips = [end for start, end in segments if start[0] == end[0] and start[1] == 0]
        heights += [end[1] for start, end in segments if start[0] != end[0]]
        shapes.append(tips)
    bars = [patch for patch in axes.patches if isinstance(patch, Rectangle)]
    shapes.append([(bar.get_x() + bar.get_width() / 2, bar.get_height()) for bar in bars])
    shapes.append(sorted(height for height in heights if height != 0))
    return [np.array(shape) for shape in shapes if len(shape)]


def _require_ticks(axis, label_at):
    """Those that matplotlib chooses itself need no check."""
    if not isinstance(axis.get_major_locator(), FixedLocator):
        return
    places = axis.get_majorticklocs()
    labels = axis.get_major_formatter().format_ticks(places)
    for place, label in zip(places, labels, strict=True):
        true = label_at(place)
        # A year stands at its first period, and is never rounded.
        figure = label.replace("−", "-") + ("" if "." in label else ".000")
        assert is_rounded(figure, true), f"the tick {label} stands at {true:.6g}"


def _require_in_view(axes):
    for place, (low, high) in enumerate((axes.get_xlim(), axes.get_ylim())):
        values = [shape[:, place] for shape in _shapes(axes) if shape.ndim == 2]
        is_outside = [np.any((row < low) | (row > high)) for row in values]
        assert not any(is_outside), f"a point lies outside {low:.3g} to {high:.3g}"


def points(x, y):
    return np.column_stack([x, y])


def panels_of_forecast(model, forecast):
    """The last L annual changes and the L forecast ones, above the last L errors."""
    series, horizon = model.series, forecast.horizon
    past, future = np.arange(horizon), np.arange(horizon, 2 * horizon)
    first = len(series) - horizon
    history = theory.at(theory.per_cent(series.data, series.freq), first + past)
    ahead, deviation = forecast.seasonal_diff, forecast.seasonal_diff_std
    changes = {
        "history": points(past, history),
        "path": points([*past, *future], [*history, *ahead]),
        "upper band": points(future, ahead + deviation),
        "lower band": points(future, ahead - deviation),
    }
    # The panel names no unit. It is a hundredth of the transformed series: per cent, in logs.
    band = 200 * np.sqrt(forecast.sigma2) / model.refactor
    errors = {
        "impulses": points(past, 100 * theory.at(theory.errors(model), first + past)),
        "bands": [-band, band],
    }

    def label_at(place):
        return theory.years(series, first + place)

    return {"changes": (changes, None, label_at), "errors": (errors, None, label_at)}
