"""The aspect `forecast`: both of the package's forecasts equal the oracle's."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from msgspec.structs import asdict, replace

from harness.oracle import arma
from harness.oracle.forecast import MAX_OBSERVATIONS, Prediction, columns, levels, predict
from harness.oracle.likelihood import Likelihood
from harness.oracle.loglik_check import conventions_for
from harness.oracle.noise import EXACT, Conventions, Vector
from harness.oracle.notes import Check, Notes
from harness.oracle.package.fitted import PYTHON, Fitted
from harness.oracle.slips import FIRST_YEAR, LEVEL_UNITS, PERCENT, Mismatch, Slips, unexplained
from harness.values.model import Model
from harness.values.package import Forecast, PackageCalls, Result, Step, horizon

# Both are in standard errors of the forecast.
TOLERANCE = 1e-6
ROUGH_TOLERANCE = 1e-3
_ROUGH_RESIDUALS = 1e-2  # in σ: the MA weights that the Python likelihood drops add up
_ROUNDING = 1e-12
# A forecast errs by several times the distance of its MA factor from the unit circle.
_OUTSIDE = 1 + TOLERANCE / 100

_CALLS = {"forecast.values": "forecast", "forecast.fuf": "forecast_fuf"}
_OF_THE_VALUES = (*_CALLS, "forecast.digits")
_OF_THE_INPUTS = ("response_lags", "exact_easter")  # the slips that are conventions too


def check(notes: Notes, fitted: Fitted, calls: PackageCalls) -> None:
    steps = {call: getattr(calls, call) for call in _CALLS.values()}
    ours = _Ours(fitted)
    _check_regressors(notes, calls)
    try:
        outside = ours.steps_out_of_range()
        _check_range(notes.start("forecast.range"), outside, steps)
        if outside and all(map(_is_refusal, steps.values())):
            notes.skip_rest(_OF_THE_VALUES, "the package refuses this forecast, as it should")
        else:
            _check_values(notes, ours, outside, steps)
            _check_residuals_of_fuf(notes, fitted, calls)
    except _UnknownError as error:
        for code, call in _CALLS.items():
            notes.start(code).value_of(call, steps[call])
        for code in ("forecast.range", *_OF_THE_VALUES):
            notes.start(code).skip(str(error))


def _check_values(
    notes: Notes, ours: "_Ours", outside: list[int], steps: dict[str, Step[Forecast]]
) -> None:
    """`forecast_fuf` ends in the code of `forecast`, so it is judged only where that is right."""
    model, result = ours.fitted
    # Without a search, the residuals come from the Python likelihood whichever engine is loaded.
    compiled = result.extension_loaded and bool(result.estimates)
    inexact = None
    for code, call in _CALLS.items():
        check = notes.start(code)
        given = check.value_of(call, steps[call])
        if not given:
            return
        level = (np.nan if at in outside else level for at, level in enumerate(given.level))
        given = replace(given, level=tuple(level))
        mismatch = ours.mismatch(notes, call, given, TOLERANCE)
        if mismatch and _has_ma(model) and (call == "forecast_fuf" or not compiled):
            # A small error from the Python likelihood's MA weights is a fault of its own, which
            # a record can excuse without excusing a large one.
            inexact = inexact or mismatch
            mismatch = ours.mismatch(notes, call, given, ROUGH_TOLERANCE)
        if mismatch:
            quantity = mismatch[0]
            check.wrong(f"{call} {quantity}", *mismatch[1:], mark=_mark(model, call, quantity))
            return
    digits = notes.start("forecast.digits")
    if inexact:
        digits.wrong(f"forecast {inexact[0]}", *inexact[1:])


def _check_residuals_of_fuf(notes: Notes, fitted: Fitted, calls: PackageCalls) -> None:
    """The forecast's report shows them. They are those of the fit, which has its own check."""
    report = calls.write_fuf_out.value
    if not report or "forecast.fuf" not in notes.review().passed:
        return
    ours, theirs = np.array(fitted.result.residuals), np.array(report.residuals)
    check = notes.start("forecast.fuf")
    if len(ours) != len(theirs):
        check.wrong("number of residuals", str(len(ours)), str(len(theirs)), mark="count")
        return
    errors, sigma = abs(theirs - ours), np.sqrt(fitted.result.sigma2)
    at = int(errors.argmax())
    if errors[at] <= TOLERANCE * sigma:
        return
    if _has_ma(fitted.model) and errors[at] <= _ROUGH_RESIDUALS * sigma:
        check = notes.start("forecast.digits")
    check.wrong(f"forecast_fuf residuals[{at + 1}]", ours[at], theirs[at], TOLERANCE * sigma)


