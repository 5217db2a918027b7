import pickle

import numpy as np
import pytest
from scipy.signal import lfilter

from harness.commands import calibrate
from harness.monitor import PerStepRule, StreamingConvergenceMonitor
from tests.support import cli

T = np.arange(20_000.0)
IMPROVING = -np.minimum(T, 2000) / 30


def watched(losses):
    monitor = StreamingConvergenceMonitor()
    next(filter(monitor.update, np.asarray(losses).tolist()), None)
    return monitor


def noisy(trend, count=20, phi=0.0):
    shocks = np.random.default_rng(0).standard_normal((count, len(trend)))
    return [watched(trend + row) for row in lfilter([np.sqrt(1 - phi**2)], [1, -phi], shocks)]


def test_calibrate_meets_the_operating_points(tmp_path):
    points = cli("calibrate", "--json", "--html", tmp_path / "c.html").json["points"]
    default = {(p["rule"], p["ratio"]): p for p in points if p["default"]}
    for ratio in (1, 30, 100):
        assert default["monitor", ratio]["false_stops"] <= 0.006
        assert default["monitor", ratio]["median_delay"] < 1400
    assert default["per-step", 2.16]["median_delay"] == pytest.approx(75, abs=1)
    assert default["per-step", 30]["false_stops"] == 1
    assert (tmp_path / "c.html").read_text().count("<svg") == 4


def test_the_per_step_rule_has_its_published_false_stops():
    """1,000 traces give this share a standard error of 0.23%, so there are ten times as many."""
    traces = (calibrate.simulate("linear", "normal", 2.16, 2000, seed) for seed in range(5))
    stops = np.concatenate([calibrate.per_step_stops(t[:2001], [20])[0] for t in traces])
    assert (stops <= 2000).mean() == pytest.approx(0.006, abs=0.002)


@pytest.mark.parametrize("family", calibrate.FAMILIES)
@pytest.mark.parametrize("ratio", [2.16, 100])
def test_the_vectorised_forms_equal_the_shipped_rules(family, ratio):
    losses = calibrate.simulate(*family, ratio, 12, seed=3)
    blocks, steps = [], []
    for trace in losses.T:
        blocks.append(watched(trace).stopped_at or calibrate.NEVER)
        rule = PerStepRule()
        next(filter(rule.update, trace.tolist()), None)
        steps.append(rule.stopped_at)
    assert calibrate.block_stops(losses, [2.0])[0].tolist() == blocks
    assert calibrate.per_step_stops(losses, [20.0])[0].tolist() == steps


@pytest.mark.parametrize("ratio", [300, 1000, 3000])
@pytest.mark.parametrize("decay", [1, 10, 50])
def test_a_steep_first_transient_causes_no_false_stop(ratio, decay):
    trend = 1e6 * np.exp(-T / decay) - T / ratio
    assert {monitor.outcome for monitor in noisy(trend[:10_000])} == {None}


@pytest.mark.parametrize("phi", [0.5, 0.9])
def test_autocorrelated_noise_still_ends_on_a_plateau(phi):
    assert {(m.outcome, m.stopped_at > 2000) for m in noisy(IMPROVING, phi=phi)} == {
        ("plateau", True)
    }


@pytest.mark.parametrize(
    ("trend", "outcome"),
    [
        (IMPROVING + (T > 2600), "worse"),
        (IMPROVING + np.maximum(T - 2000, 0) / 1000, "worse"),
        (T / 10, "worse"),
        (IMPROVING + 5 * (abs(T - 2500) < 150), "plateau"),
    ],
)
def test_a_lasting_rise_is_worse_and_a_passing_one_is_not(trend, outcome):
    assert {monitor.outcome for monitor in noisy(trend)} == {outcome}


def test_losses_without_noise():
    assert watched(np.exp(-T / 100)).outcome == watched(0 * T + 3).outcome == "plateau"
    assert watched(-T).outcome is None


def test_non_finite_losses_are_skipped_unless_nothing_else_comes():
    clean = IMPROVING + np.random.default_rng(1).standard_normal(len(T))
    holed = watched(np.insert(clean, [10, 700, 700], [np.nan, np.inf, -np.inf]))
    assert (holed.skipped, holed.stopped_at) == (3, watched(clean).stopped_at + 3)
    assert watched(np.nan * T).outcome == "worse"


def test_its_state_is_constant():
    sizes = [len(pickle.dumps(watched(-np.arange(float(n))))) for n in (20_000, 400_000)]
    assert sizes[1] < 1.1 * sizes[0]


def test_as_a_callback_it_stops_each_fit_afresh():
    monitor, losses = StreamingConvergenceMonitor(), np.exp(-T / 100)
    for _ in range(2):
        with pytest.raises(StopIteration, match="plateau at step 3345"):
            for step in range(1, len(T)):
                monitor(None, losses[:step], step)
