"""Is what the Python package delivers right? One module judges each aspect."""

import numpy as np

from harness.oracle.delivery import estimation, forecasts, reading, report, rewrite
from harness.oracle.delivery.estimation import as_searched
from harness.oracle.delivery.fitted import PYTHON, Fitted
from harness.oracle.delivery.probe import review_probe
from harness.oracle.notes import Notes
from harness.values.checks import PACKAGE_CHECKS
from harness.values.finding import Review
from harness.values.fit import Fit
from harness.values.model import Model
from harness.values.package import Delivery

__all__ = ["PYTHON", "as_searched", "review_delivery", "review_probe"]


def review_delivery(model: Model | None, fit: Fit, delivery: Delivery) -> Review:
    """No model means a file that must be refused. What rests on a fault is not judged again."""
    notes = Notes()
    with np.errstate(all="ignore"):
        if model is None:
            reading.check_refusal(notes, fit, delivery)
            return notes.review()
        _check_against_itself(notes, fit, delivery)
        if not reading.check(notes, model, delivery):
            notes.skip_rest(PACKAGE_CHECKS, "the package did not read this model")
        elif fitted := estimation.check(notes, model, fit, delivery):
            for module in (forecasts, rewrite, report):
                module.check(notes, fitted, delivery)
            notes.skip_rest(PACKAGE_CHECKS, "an earlier step failed")
        else:
            notes.skip_rest(PACKAGE_CHECKS, "there is no sound fit")
    return notes.review()


def _check_against_itself(notes: Notes, fit: Fit, delivery: Delivery) -> None:
    """These checks need only the package's own model and result, so they hold for a wrong one."""
    loaded, result = delivery.load.value, delivery.fit.value
    if loaded and result and fit.status in ("ok", "nothing_free"):
        forecasts.check_kept_fit(notes, result, delivery)
        report.check_schwarz(notes, Fitted(loaded, result), delivery)
