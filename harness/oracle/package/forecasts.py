"""The aspect `forecast`: both of the package's forecasts equal the oracle's."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import asdict, replace

from harness.oracle import arma
from harness.oracle.forecast import MAX_OBSERVATIONS, forecast
from harness.oracle.likelihood import Likelihood
from harness.oracle.loglik_check import conventions_for
from harness.oracle.noise import Conventions, Vector
from harness.oracle.notes import Check, Notes, Value
from harness.oracle.package.fitted import PYTHON, Fitted
from harness.values.model import Model
from harness.values.package import Forecast, PackageCalls, Result, horizon

# Both are in standard errors of the forecast.
TOLERANCE = 1e-6
ROUGH_TOLERANCE = 1e-3
_ROUNDING = 1e-12
# A forecast errs by several times the distance of its MA factor from the unit circle.
_OUTSIDE = 1 + TOLERANCE / 100

_Mismatch = tuple[str, Value, Value, float]  # the quantity, ours, theirs, and what is allowed


def check(notes: Notes, fitted: Fitted, calls: PackageCalls) -> None:
    """`forecast_fuf` ends in the code of `forecast`, so it is judged only where that is right."""
    model = fitted.model
    outside = _steps_out_of_range(fitted)
    if _check_range(notes.start("forecast.range"), outside, calls):
        codes = ("forecast.values", "forecast.fuf", "forecast.digits")
        notes.skip_rest(codes, "the package refuses this forecast, as it should")
        return
    has_ma = bool(model.ma or model.yearly_ma or model.fixed_ma)
    # Without a search, the residuals come from the Python likelihood whichever engine is loaded.
    compiled = fitted.result.extension_loaded and bool(fitted.result.estimates)
    inexact = None
    for code, call in (("forecast.values", "forecast"), ("forecast.fuf", "forecast_fuf")):
        check = notes.start(code)
        if not (given := check.value_of(call, getattr(calls, call))):
            return
        levels = (np.nan if at in outside else level for at, level in enumerate(given.level))
        given = replace(given, level=tuple(levels))
        try:
            mismatch = _compare_readings(fitted, call, given, TOLERANCE)
        except _UnknownError as error:
            check.skip(str(error))
            notes.skip_rest(("forecast.fuf", "forecast.digits"), str(error))
            return
        if mismatch and has_ma and (call == "forecast_fuf" or not compiled):
            # A small error from the Python likelihood's MA weights is a fault of its own, which
            # a record can excuse without excusing a large one.
            inexact = inexact or mismatch
            mismatch = _compare_readings(fitted, call, given, ROUGH_TOLERANCE)
        if mismatch:
            quantity = mismatch[0]
            check.wrong(f"{call} {quantity}", *mismatch[1:], mark=_mark(model, call, quantity))
            return
    digits = notes.start("forecast.digits")
    if inexact:
        digits.wrong(f"forecast {inexact[0]}", *inexact[1:])


def _steps_out_of_range(fitted: Fitted) -> list[int]:
    """The steps, from 0, at which 1 + λz is negative, so that no level has that transform."""
    model = fitted.model
    if model.box_cox in (0, 1) or min(model.data) <= 0:
        return []
    try:
        ours = _ours(model, fitted.result.sigma2, PYTHON, None)
    except _UnknownError:
        return []
    return np.flatnonzero(np.isnan(ours.level) & np.isfinite(ours.diff1)).tolist()


def _check_range(check: Check, outside: list[int], calls: PackageCalls) -> bool:
    """The package must refuse such a forecast, or warn and give no level. True if it refused."""
    given, failure = calls.forecast.value, calls.forecast.failure
    if outside and failure and failure.own_words and not failure.fatal:
        return True
    if not given:
        check.skip("there is no forecast")
        return False
    for at in (at for at in outside if at < len(given.level)):
        if not (np.isnan(given.level[at]) and calls.forecast.warnings):
            wanted = "an error, or NaN with a warning, since 1 + λz is negative"
            check.wrong(f"forecast level[{at + 1}]", wanted, given.level[at])
            break
    return False


def check_kept_fit(notes: Notes, result: Result, calls: PackageCalls) -> None:
    check = notes.start("forecast.keeps_fit")
    if not any(result.std_errors):
        check.skip("the fit has no standard errors to keep")
    elif check.value_of("kept_fit", calls.kept_fit) is False:
        check.wrong("std_errors after forecast_fuf", "those of the fit", "other values")


def _mark(model: Model, call: str, quantity: str) -> str:
    if call == "forecast_fuf":
        return ""  # a wrong likelihood behind it spoils now one figure, now another
    return "non_invertible_ma" if _has_factor_outside(model) else quantity.partition("[")[0]


class _UnknownError(Exception):
    """The oracle has no forecast for this model."""


def _compare_readings(
    fitted: Fitted, call: str, given: Forecast, tolerance: float
) -> _Mismatch | None:
    """None if it is right with or without any shortcut, and else how it misses the usual one."""
    mismatches = []
    for conventions, innovations, variance in _readings(fitted, call):
        ours = _ours(fitted.model, variance, conventions, innovations)
        if not (mismatch := _compare(fitted.model, ours, given, tolerance)):
            return None
        mismatches.append(mismatch)
    return mismatches[0]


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
    model: Model, variance: float, conventions: Conventions, innovations: Conventions | None
) -> Forecast:
    ar, ma = arma.operators(model)
    dense = len(ma) > 1 or len(ar) > model.observations_used()
    if dense and max(len(model.data), len(ar)) > MAX_OBSERVATIONS:
        raise _UnknownError(f"an MA part, and over {MAX_OBSERVATIONS} observations or lags")
    try:
        return forecast(model, variance, horizon(model), conventions, innovations)
    except np.linalg.LinAlgError as error:
        raise _UnknownError("the covariance of the series is singular") from error


def _has_factor_outside(model: Model) -> bool:
    """Such a factor spoils one figure or another, by how far outside the unit circle it is."""
    factors = model.ma + model.yearly_ma + model.fixed_ma
    return any(
        len(f.coefficients) == 1 and abs(f.coefficients[0].value) > _OUTSIDE for f in factors
    )


def _compare(model: Model, ours: Forecast, theirs: Forecast, tolerance: float) -> _Mismatch | None:
    expected = {name: np.array(values) for name, values in asdict(ours).items()}
    for name, values in asdict(theirs).items():
        wanted, observed = expected[name], np.array(values)
        if len(observed) != len(wanted):
            return "steps", str(len(wanted)), str(len(observed)), 0.0
        allowed = _allowed(name, expected, model.box_cox, tolerance)
        both_undefined = ~np.isfinite(wanted) & ~np.isfinite(observed)
        if (wrong := np.flatnonzero(~(abs(observed - wanted) <= allowed) & ~both_undefined)).size:
            at = wrong[0]
            return f"{name}[{at + 1}]", wanted[at], observed[at], allowed[at]
    return None


def _allowed(name: str, expected: dict[str, Vector], power: float, share: float) -> Vector:
    if name.endswith("_std"):
        return share * expected[name]
    error, level = expected[f"{name}_std"], abs(expected["level"])
    if name == "level":  # its error is in Box–Cox units, and the level is not
        return np.asarray(share * error * level ** (1 - power) + _ROUNDING * level)
    return np.asarray(share * error + 100 * _ROUNDING * np.nan_to_num(level**power))
