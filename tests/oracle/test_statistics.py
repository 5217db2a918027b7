import numpy as np
import pytest
from statsmodels.stats.stattools import jarque_bera
from statsmodels.tools import eval_measures
from statsmodels.tsa.stattools import acf, pacf, q_stat

from harness.oracle import statistics

SERIES = np.random.default_rng(2).gamma(2, size=53)


def test_moments():
    ours, (statistic, _, skewness, kurtosis) = statistics.moments(SERIES), jarque_bera(SERIES)
    spread = (SERIES.std() / 53**0.5, SERIES.var(), SERIES.std())
    assert ours == pytest.approx((SERIES.mean(), *spread, skewness, kurtosis - 3, statistic))


def test_correlations_and_q():
    simple = acf(SERIES, nlags=20)
    q, _ = q_stat(simple[1:], 53)
    ours = statistics.autocorrelations(SERIES, 20)
    assert ours == pytest.approx(simple[1:])
    assert statistics.ljung_box(ours, 53) == pytest.approx(q)
    assert statistics.partial_autocorrelations(ours) == pytest.approx(pacf(SERIES, 20, "ldb")[1:])


def test_criteria():
    loglik = -53 / 2 * np.log(1.7)
    assert statistics.schwarz(1.7, 3, 53) == pytest.approx(eval_measures.bic(loglik, 53, 3) / 53)
    expected = eval_measures.hqic(loglik, 53, 3) / 53
    assert statistics.hannan_quinn(1.7, 3, 53) == pytest.approx(expected)
