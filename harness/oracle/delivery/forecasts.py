"""The aspect `forecast`: both of the package's forecasts are ours."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import asdict, replace

from harness.oracle import arma
from harness.oracle.delivery.notes import PYTHON, Fitted, Notes
from harness.oracle.forecast import MAX_OBSERVATIONS, forecast
from harness.oracle.likelihood import Likelihood
from harness.oracle.noise import Conventions, Vector
from harness.oracle.value import conventions_for
from harness.values.model import Model
from harness.values.package import Delivery, Forecast, horizon

# Both are in standard errors of the forecast.
TOLERANCE = 1e-6
CUT_TOLERANCE = 1e-3  # the size below which the Python likelihood drops the weights of 1/θ(B)
_ROUNDING = 1e-12
_OUTSIDE = "forecast with an MA factor that is not invertible"


def check(notes: Notes, fitted: Fitted, delivery: Delivery) -> None:
    """One objection at most, since `forecast_fuf` ends in the code of `forecast`."""
    model = fitted.model
    has_ma = bool(model.ma or model.yearly_ma or model.fixed_ma)
    # Without a search, the residuals come from the Python likelihood whichever engine is loaded.
    compiled = fitted.result.extension_loaded and bool(fitted.result.estimates)
    for call in ("forecast", "forecast_fuf"):
        if not (given := notes.value_of(call, step := getattr(delivery, call))):
            if step.failure:
                return
            continue
        cut = has_ma and (call == "forecast_fuf" or not compiled)
        if cut:
            notes.skip(f"{call} beyond {CUT_TOLERANCE:g}", "it drops small MA weights")
        found = Notes("forecast")
        for conventions, innovations, variance in _readings(fitted, call):
            before = len(found.objections)
            if ours := _ours(notes, model, variance, conventions, innovations):
                _compare(found, call, model, ours, given, cut)
            if len(found.objections) == before:
                break
        else:
            # A wrong likelihood behind `forecast_fuf` spoils now one figure, now another.
            mark = (
                f"values of {call}"
                if call == "forecast_fuf"
                else _OUTSIDE * _has_factor_outside(model)
            )
            notes.objections.append(replace(found.objections[0], mark=mark))
            return


def _readings(fitted: Fitted, call: str) -> Iterator[tuple[Conventions, Conventions | None, float]]:
    """The usual first. The forecast, and the likelihood behind it, may each drop a shortcut."""
    model = fitted.model
    others = {
        c._replace(pi=PYTHON.pi, log_two_pi=PYTHON.log_two_pi) for c in conventions_for(model)
    }
    choices = [PYTHON, *sorted(others - {PYTHON}, key=str)]
    # A forecast file states the variance that `forecast_fuf` is to use.
    stated = model.forecast[1] if model.forecast and call == "forecast_fuf" else None
    variance = stated or fitted.result.sigma2
    yield from ((conventions, None, variance) for conventions in choices)
    for behind in choices if len(choices) > 1 else ():
        if call == "forecast_fuf" and not stated:
            variance = float(Likelihood(model, behind).evaluate(np.array([model.seeds()]))[1][0])
        yield from ((conventions, behind, variance) for conventions in choices)


def _ours(
    notes: Notes,
    model: Model,
    variance: float,
    conventions: Conventions,
    innovations: Conventions | None,
) -> Forecast | None:
    ar, ma = arma.operators(model)
    dense = len(ma) > 1 or len(ar) > model.observations_used()
    if dense and max(len(model.data), len(ar)) > MAX_OBSERVATIONS:
        notes.skip("forecast", f"an MA part, and over {MAX_OBSERVATIONS} observations or lags")
        return None
    try:
        return forecast(model, variance, horizon(model), conventions, innovations)
    except np.linalg.LinAlgError:
        notes.skip("forecast", "the covariance of the series is singular")
        return None


def _has_factor_outside(model: Model) -> bool:
    """Such a factor spoils one figure or another, by how far outside the unit circle it is."""
    factors = model.ma + model.yearly_ma + model.fixed_ma
    return any(
        len(f.coefficients) == 1 and abs(f.coefficients[0].value) > 1 + TOLERANCE for f in factors
    )


def _compare(
    notes: Notes, call: str, model: Model, ours: Forecast, theirs: Forecast, cut: bool
) -> None:
    expected = {name: np.array(values) for name, values in asdict(ours).items()}
    for name, values in asdict(theirs).items():
        wanted, observed = expected[name], np.array(values)
        if len(observed) != len(wanted):
            notes.wrong(f"{call} steps", str(len(wanted)), str(len(observed)))
            return
        allowed = _allowed(name, expected, model.box_cox, CUT_TOLERANCE if cut else TOLERANCE)
        both_undefined = ~np.isfinite(wanted) & ~np.isfinite(observed)
        if (wrong := np.flatnonzero(~(abs(observed - wanted) <= allowed) & ~both_undefined)).size:
            at = wrong[0]
            notes.wrong(f"{call} {name}[{at + 1}]", wanted[at], observed[at], allowed[at])
            return


def _allowed(name: str, expected: dict[str, Vector], power: float, share: float) -> Vector:
    if name.endswith("_std"):
        return share * expected[name]
    error, level = expected[f"{name}_std"], abs(expected["level"])
    if name == "level":  # its error is in Box–Cox units, and the level is not
        return np.asarray(share * error * level ** (1 - power) + _ROUNDING * level)
    return np.asarray(share * error + 100 * _ROUNDING * np.nan_to_num(level**power))
