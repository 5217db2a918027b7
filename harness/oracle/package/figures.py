"""The figures that a report must print: where each stands, and its right value."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from harness.oracle import statistics
from harness.oracle.noise import Vector, difference_operator, polynomial, product
from harness.values.model import OPERATORS, Model
from harness.values.package import Result

PLOTTED_DEVIATIONS = 8  # beyond which the report leaves out its plots


class Figures(NamedTuple):
    """Numbers that a report must print."""

    name: str  # the mark of a fault in them, which records store
    pattern: str  # of one line; each # is a number that is compared
    values: Iterable[float]
    section: str = ""  # the words that open the part of the report to look in
    labels: Sequence[str] = ()  # of each value, where its position would say too little
    slack: Sequence[float] = ()  # of each value, where it follows from rounded ones


def of_the_sizes(model: Model) -> Iterator[Figures]:
    yield Figures("observations", r"Observations:#\.", [len(model.data)])
    yield Figures("parameters", r"Parameters *:#\.", [len(model.seeds())])


def of_the_fit(model: Model, result: Result) -> Iterator[Figures]:
    count, variance = model.observations_used(), result.sigma2
    yield from of_the_sizes(model)
    if result.niter is not None and result.gnorm is not None:
        pattern = r"\*+ .*AFTER# ITERATIONS \[GRADIENT NORM =#\]"
        yield Figures("stop", pattern, [result.niter, result.gnorm])
    restarts = [result.restarts] if result.restarts else []
    yield Figures("restarts", r"\*+ OPTIMIZER RESTARTED# TIME.*", restarts)
    yield Figures("coefficients", r"#(?: +\(.*\])?", _coefficients(model))
    errors = _rows(result.std_errors, range(1, len(result.std_errors) + 1))
    yield Figures("std_errors", r" *\S+ +\(#\) \[#\]", errors)
    frequencies = [factor.frequency for factor in model.fixed_ar + model.fixed_ma]
    yield Figures("frequencies", r"Coefficients for .*\[f =#\]:", frequencies)
    yield Figures("lambda", "Box-Cox lambda *:#", [model.box_cox])
    yield Figures("period", "Seasonal period *:#", [model.period])
    yield Figures("differences", "Regular differences *:#", [model.differences])
    yield Figures("yearly_differences", "Annual differences *:#", [model.yearly_differences])
    if model.period > 1:
        flags = [f in model.yearly_factors for f in range(model.period // 2 + 1)]
        yield Figures("yearly_factors", "Irreducible factors:" + "#" * len(flags), flags)
    operators = (difference_operator(model), _operator(model, "ar"), _operator(model, "ma"))
    for name, operator in zip(("u", "phi", "theta"), operators, strict=True):
        terms = _rows(range(1, len(operator)), -operator[1:])
        yield Figures(f"operator_{name}", rf" *{name}\[#\] *=#", terms)
    yield Figures("sigma2", r"sigma2:# \(#\)", [variance, variance * math.sqrt(2 / count)])
    yield Figures("sigma", "sigma *:#", [np.sqrt(variance)])
    yield Figures("logelf", "logelf:#", [result.loglik])
    criterion = statistics.hannan_quinn(variance, 1 + free_arma(model), count)
    yield Figures("hannan_quinn", "Hannan-Quinn *=#", [criterion])
    yield from _matrices(result)


def free_arma(model: Model) -> int:
    factors = (factor for operator in OPERATORS for factor in model.factors(operator))
    return sum(c.free for factor in factors for c in factor.coefficients)


def of_the_residuals(model: Model, residuals: Vector) -> Iterator[Figures]:
    count, summary = len(residuals), statistics.moments(residuals)
    dates, date = dates_of_last(model, count)
    span = [count, *dates[0], *dates[-1]]
    yield Figures("span_of_residuals", f"# observations: from{date} to{date}", span)
    labels = ("Mean", "Standard error of mean", "Variance", "Standard deviation")
    for label, value in zip((*labels, "Skewness", "Kurtosis", "Jarque-Bera"), summary, strict=True):
        yield Figures(re.sub(r"\W", "_", label.lower()), f" *{label}:#", [value])
    for label, at in (("Minimum", residuals.argmin()), ("Maximum", residuals.argmax())):
        extreme = [residuals[at], *dates[at], int(at) + 1]
        yield Figures(label.lower(), rf" *{label}:# at{date} \(observation#\)", extreme)

    scores = statistics.standardized(residuals)
    if abs(scores).max() <= PLOTTED_DEVIATIONS:
        numbers, far = np.arange(1, count + 1), abs(scores) >= 2
        yield plotted_residuals(model, residuals)
        outliers = _rows(numbers[far], dates[far], scores[far])
        yield Figures("outliers", rf" *\|#{date}# *\|", outliers, "Table of standardized")
        outside = [int((abs(scores) >= limit).sum()) for limit in (1, 2)]
        shares = _rows(outside, [100 * number / count for number in outside])
        yield Figures("residuals_outside_the_bands", r"# values outside \S+# %.*", shares)
    yield from _correlations(model, residuals)


def plotted_residuals(model: Model, residuals: Vector) -> Figures:
    dates, date = dates_of_last(model, len(residuals))
    numbers = np.arange(1, len(residuals) + 1)
    plotted, start = _rows(numbers, dates, residuals), f"#{date}"
    if model.period > 99:
        # The number touches the period, so only the columns at either end can be told apart.
        first_digits = [int(str(number)[:4]) for number in numbers]
        plotted = _rows(first_digits, dates[:, 0] % 1000, dates[:, 1], residuals)
        start = r"([ \d]{4})[ \d]*?(\d{1,3})/#"
    return Figures("residuals", rf"{start} ?[ @][|+*].{{51}}[|+*][ @]#", plotted, "series plot")


def differenced_series(series: Vector) -> Figures:
    """The C program prints it, and the package does not."""
    return Figures("differenced_series", r" *w\[#\] *=#", _rows(range(1, len(series) + 1), series))


def dates_of_last(model: Model, count: int) -> tuple[Vector, str]:
    """The dates of the last observations, and the pattern of one."""
    elapsed = model.first_period - 1.0 + np.arange(len(model.data) - count, len(model.data))
    years, periods = model.first_year + elapsed // model.period, elapsed % model.period + 1
    if model.period > 1:
        return np.column_stack([periods, years]), "#/#"
    return np.column_stack([years]), "#"


def _correlations(model: Model, residuals: Vector) -> Iterator[Figures]:
    count = len(residuals)
    lags = np.arange(1, max(min(_usual_lags(count, model.period), count - 2), 1) + 1)
    simple = statistics.autocorrelations(residuals, len(lags))
    partial = statistics.partial_autocorrelations(simple)
    yield Figures("bands", r".*acf bands = \+-#\):", [2 / math.sqrt(count)] * 2)
    yield Figures("acf", r"## [|+].*", _rows(lags, simple), "Autocorrelation function")
    yield Figures("pacf", r"## [|+].*", _rows(lags, partial), "Partial autocorrelation")
    freedom = lags - free_arma(model)
    yearly = (lags % model.period == 0) & (model.period > 1)
    shown = (yearly | (lags == lags[-1])) & (freedom > 0)
    tests = _rows(lags, statistics.ljung_box(simple, count), freedom).reshape(-1, 3)[shown]
    pattern = r"# +\S+ [|+].{51}[|+] ##"
    columns = ("lag", "Q", "degrees of freedom")
    labels = [f"Ljung–Box at lag {lag}, {column}" for lag in lags[shown] for column in columns]
    yield Figures("ljung_box_q", pattern, tests.ravel(), "Autocorrelation function", labels)


def contributions(model: Model, residuals: Vector) -> Figures:
    """For each autocorrelation, the pair of residuals that adds most to it."""
    count, rows = len(residuals), []
    scores = statistics.standardized(residuals)
    dates = dates_of_last(model, count)[0]
    if not model.dated:
        dates = np.arange(1.0, count + 1)[:, None]
    for lag in range(1, min(max(_usual_lags(count, model.period), 1), count - 1) + 1):
        products = scores[:-lag] * scores[lag:] / count
        at = int(np.argmax(np.sign(products.sum()) * products))
        rows += [lag, products.sum(), *dates[at], *dates[at + lag], products[at]]
    date = "#/#" if dates.shape[1] > 1 else "#"
    return Figures("contributions_to_the_acf", rf" *\| +r\(#\) =#{date} -{date}# *\|", rows)


def _usual_lags(count: int, period: int) -> int:
    if count < 3 * (period + 1):
        return count - period // 2
    return 3 * (period + 1) if period > 1 else 45 if count > 200 else 9


def _matrices(result: Result) -> Iterator[Figures]:
    size = len(result.estimates)
    covariance = np.reshape(result.covariance, (size, size))
    deviations = np.sqrt(covariance.diagonal())
    correlation = covariance / np.outer(deviations, deviations)
    for row in range(size):
        label = rf"x\[ *{row + 1}\] ->"
        for name, matrix, decimals in (
            ("covariance", covariance, 9),
            ("correlation", correlation, 2),
        ):
            # Wide fields run together, so only the number of decimals parts them.
            fields = rf" *(-?(?:\d+\.\d{{{decimals}}}|nan|inf))" * (row + 1)
            yield Figures(name, label + fields, matrix[row, : row + 1], f"Estimated {name}")
    rows, columns = np.nonzero(np.tril(abs(correlation) >= 0.7, -1))
    high = _rows(rows + 1, columns + 1, correlation[rows, columns])
    yield Figures("high_correlations", r"corr\[#\]\[#\] =#", high)


def _coefficients(model: Model) -> Iterator[float]:
    """A fixed-frequency factor is printed with the first coefficient that follows from its own."""
    fixed = {
        f"{operator}{number}.1": factor.frequency
        for operator in ("fixed_ar", "fixed_ma")
        for number, factor in enumerate(model.factors(operator), 1)
    }
    for name, coefficient in model.coefficients():
        if name in fixed:
            yield _implied(coefficient.value, fixed[name], model.period)
        yield coefficient.value


def _implied(second: float, frequency: float, period: int) -> float:
    return float(2 * math.cos(2 * math.pi * frequency / period) * np.sqrt(-second))


def _operator(model: Model, side: str) -> Vector:
    """The product of the factors as they are printed, whether invertible or not."""
    factors = [polynomial(factor.coefficients) for factor in model.factors(side)]
    factors += [polynomial(f.coefficients, model.period) for f in model.factors(f"yearly_{side}")]
    for factor in model.factors(f"fixed_{side}"):
        second = factor.coefficients[0].value
        factors.append(np.array([1, -_implied(second, factor.frequency, model.period), -second]))
    return product(factors)


def _rows(*columns: Iterable[object]) -> Vector:
    return np.column_stack([np.array(list(column), float) for column in columns]).ravel()
