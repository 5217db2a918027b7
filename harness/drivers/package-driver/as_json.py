"""The package's objects, as JSON."""

import dis
import math
import traceback
from collections.abc import Iterable
from typing import Any

from replies import LAST_WORDS

SCALARS = ("loglik", "sigma2", "aic", "bic", "gnorm", "sgrad")
ACCESSORS = ("loglik", "params", "std_errors", "aic", "bic")
COUNTS = ("termcode", "niter", "restarts")
FORECASTS = ("level", "diff1", "seasonal_diff")

Json = dict[str, Any]


def number(value: Any) -> float | str:
    return float(value) if math.isfinite(value) else repr(float(value))


def numbers(values: Any) -> list[float | str]:
    plain: list[Any] = values.ravel().tolist() if hasattr(values, "ravel") else list(values)
    return plain if math.isfinite(sum(plain)) else list(map(number, plain))


def coefficients(values: Iterable[float], flags: Iterable[bool]) -> list[Json]:
    return [{"value": number(v), "free": bool(f)} for v, f in zip(values, flags, strict=True)]


def input_as_json(entry: Any) -> Json:
    return {
        "kind": {"pulse": "impulse", "custom": "regressor"}.get(entry.type, entry.type),
        "omega": coefficients(entry.omega, entry.omega_free),
        "delta": coefficients(entry.delta, entry.delta_free),
        "at": entry.at,
        "harmonic": number(entry.harmonic) if entry.type in ("cos", "sin") else 0,
        "values": numbers(entry.data) if entry.type == "custom" else [],
    }


def model_as_json(model: Any) -> Json:
    """In the shape of the harness's own Model."""

    def factors(name: str) -> list[Json]:
        values = getattr(model, name)
        flags = getattr(model, f"{name}_free") or [[True] * len(factor) for factor in values]
        return [{"coefficients": coefficients(*pair)} for pair in zip(values, flags, strict=True)]

    def fixed(name: str) -> list[Json]:
        return [
            {"coefficients": coefficients([f.coef], [f.free]), "frequency": number(f.freq)}
            for f in getattr(model, name)
        ]

    series, horizon = model.series, getattr(model, "_fuf_horizon", None)
    return {
        "data": numbers(series.data),
        "period": series.freq,
        "dated": not series.numbering,
        "first_year": series.start[0],
        "first_period": series.start[1],
        "name": series.name,
        "inputs": list(map(input_as_json, model.interventions)),
        "ar": factors("ar"),
        "yearly_ar": factors("ar_s"),
        "ma": factors("ma"),
        "yearly_ma": factors("ma_s"),
        "fixed_ar": fixed("ar_f"),
        "fixed_ma": fixed("ma_f"),
        "mean": coefficients([model.mu0], [model.estimate_mu])[0],
        "box_cox": number(model.boxlam),
        "differences": model.d,
        "yearly_differences": model.D,
        "yearly_factors": [frequency for frequency, flag in enumerate(model.ifadf) if flag],
        "bands": number(getattr(model, "cbands", 0)),
        "scale": number(model.refactor),
        "forecast": None if horizon is None else [horizon, number(model._fuf_sigma2)],
    }


def fields_of_fit(model: Any) -> Json:
    """As users read them. Only those without a public accessor come from the private result."""
    public = {name: getattr(model, name) for name in ACCESSORS}
    return {**vars(model._result), **public, "residuals": model.residuals.data}


def result_as_json(fields: Json) -> Json:
    """Old releases lack some fields."""
    given = {name: value for name, value in fields.items() if value is not None}
    return {
        **{name: number(given[name]) for name in SCALARS if name in given},
        **{name: int(given[name]) for name in COUNTS if name in given},
        "converged": bool(given.get("converged")),
        "se_method": given.get("se_method", ""),
        "estimates": numbers(given["params"]),
        "std_errors": numbers(given["std_errors"]),
        "covariance": numbers(given["cov_matrix"]),
        "residuals": numbers(given["residuals"]),
    }


def forecast_as_json(forecast: Any) -> Json:
    names = (name + suffix for name in FORECASTS for suffix in ("", "_std"))
    return {name: numbers(getattr(forecast, name)) for name in names}


def failure_as_json(error: BaseException) -> Json:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    inside = [f for f in frames if f.f_globals.get("__name__", "").partition(".")[0] == "fue"]
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    raising = last and dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return {
        "own_words": bool(raising and frames[-1] in inside),
        "kind": type(error).__name__,
        "function": inside[-1].f_code.co_name if inside else "",
        "message": " ".join(str(error).split())[:LAST_WORDS],
    }
