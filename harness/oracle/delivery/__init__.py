"""Is what the Python package delivers right? One module judges each aspect."""

import numpy as np

from harness.oracle.delivery import estimation, forecasts, reading, report, rewrite
from harness.oracle.delivery.estimation import as_searched
from harness.oracle.delivery.notes import PYTHON, Notes
from harness.oracle.delivery.probe import review_probe
from harness.values.fault import Aspect
from harness.values.finding import Review
from harness.values.fit import Fit
from harness.values.model import Model
from harness.values.package import Delivery

__all__ = ["PYTHON", "as_searched", "review_delivery", "review_probe"]

_LATER: tuple[Aspect, ...] = ("forecast", "rewrite", "report")


def review_delivery(model: Model | None, fit: Fit, delivery: Delivery) -> Review:
    """No model means a file that must be refused. What rests on a fault is not judged again."""
    notes = Notes("read")
    with np.errstate(all="ignore"):
        if model is None:
            reading.check_refusal(notes, fit, delivery)
        elif not reading.check(notes, model, delivery):
            notes.skip("everything else", "the package did not read this model")
        elif fitted := estimation.check(notes.on("fit"), model, fit, delivery):
            for aspect, module in zip(_LATER, (forecasts, rewrite, report), strict=True):
                module.check(notes.on(aspect), fitted, delivery)
        else:
            notes.skip(", ".join(_LATER), "there is no sound fit")
    return Review(objections=tuple(notes.objections), unchecked=tuple(notes.unchecked))
