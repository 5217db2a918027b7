"""Is what the Python package delivers right? One module judges each aspect."""

import numpy as np

from harness.oracle.notes import Notes
from harness.oracle.package import estimation, forecast_report, forecasts, reading, report, rewrite
from harness.oracle.package.estimation import as_searched
from harness.oracle.package.fitted import PYTHON, Fitted
from harness.oracle.package.probe import review_probe
from harness.values.checks import PACKAGE_CHECKS
from harness.values.finding import Review
from harness.values.fit import Fit
from harness.values.model import Model
from harness.values.package import PackageCalls

__all__ = ["PYTHON", "as_searched", "review_calls", "review_probe"]


def review_calls(model: Model | None, fit: Fit, calls: PackageCalls) -> Review:
    """No model means a file that must be refused. What rests on a fault is not judged again."""
    notes = Notes()
    with np.errstate(all="ignore"):
        if model is None:
            reading.check_refusal(notes, fit, calls)
            return notes.review()
        _check_against_itself(notes, fit, calls)
        if not reading.check(notes, model, calls):
            notes.skip_rest(PACKAGE_CHECKS, "the package did not read this model")
        elif fitted := estimation.check(notes, model, fit, calls):
            for module in (forecasts, forecast_report, rewrite, report):
                module.check(notes, fitted, calls)
            notes.skip_rest(PACKAGE_CHECKS, "an earlier step failed")
        else:
            notes.skip_rest(PACKAGE_CHECKS, "there is no valid fit")
    return notes.review()


def _check_against_itself(notes: Notes, fit: Fit, calls: PackageCalls) -> None:
    """These checks need only the package's own model and result, so they hold for a wrong one."""
    loaded, result = calls.load.value, calls.fit.value
    if loaded and result and fit.status in ("ok", "nothing_free"):
        forecasts.check_kept_fit(notes, result, calls)
        report.check_schwarz(notes, Fitted(loaded, result), calls)
