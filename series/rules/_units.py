"""The unit of each output, and what a change of units or dates does to it."""

import functools
import math
from typing import NamedTuple

import numpy as np
from _table import COUNT


class Change(NamedTuple):
    boxlam: float
    scale: float = 1.0  # multiplies the data
    refactor: float = 1.0  # multiplies the rescaling factor
    years: int = 0  # added to the first year

    @property
    def transformed(self):
        """What multiplies the changes of the series after its Box-Cox transform."""
        return self.scale**self.boxlam

    @property
    def noise(self):
        return self.transformed * self.refactor


CONVERSIONS = {
    "none": lambda value, change: value,
    "data": lambda value, change: value * change.scale,
    "transformed": lambda value, change: value * change.transformed,
    "noise": lambda value, change: value * change.noise,
    "variance": lambda value, change: value * change.noise**2,
    "loglik": lambda value, change: value - (COUNT - 1) * math.log(change.noise),
    "criterion": lambda value, change: value + 2 * (COUNT - 1) * math.log(change.noise),
    "refactor": lambda value, change: value * change.refactor,
    "year": lambda value, change: value + change.years,
    "date": lambda value, change: value + np.array([change.years, 0]),
}
_CHANGES_OF_FORECAST = "diff1 diff1_std seasonal_diff seasonal_diff_std"
_FIT = {
    "none": "params std_errors cov_matrix npar nresiduals ifault converged restarts",
    "noise": "residuals w",
    "variance": "sigma2",
    "loglik": "loglik",
    "criterion": "aic bic",
    "exempt": "niter gnorm sgrad termcode",  # the path of a search
}
# The fields in each unit, whichever call returns the object. A field with two units may have
# either, since the package's docs and its reports disagree.
_OF_CLASSES = {
    "ForecastResult": {
        "none": f"horizon {_CHANGES_OF_FORECAST}",
        "data": "level level_std",
        "transformed": f"level_std {_CHANGES_OF_FORECAST}",
        "variance": "sigma2",
    },
    "FitResult": _FIT,
    "Model": {
        "none": """ar ma ar_s ma_s ar_f ma_f ar_free ma_free ar_s_free ma_s_free d D ifadf
            estimate_mu boxlam eml chkma cbands""",
        "noise": "mu0",
        "refactor": "refactor",
    },
    "Intervention": {"none": "at harmonic delta omega_free delta_free data", "noise": "omega"},
    "FixedFreqFactor": {"none": "freq coef free"},
    # The data of a series can be in any unit, so each call that returns one says which.
    "TimeSeries": {"none": "freq", "date": "start"},
    "EstSpec": {"none": "nobs sper eml chkma ind_data rnsop ornsop", "exempt": "data0"},
}
# The keys or positions in the answers of these calls. `*` is the whole answer.
_OF_CALLS = {
    """acf pacf jarque_bera free_arma_count differencing_offset Model.params Model.std_errors
    TimeSeries.nobs TimeSeries.numbering Intervention.type_code""": {"none": "*"},
    """TimeSeries TimeSeries.from_array TimeSeries.from_csv TimeSeries.from_pandas Model Model.fit
    Model.add_intervention cast_us.build_est_spec""": {"data": "data"},
    "Model.residuals": {"noise": "data"},
    "Model.mu cast_us.calcnu_py": {"noise": "*"},
    "Model.loglik": {"loglik": "*"},
    "Model.aic Model.bic": {"criterion": "*"},
    "residuals_start cast_us.obs_to_date": {"date": "*"},
    "ljung_box": {"none": "statistic pvalue lags"},
    "forecast.forecast_graph_data": {
        "none": "L freq first_season",
        "transformed": "y band band2 err sigma",
        "year": "first_year",
    },
    "cast_us.estimate_py cast_us.estimate_lbfgsb_py cast_us.eval_at_params": _FIT,
    "cast_us.cast_us_py": {"none": "0 1 2 3 6", "noise": "4 5"},
    "elfvarma.elf_scalar": {"loglik": "0", "variance": "1", "none": "2 4", "noise": "3"},
    "elfvarma.flikam_scalar": {"variance": "0", "none": "1 4", "exempt": "2", "noise": "3"},
    "cast_us.easter_date qnewtopt.cdgrad": {"exempt": "*"},
}


@functools.cache
def units_of(call, path):
    """Empty if the tables do not know the output."""
    names = [part for part in path.split(".") if not part.isdigit()] or [path]
    kind, _, field = names[-1].rpartition(":")
    tables = [_OF_CLASSES.get(kind, {})]
    tables += [table for calls, table in _OF_CALLS.items() if call in calls.split()]
    for table in tables:
        units = [unit for unit, fields in table.items() if (field or "*") in fields.split()]
        if units:
            return units
    return []
