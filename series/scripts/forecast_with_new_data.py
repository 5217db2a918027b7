"""After new observations, forecast_fuf leaves the residuals that its reports show up to date."""

import numpy as np
from _samples import close, levels, sales


def checks():
    revised = np.append(levels(39), 99.0)
    yield "three more observations", lambda: residuals_follow(levels(43))
    yield "a revised observation", lambda: residuals_follow(revised)


def residuals_follow(data):
    model = sales(interventions=[]).fit()
    model.series.data = data
    model.forecast_fuf(4)
    phi, mean = model.params
    growth = 100 * np.diff(np.log(data)) - mean
    wanted = growth[1:] - phi * growth[:-1]
    assert close(model.residuals.data[1:], wanted), "the residuals are those of the old data"