def _has_ma(model: Model) -> bool:
    return bool(model.ma or model.yearly_ma or model.fixed_ma)


def _is_refusal(step: Step[Forecast]) -> bool:
    return bool(step.failure and step.failure.own_words and not step.failure.fatal)


def _check_regressors(notes: Notes, calls: PackageCalls) -> None:
    """Without the future values of a regressor there is nothing to forecast with."""
    blind = calls.blind_forecast
    if not (blind.value or blind.failure):
        return
    check = notes.start("forecast.regressors")
    if blind.value:
        with_zeros = calls.forecast.value.level if calls.forecast.value else ()
        is_as_with_zeros = np.array_equal(blind.value.level, with_zeros, equal_nan=True)
        mark = "taken_as_zero" if is_as_with_zeros else ""
        wanted = "an error, since a regressor ends with the sample"
        check.wrong("forecast level[1]", wanted, next(iter(blind.value.level), None), mark=mark)
    elif blind.failure == calls.forecast.failure:
        check.skip("it fails in the same way with future values")
    elif blind.failure and not _is_refusal(blind):
        check.raised("blind_forecast", blind.failure)


def _check_range(check: Check, outside: list[int], steps: dict[str, Step[Forecast]]) -> None:
    """The package must refuse such a forecast, or warn and give no level."""
    first = steps["forecast"]
    if not (first.value or (outside and _is_refusal(first))):
        check.skip("there is no forecast")
        return
    for call, step in steps.items():
        for at, level in enumerate(step.value.level if step.value else ()):
            if at in outside and not (np.isnan(level) and step.warnings):
                wanted = "an error, or NaN with a warning, since 1 + λz is negative"
                check.wrong(f"{call} level[{at + 1}]", wanted, level)
                return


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


class _Ours:
    """The oracle's forecasts of one fit, with and without each slip."""

    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted
        self._predicted = cache(partial(_predicted, _with_future_zeros(fitted.model)))
        self._columns = cache(self._columns_of)

    def steps_out_of_range(self) -> list[int]:
        """The steps, from 0, at which 1 + λz is negative, so that no level has that transform."""
        model, result = self.fitted
        if model.box_cox in (0, 1):
            return []
        conventions = _conventions(frozenset(_OF_THE_INPUTS))
        future = self._predicted(result.sigma2, conventions, None).path[len(model.data) :]
        return np.flatnonzero(np.isnan(levels(model, future)) & np.isfinite(future)).tolist()

    def mismatch(
        self, notes: Notes, call: str, given: Forecast, tolerance: float
    ) -> Mismatch | None:
        """None if it is right but for slips, which are noted. Otherwise how it misses."""
        mismatches = []
        possible = _possible_slips(self.fitted.model)
        for variance, innovations in _likelihoods(self.fitted, call):
            compare = partial(self._compare, given, tolerance, variance, innovations)
            mismatch = unexplained(notes, possible, compare)
            if not mismatch:
                return None
            mismatches.append(mismatch)
        return mismatches[0]

    def _columns_of(
        self, variance: float, innovations: Conventions | None, slips: Slips
    ) -> dict[str, Vector]:
        prediction = self._predicted(variance, _conventions(slips), innovations)
        found = columns(self.fitted.model, prediction, slips)
        return {name: np.array(values) for name, values in asdict(found).items()}

    def _compare(
        self,
        given: Forecast,
        tolerance: float,
        variance: float,
        innovations: Conventions | None,
        slips: Slips,
    ) -> Mismatch | None:
        expected = self._columns(variance, innovations, slips)
        for name, values in asdict(given).items():
            wanted, observed = expected[name], np.array(values)
            if len(observed) != len(wanted):
                return "steps", str(len(wanted)), str(len(observed)), 0.0
            allowed = _allowed(name, expected, self.fitted.model.box_cox, slips, tolerance)
            both_undefined = ~np.isfinite(wanted) & ~np.isfinite(observed)
            wrong = np.flatnonzero(~(abs(observed - wanted) <= allowed) & ~both_undefined)
            if wrong.size:
                at = wrong[0]
                return f"{name}[{at + 1}]", wanted[at], observed[at], allowed[at]
        return None


