"""The rule for all that the package shows: each figure equals its true value, or is listed.

A script gives an output and a table of true values. The checks come from the output, so a figure
that the table does not know becomes a skipped check.
"""

import re
import unicodedata
from collections import defaultdict
from functools import partial
from unittest import SkipTest

import numpy as np

_FIGURE = re.compile(r"(?<![\w.])-?(?:\d+(?:\.\d+)?(?:e[-+]?\d+)?|nan|inf)(?!\w)")
_PUNCTUATION = re.compile(r"[\s:=,()\[\]{}$\\]+")


def figures_by_label(text):
    """The figures as printed. Their label is their line, with `#` for each and no punctuation."""
    found = defaultdict(list)
    for line in unicodedata.normalize("NFKC", text).lower().splitlines():
        label = _PUNCTUATION.sub(" ", _FIGURE.sub("#", line)).strip()
        found[label] += _FIGURE.findall(line)
    return {label: figures for label, figures in found.items() if figures}


def without_figures(text):
    """The wording and the number of decimals, which do not depend on the platform."""
    return re.sub(r" *-?\d+\.(\d+)", lambda found: f" {len(found[1])} decimals", text)


def table_as_text(headings, rows):
    """Each cell on a line of its own, after its column's heading. A dash is no value: NaN."""
    lines = []
    for row in rows:
        for heading, cell in zip(headings, row, strict=True):
            lines.append(f"{heading}: {'nan' if cell == '—' else cell}")
    return "\n".join(lines)


def checks_of_text(output, text, truths):
    """`truths` has, for each label, the values of all the lines with that label, in order."""
    for label, figures in figures_by_label(text).items():
        name = f"{output}, {label}"
        if label in truths:
            yield name, partial(require_figures, figures, truths[label])
        else:
            yield name, partial(skip, "no true value is known for this label")


def require_figures(figures, truth):
    values = np.ravel(truth).astype(float)
    assert len(figures) == len(values), f"{len(figures)} figures for {len(values)}"
    for figure, value in zip(figures, values, strict=True):
        assert is_rounded(figure, value), f"{float(figure):.4g} for {value:.4g}"


def is_rounded(figure, value):
    """Whether the printed figure is this value, to its last digit."""
    digits, _, exponent = figure.partition("e")
    last_place = int(exponent or 0) - len(digits.partition(".")[2])
    allowed = 0.5 * 10.0**last_place
    return np.isclose(float(figure), value, rtol=1e-9, atol=allowed, equal_nan=True)


def checks_of_shapes(output, drawn, truths):
    """Each true shape must be among those drawn. A shape is an array with a row for each point."""
    for name, truth in truths.items():
        yield f"{output}, {name}", partial(require_shape, drawn, truth)
    if len(drawn) > len(truths):
        yield f"{output}, other shapes", partial(skip, "no true value is known for them")


def require_shape(drawn, truth):
    truth = _visible(truth)
    alike = [shape for shape in map(_visible, drawn) if shape.shape == truth.shape]
    assert alike, f"nothing that is drawn has these {len(truth)} points"
    # First by x, so that the message is about the shape that was meant.
    nearest = min(alike, key=lambda shape: list(np.abs(shape - truth).sum(axis=0)))
    is_right = np.isclose(nearest, truth, rtol=1e-8, atol=1e-9)
    assert is_right.all(), f"{nearest[~is_right][0]:.3g} for {truth[~is_right][0]:.3g}"


def _visible(shape):
    """A point with a NaN is not drawn."""
    points = np.asarray(shape, float).reshape(len(shape), -1)
    return points[~np.isnan(points).any(axis=1)]


def skip(reason):
    raise SkipTest(reason)


def merged(checks):
    """One check for each name, so that many samples do not make many names."""
    by_name = defaultdict(list)
    for name, check in checks:
        by_name[name].append(check)
    return [(name, partial(_run_all, group)) for name, group in by_name.items()]


def _run_all(checks):
    """A known fault in one sample must not hide a new one in the next."""
    failures, skips = [], []
    for check in checks:
        try:
            check()
        except AssertionError as failure:
            failures.append(str(failure))
        except SkipTest as reason:
            skips.append(str(reason))
    assert not failures, "; ".join(failures)
    if skips:
        skip(skips[0])
