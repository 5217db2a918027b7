"""Statistics of residuals, and criteria for choosing a model. Moments have the divisor n."""

import math
from typing import NamedTuple

import numpy as np

from harness.oracle.noise import Vector


class Moments(NamedTuple):
    """The moments of a sample."""

    mean: float
    error_of_mean: float
    variance: float
    deviation: float
    skewness: float
    kurtosis: float  # in excess of 3
    jarque_bera: float


def moments(series: Vector) -> Moments:
    count, mean = len(series), float(np.mean(series))
    second, third, fourth = (np.mean((series - mean) ** power) for power in (2, 3, 4))
    skewness, kurtosis = float(third / second**1.5), float(fourth / second**2 - 3)
    spread = (math.sqrt(second / count), float(second), math.sqrt(second))
    return Moments(mean, *spread, skewness, kurtosis, count * (skewness**2 / 6 + kurtosis**2 / 24))


def standardized(series: Vector) -> Vector:
    return np.asarray((series - series.mean()) / series.std())


def autocorrelations(series: Vector, lags: int) -> Vector:
    """The sample autocorrelations, from lag 1."""
    power = abs(np.fft.rfft(series - series.mean(), 2 * (len(series) + lags))) ** 2
    sums = np.fft.irfft(power)
    return np.asarray(sums[1 : lags + 1] / sums[0])


def partial_autocorrelations(correlations: Vector) -> Vector:
    """The last coefficient of each Yule–Walker system, from one Cholesky factor."""
    index = np.arange(len(correlations) + 1)
    toeplitz = np.concatenate([[1.0], correlations])[abs(index[:, None] - index)]
    whitening = np.linalg.inv(np.linalg.cholesky(toeplitz))
    return np.asarray(-whitening[1:, 0] / whitening.diagonal()[1:])


def ljung_box(correlations: Vector, count: int) -> Vector:
    """Q up to each lag."""
    lags = np.arange(1, len(correlations) + 1)
    return np.asarray(count * (count + 2) * np.cumsum(correlations**2 / (count - lags)))


def hannan_quinn(variance: float, parameters: int, count: int) -> float:
    return _log(variance) + 2 * parameters * math.log(math.log(count)) / count


def schwarz(variance: float, parameters: int, count: int) -> float:
    return _log(variance) + parameters * math.log(count) / count


def _log(variance: float) -> float:
    """A report may print a small variance as zero."""
    return math.log(variance) if variance > 0 else math.nan
