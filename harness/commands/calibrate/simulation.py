"""False stops against delay, on simulated losses. The forms here are tested equal to the rules."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from harness.monitor import blocks, per_step
from harness.monitor.streaming import DEFAULT_H
from harness.subjects.subject import Progress

Array = NDArray[Any]

FAMILIES = tuple(product(("linear", "power law"), ("normal", "Student t")))
RATIOS = (1.0, 2.16, 30.0, 100.0)  # noise over the improvement per step
IMPROVING, STEPS = 2000, 5384  # the trend is flat after the first; the second ends a block
NEVER = 10**9
_PER_STEP_H, _BLOCK_H, _PATIENCE = (10.0, 20.0, 40.0), (1.0, 2.0, 4.0), (100, 500, 1000)


class OperatingPoint(Struct, frozen=True):
    """One rule's false stops and delay at one setting."""

    rule: str
    setting: str
    default: bool
    ratio: float
    false_stops: float  # the share of traces, in the worst family
    median_delay: float | None  # of the other traces, in all families


def simulate(trend: str, noise: str, ratio: float, count: int, seed: int) -> Array:
    """Losses by step and trace."""
    random = np.random.default_rng([seed, FAMILIES.index((trend, noise))])
    t = np.arange(1, STEPS + 1)
    falls = np.ones(STEPS) if trend == "linear" else np.sqrt(2100 / (t + 100))
    falls[IMPROVING:] = 0
    level = -np.cumsum(falls) / ratio
    if noise == "normal":
        size = (1 + 0.5 * np.sin(2 * np.pi * t / 500)) / math.sqrt(1.125)
        return np.asarray(level[:, None] + size[:, None] * random.standard_normal((STEPS, count)))
    return np.asarray(level[:, None] + random.standard_t(3, (STEPS, count)) / math.sqrt(3))


def per_step_stops(losses: Array, thresholds: Sequence[float]) -> list[Array]:
    rule = per_step.PerStepRule()
    improvements = losses[:-1] - losses[1:]
    sums = np.zeros_like(losses)
    spread = np.zeros(losses.shape[1])
    for count in range(3, len(losses) + 1):
        now = improvements[count - 2]
        if count > rule.warmup:
            z = np.clip(now / (per_step.TO_SIGMA * spread), -per_step.CLIP, per_step.CLIP)
            sums[count - 1] = np.maximum(0, sums[count - 2] + rule.kappa - z)
        weight = max(per_step.LEAST_WEIGHT, 1 / (count - 2))
        spread += weight * (abs(now - improvements[count - 3]) - spread)
    return [_first(sums > h) for h in thresholds]


def block_stops(losses: Array, thresholds: Sequence[float]) -> list[Array]:
    """Only the sums are vectorised; the shipped rule decides."""
    ends, columns, start = [], [], 0
    while (end := start + (length := blocks.block_length(start))) <= len(losses):
        time, mean = np.arange(length) - (length - 1) / 2, losses[start:end].mean(axis=0)
        rest = losses[start:end] - mean
        rest -= np.outer(time, time @ rest / (time @ time))
        sums = (mean, (rest**2).sum(axis=0), (np.diff(rest, axis=0) ** 2).sum(axis=0))
        columns.append([blocks.summarised(length, *row) for row in np.transpose(sums).tolist()])
        start = end
        ends.append(start)

    def stop(trace: Sequence[blocks.Block], h: float) -> int:
        rule = blocks.BlockRule(h)
        return next((end for end, block in zip(ends, trace, strict=True) if rule.add(block)), NEVER)

    traces = list(zip(*columns, strict=True))
    return [np.array([stop(trace, h) for trace in traces]) for h in thresholds]


def patience_stops(losses: Array, waits: Sequence[float]) -> list[Array]:
    """Stop after so many steps without a new lowest loss."""
    steps = np.arange(len(losses), dtype=np.int32)[:, None]
    records = np.where(losses == np.minimum.accumulate(losses), steps, 0)
    waited = steps - np.maximum.accumulate(records)
    return [_first(waited >= wait) for wait in waits]


_Stops = Callable[[Array, Sequence[float]], list[Array]]
_RULES: dict[str, tuple[_Stops, str, Sequence[float], float | None]] = {
    "monitor": (block_stops, "h", _BLOCK_H, DEFAULT_H),
    "per-step": (per_step_stops, "h", _PER_STEP_H, per_step.PerStepRule().h),
    "patience": (patience_stops, "steps", _PATIENCE, None),
}


def calibrate(traces: int, seed: int, progress: Progress) -> Iterator[OperatingPoint]:
    with progress.task("simulating", len(RATIOS) * len(FAMILIES)) as advance:
        for ratio in RATIOS:
            stops: dict[str, list[list[Array]]] = {rule: [] for rule in _RULES}
            for family in FAMILIES:
                losses = simulate(*family, ratio, traces, seed)
                for rule, (run, _, grid, _) in _RULES.items():
                    stops[rule].append(run(losses, grid))
                advance()
            for rule, (_, name, grid, default) in _RULES.items():
                for index, value in enumerate(grid):
                    measured = operating_point(np.array(stops[rule])[:, index])
                    yield OperatingPoint(
                        rule, f"{name} {value:g}", value == default, ratio, *measured
                    )


def operating_point(stops: Array) -> tuple[float, float | None]:
    """From the stopping steps by family and trace. A trace that never stops counts as late."""
    late = stops[stops > IMPROVING]
    delay = float(np.median(late)) - IMPROVING if late.size else math.inf
    return float((stops <= IMPROVING).mean(axis=1).max()), delay if delay < STEPS else None


def _first(happened: Array) -> Array:
    return np.where(happened.any(axis=0), happened.argmax(axis=0) + 1, NEVER)
