"""A seasonal dummy marks its own period, whichever period the series starts in."""

import fue
import numpy as np
from _samples import close, sales


def observe():
    third_quarter = np.arange(40) % 4 == 1  # the series starts in the second
    dummy = sales(interventions=[fue.Intervention("seasonal", 2)]).fit()
    column = sales(interventions=[fue.Intervention("custom", data=third_quarter)]).fit()
    assert close(dummy.params, column.params, 1e-6)
    return {}