def _with_future_zeros(model: Model) -> Model:
    """A file has no future values of a regressor, so the driver gives these."""
    zeros = (0.0,) * horizon(model)
    inputs = tuple(replace(entry, values=entry.values + zeros) for entry in model.inputs)
    return replace(model, inputs=inputs)


def _possible_slips(model: Model) -> list[str]:
    matters = {
        LEVEL_UNITS: model.box_cox != 1,
        PERCENT: model.box_cox != 0,
        FIRST_YEAR: len(model.data) < model.period,
        **{name: name in model.shortcuts() for name in _OF_THE_INPUTS},
    }
    return [slip for slip, does in matters.items() if does]


def _conventions(slips: Slips) -> Conventions:
    return EXACT._replace(**{name: getattr(PYTHON, name) for name in slips & {*_OF_THE_INPUTS}})


def _likelihoods(fitted: Fitted, call: str) -> Iterator[tuple[float, Conventions | None]]:
    """The variance, and the conventions of the innovations. The checks of the fit judge those."""
    model = fitted.model
    # A forecast file states the variance that `forecast_fuf` is to use.
    stated = model.forecast[1] if model.forecast and call == "forecast_fuf" else None
    variance = stated or fitted.result.sigma2
    yield variance, None
    choices = dict.fromkeys(
        conventions._replace(pi=PYTHON.pi, log_two_pi=PYTHON.log_two_pi)
        for conventions in conventions_for(model)
    )
    for behind in choices if len(choices) > 1 else ():
        if call == "forecast_fuf" and not stated:
            variance = float(Likelihood(model, behind).evaluate(np.array([model.seeds()]))[1][0])
        yield variance, behind


def _predicted(
    model: Model, variance: float, conventions: Conventions, innovations: Conventions | None
) -> Prediction:
    ar, ma = arma.operators(model)
    dense = len(ma) > 1 or len(ar) > model.observations_used()
    if dense and max(len(model.data), len(ar)) > MAX_OBSERVATIONS:
        raise _UnknownError(f"an MA part, and over {MAX_OBSERVATIONS} observations or lags")
    try:
        return predict(model, variance, horizon(model), conventions, innovations)
    except np.linalg.LinAlgError as error:
        raise _UnknownError("the covariance of the series is singular") from error


def _has_factor_outside(model: Model) -> bool:
    """Such a factor spoils one figure or another, by how far outside the unit circle it is."""
    factors = model.ma + model.yearly_ma + model.fixed_ma
    return any(
        len(f.coefficients) == 1 and abs(f.coefficients[0].value) > _OUTSIDE for f in factors
    )


def _allowed(
    name: str, expected: dict[str, Vector], power: float, slips: Slips, share: float
) -> Vector:
    if name.endswith("_std"):
        return share * expected[name]
    error, level = expected[f"{name}_std"], abs(expected["level"])
    if name == "level":
        to_level = level ** (1 - power) if LEVEL_UNITS in slips else 1
        return np.asarray(share * error * to_level + _ROUNDING * level)
    size = np.nan_to_num(level**power) if PERCENT in slips else 1
    return np.asarray(share * error + 100 * _ROUNDING * size)
