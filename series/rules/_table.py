"""The one table of sample arguments, by the name of the parameter.

A key `call.parameter` holds for that call alone. A function in the table makes its sample from the
others, so a rule can replace `data` and get a series, a model and a forecast of those data.
"""

import copy
import functools
import inspect
import math
import zlib
from pathlib import Path
from unittest import SkipTest

import fue
import numpy as np

COUNT, HORIZON = 24, 3
signature = functools.cache(inspect.signature)


def _levels():
    """Positive whole numbers, which are the same on every platform."""
    change, changes = 0.0, []
    for t in range(1, COUNT + 1):
        change = 0.5 * change + math.sin(t * t) + math.sin(3 * t * t + t) ** 3
        changes.append(1 + change)
    changes[10] += 4  # a step
    return np.round(500 * np.exp(np.cumsum(changes) / 100))


def _saved(suffix, text):
    """Other samples have other files."""
    name = f"{zlib.crc32(text.encode()):08x}{suffix}"
    Path(name).write_text(text, encoding="utf-8")
    return name


def _in_pandas(samples):
    import pandas as pd

    first = "{}Q{}".format(*samples["start"])
    return pd.Series(samples["data"], pd.period_range(first, periods=COUNT, freq="Q"))


def _from_core(name, *arguments):
    from fue import cast_us

    return getattr(cast_us, name)(*arguments)


_TABLE = {
    # A series.
    "data": _levels(),
    "freq": 4,
    "start": (1961, 2),
    "name": "SALES",
    "series": lambda s: s.made_by(fue.TimeSeries),
    # Its inputs: a step, and a regressor that goes on over the horizon.
    "type": "step",
    "at": 10,
    "omega": [4.0],
    "omega_free": [True],
    "delta": [],
    "delta_free": [],
    "harmonic": 1.0,
    "Intervention.data": None,
    "add_intervention.at": 15,
    "intervention": lambda s: s.made_by(fue.Intervention),
    "regressor": np.resize([1.0, 0.0, 0.0, 0.0, 0.0], COUNT + HORIZON),
    "effect": 0.5,
    "interventions": lambda s: [
        s["intervention"],
        fue.Intervention("custom", omega=[s["effect"]], omega_free=[False], data=s["regressor"]),
    ],
    # Its model. Little is free, so a search is short and its optimum is well determined.
    "ar": [[0.0]],
    "ar_free": [[True]],
    "ma": [[0.125, -0.0625]],
    "ma_free": [[False, False]],
    "ar_s": [[0.125]],
    "ar_s_free": [[False]],
    "ma_s": [],
    "ma_s_free": None,
    "ma_f": [],
    "FixedFreqFactor.freq": 1.0,
    "coef": -0.0625,
    "free": False,
    "factor": lambda s: s.made_by(fue.FixedFreqFactor),
    "ar_f": lambda s: [s["factor"]],
    "d": 1,
    "D": 0,
    "ifadf": [0, 0, 0],
    "mu": 1.0,
    "estimate_mu": False,
    "boxlam": 0.0,
    "refactor": 100.0,
    "unfitted": lambda s: s.made_by(fue.Model),
    "fit.self": lambda s: s["unfitted"],
    "model": lambda s: copy.deepcopy(s["unfitted"]).fit(),
    "others": lambda s: [copy.deepcopy(s["model"])],
    "result": lambda s: s["model"]._result,
    "FitResult.data": lambda s: dict(vars(s["result"])),
    "residuals": lambda s: s["model"].residuals.data.copy(),
    # Forecasts and statistics.
    "horizon": HORIZON,
    "sigma2": 2.0,
    "fr": lambda s: s["model"].forecast(s["horizon"]),
    "lags": 4,
    "df_correction": 1,
    "npar": 1,
    "nobs": COUNT,
    "confidence": 0.9,
    # Files and tables.
    "path": "written.inp",
    "file": lambda s: _saved(".inp", s["model"].write_fuf(s["horizon"])),
    "load.path": lambda s: s["file"],
    "load_fuf.path": lambda s: s["file"],
    "from_csv.path": lambda s: _saved(".csv", "\n".join(map(str, ["y", *s["data"]]))),
    "column": 0,
    "from_pandas.series": _in_pandas,
    # The Python engine's parts.
    "year": lambda s: s["start"][0],
    "begyear": lambda s: s["start"][0],
    "begtime": lambda s: s["start"][1],
    "obs": 7,
    "n": COUNT - 1,
    "p": 1,
    "q": 1,
    "phi": np.array([0.5]),
    "theta": np.array([0.25]),
    "w": np.diff(_levels()),
    "compute_residuals": True,
    "est_spec": lambda s: _from_core("build_est_spec", s["model"]),
    "x": lambda s: np.array(s["model"].params),
    "func": lambda s: lambda x: 0.5 + 0.5 * (x[0] - 1) ** 2,
    "x0": np.array([0.0]),
}
_INSTANCES = {
    "TimeSeries": "series",
    "Intervention": "intervention",
    "FixedFreqFactor": "factor",
    "Model": "model",
    "FitResult": "result",
    "ForecastResult": "fr",
}


class Samples:
    """The table, with some entries replaced. Each sample is made once, when it is first needed."""

    def __init__(self, **replaced):
        if not set(replaced) <= set(_TABLE):
            raise KeyError(f"the table has no {sorted(set(replaced) - set(_TABLE))}")
        self.replaced = replaced
        self.made = {}

    def __getitem__(self, key):
        if key not in self.made:
            self.made[key] = self._make(key)
        return self.made[key]

    def _make(self, key):
        if key in self.replaced:
            return self.replaced[key]
        entry = _TABLE[key]
        return entry(self) if callable(entry) else copy.deepcopy(entry)

    def arguments(self, function, owner=""):
        return {name: self[key] for name, key in keys_for(function, owner).items()}

    def made_by(self, kind):
        return kind(**self.arguments(kind))


@functools.cache
def keys_for(function, owner):
    """The key of each parameter's sample. `owner` is the name of a method's class."""
    found = {}
    for name, parameter in signature(function).parameters.items():
        plain = _INSTANCES.get(owner) if name == "self" else name
        keys = [key for key in (f"{function.__name__}.{name}", plain) if key in _TABLE]
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if keys:
            found[name] = keys[0]
        elif parameter.default is parameter.empty and not is_variadic:
            raise SkipTest(f"series/rules/_table.py has no sample for `{name}`")
    return found
