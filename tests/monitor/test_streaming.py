import pickle

import numpy as np
import pytest
from scipy.signal import lfilter

from harness.commands.calibrate import simulation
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
    traces = (simulation.simulate("linear", "normal", 2.16, 2000, seed) for seed in range(5))
    stops = np.concatenate([simulation.per_step_stops(t[:2001], [20])[0] for t in traces])
    assert (stops <= 2000).mean() == pytest.approx(0.006, abs=0.002)


@pytest.mark.parametrize("family", simulation.FAMILIES)
@pytest.mark.parametrize("ratio", [2.16, 100])
def test_the_vectorised_forms_equal_the_shipped_rules(family, ratio):
    losses = simulation.simulate(*family, ratio, 12, seed=3)
    blocks, steps = [], []
    for trace in losses.T:
        blocks.append(watched(trace).stopped_at or simulation.NEVER)
        rule = PerStepRule()
        next(filter(rule.update, trace.tolist()), None)
        steps.append(rule.stopped_at)
    assert simulation.block_stops(losses, [2.0])[0].tolist() == blocks
    assert simulation.per_step_stops(losses, [20.0])[0].tolist() == steps


@pytest.mark.parametrize("ratio", [300, 3000, 10_000])
@pytest.mark.parametrize("decay", [1, 20, 100])
def test_a_steep_first_transient_causes_no_false_stop(ratio, decay):
    trend = 1e6 * np.exp(-T / decay) - T / ratio
    assert {monitor.outcome for monitor in noisy(trend[:10_000])} == {None}


def test_a_slow_endless_fall_after_a_transient_does_not_stop():
    t = np.arange(30_000)
    trend = 1e6 * np.exp(-t / 20) - t / 10_000
    noises = (np.random.default_rng(seed).standard_normal(len(t)) for seed in range(20))
    assert sum(bool(watched(trend + noise).outcome) for noise in noises) <= 2


@pytest.mark.parametrize("step", [0, 70, 600, 3000])
def test_one_huge_loss_causes_no_false_stop(step):
    t = np.arange(30_000)
    noise = np.random.default_rng(1).standard_normal(len(t))
    losses = np.where(t == step, 8e12, 100 - 0.004 * np.minimum(t, 10_000))
    for monitor in (watched(losses + 0.1 * noise), watched(losses)):
        assert monitor.outcome == "plateau"
        assert monitor.stopped_at > 10_000


def test_sgd_on_single_rows_stops_near_the_least_loss():
    variances = np.geomspace(1, 0.01, 20)

    def excess_at_the_stop(seed):
        random, weights = np.random.default_rng(seed), np.ones(20)
        monitor = StreamingConvergenceMonitor()
        for _ in range(400_000):
            x = np.sqrt(variances) * random.standard_normal(20)
            residual = x @ weights + random.standard_normal()
            weights -= 0.0005 * residual * x
            if monitor.update(residual**2):
                break
        assert monitor.outcome == "plateau"
        return variances @ weights**2

    assert np.median([excess_at_the_stop(seed) for seed in range(5)]) <= 0.1


def test_skewed_noise_is_not_taken_for_a_rise():
    noises = np.exp(1.5 * np.random.default_rng(0).standard_normal((30, len(T))))
    outcomes = [watched(1000 * np.exp(-T / 20) + noise).outcome for noise in noises]
    assert outcomes.count("plateau") >= 28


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


def test_noise_that_dies_away_with_the_loss_ends_on_a_plateau():
    losses = np.exp(-T / 200) * np.random.default_rng(0).standard_normal(len(T)) ** 2
    assert watched(losses).outcome == "plateau"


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
        with pytest.raises(StopIteration, match="plateau at step 3679"):
            for step in range(1, len(T)):
                monitor(None, losses[:step], step)
