"""Measure how far rounding alone moves a fit."""

import math
import random
from collections.abc import Sequence
from typing import get_args

from msgspec.structs import replace

from harness.check.diff import SAME_OPTIMUM
from harness.check.measures import CODES, LOGLIK, measures_of
from harness.values.finding import Band
from harness.values.fit import Fit, Request, Rounding

MARGIN = 4
WIDE_MARGIN = 2  # for a spread of whole units, which is more than noise in the last digits
# Rounding up is left out: it hangs the engine on the x87.
ROUNDINGS = tuple(mode for mode in get_args(Rounding) if mode not in ("nearest", "up"))


def disturbed(request: Request, nudges: int) -> list[Request]:
    """The request under directed rounding, and with the last bits of its data changed."""
    copies = [request.with_settings(rounding=mode) for mode in ROUNDINGS]
    distinct = sorted(set(request.model.data))
    for seed in range(nudges):
        draw = random.Random(seed).random
        # Equal values stay equal, or a constant series would become another problem.
        moved = {value: value + math.ulp(value) * (int(5 * draw()) - 2) for value in distinct}
        data = tuple(value and moved[value] for value in request.model.data)
        copies.append(Request(replace(request.model, data=data), request.settings))
    return copies


def measure_band(fit: Fit, refits: Sequence[Fit]) -> Band | None:
    """The spread of the refits, as wider tolerances. None where the usual tolerances hold.

    No band admits another status, nor a convergence that comes or goes with another optimum.
    """
    alike = [refit for refit in refits if _ends_alike(fit, refit)]
    widths, moved = {}, []
    for measure in measures_of(fit):
        distances = (max(measure.distances(fit, refit)) for refit in alike)
        spread = max(filter(math.isfinite, distances), default=0)
        width = spread * (MARGIN if spread < 1 else WIDE_MARGIN)
        if width > measure.rounding:
            widths[measure.name] = float(f"{width:.2g}")
            moved.append(f"{measure.name} by {spread:.1g}")
    choices = {}
    for name in CODES:
        seen = {getattr(one, name) for one in (fit, *alike)}
        if len(seen) > 1:
            choices[name] = tuple(sorted(seen, key=str))
    if not widths and not choices:
        return None
    changed = ", ".join([*choices, *moved][:3])
    return Band(f"{len(refits)} refits with other rounding moved {changed}", widths, choices)


def _ends_alike(fit: Fit, refit: Fit) -> bool:
    if refit.status != fit.status:
        return False
    return refit.converged == fit.converged or max(LOGLIK.distances(fit, refit)) <= SAME_OPTIMUM
