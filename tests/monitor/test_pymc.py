"""Real minibatch ADVI: tox -e pymc"""

import numpy as np
import pytest

from harness.monitor import StreamingConvergenceMonitor

pm = pytest.importorskip("pymc", reason="it runs in its own environment: tox -e pymc")


def fitted(callbacks):
    random = np.random.default_rng(0)
    x = random.standard_normal((100_000, 3))
    y = x @ [1.0, -2.0, 3.0] + random.standard_normal(len(x))
    with pm.Model():
        x_batch, y_batch = pm.Minibatch(x, y, batch_size=128)
        beta, sigma = pm.Normal("beta", 0, 10, shape=3), pm.HalfNormal("sigma", 5)
        pm.Normal("y", x_batch @ beta, sigma, observed=y_batch, total_size=len(y))
        return pm.fit(100_000, callbacks=callbacks, random_seed=1, progressbar=False).mean.eval()[
            :3
        ]


def test_it_stops_advi_by_itself_near_the_long_runs_coefficients():
    monitor = StreamingConvergenceMonitor()
    gap = abs(fitted([monitor]) - fitted([])).max()
    print(
        f"PyMC {pm.__version__}: {monitor.outcome} at step {monitor.stopped_at}, off by {gap:.2g}"
    )
    assert monitor.outcome == "plateau"
    assert gap < 0.02
