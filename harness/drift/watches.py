"""Watch a workspace's history, or any series, with CUSUM charts."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from harness import storage
from harness.bank.history import Entry, load_history
from harness.bank.workspace import Workspace
from harness.bugs.store import Store
from harness.drift.baseline import baseline_warnings, outliers, without
from harness.drift.filing import file_drift
from harness.errors import EvidenceError, UsageError
from harness.monitor import CusumChart

ITERATION_SHARES = (0.002, 0.03)  # k and h, of the first run's total
LEAST_ITERATIONS = (0.5, 4.0)
DISTANCE = (1e-7, 1e-6)  # k and h, in logL
TIME_BASELINE = 8  # runs
LEAST_TIME_SIGMA = 0.1  # of the ratio's logarithm: shared machines are never steadier


class Watch(Struct, frozen=True):
    """One chart over one series."""

    name: str
    unit: str
    mean: float
    k: float
    h: float
    values: Sequence[float]
    upper: list[float]
    lower: list[float]
    alarm_at: int | None
    shift_start: int | None
    direction: str | None
    build: str | None = None
    since: str | None = None  # the time of its first run

    def identity(self) -> str:
        """Stays the same until the chart is reset."""
        return storage.cache_key(self.name, self.since)[:12]

    def sentence(self) -> str:
        return (
            f"{self.name}: alarm at observation {self.alarm_at}; "
            f"the shift {self.direction} began at about observation {self.shift_start}."
        )


class Drift(NamedTuple):
    """All the charts."""

    watches: list[Watch]
    warnings: list[str]

    @property
    def alarms(self) -> list[Watch]:
        return [watch for watch in self.watches if watch.alarm_at]


def watch_series(
    name: str, unit: str, values: Sequence[float], mean: float, k: float, h: float
) -> Watch:
    try:
        chart = CusumChart(mean, k, h)
    except ValueError as error:
        raise UsageError(str(error)) from error
    upper, lower = [], []
    for value in values:
        chart.update(value)
        upper.append(chart.upper)
        lower.append(chart.lower)
    outcome = (chart.alarm_at, chart.shift_start, chart.direction)
    return Watch(name, unit, mean, k, h, values, upper, lower, *outcome)


def watch_history(workspace: Workspace, builds: Sequence[str] | None = None) -> Drift:
    since_reset: dict[str, list[Entry]] = {build: [] for build in builds or ()}
    for entry in load_history(workspace):
        if not builds or entry.build in builds:
            if entry.event == "reset":
                since_reset[entry.build] = []
            else:
                since_reset.setdefault(entry.build, []).append(entry)
    drift = Drift([], [])
    for build, runs in sorted(since_reset.items()):
        failed = sum(not run.passed for run in runs)
        if failed:
            drift.warnings.append(f"{build}: {failed} failing run(s) are left out")
        runs = [run for run in runs if run.passed]
        if not runs:
            drift.warnings.append(f"{build}: no passing run was recorded since the last reset")
            continue
        watches = [*_noiseless(build, runs), *_timed(build, runs, drift.warnings)]
        drift.watches.extend(replace(w, build=build, since=runs[0].time) for w in watches)
    if not drift.watches:
        raise EvidenceError(
            "there is no passing run to watch since the last reset",
            "Record some: fue-harness run --record",
        )
    return drift


def file_alarms(workspace: Workspace, drift: Drift) -> list[str]:
    if not drift.alarms:
        return []
    charts = [watch.identity() for watch in drift.alarms]
    try:
        return [str(file_drift(Store(workspace), charts, [w.sentence() for w in drift.alarms]))]
    except EvidenceError as error:  # the alarm matters more than its record
        return [f"Nothing was filed: {error.cause}"]


def _noiseless(build: str, runs: Sequence[Entry]) -> Iterator[Watch]:
    totals = _totals([run.iterations for run in runs])
    pairs = zip(ITERATION_SHARES, LEAST_ITERATIONS, strict=True)
    k, h = (max(share * totals[0], least) for share, least in pairs)
    yield watch_series(f"{build}, total iterations", "iterations", totals, totals[0], k, h)
    if any(run.distances for run in runs):
        totals = _totals([run.distances for run in runs])
        yield watch_series(
            f"{build}, distance from references", "logL", totals, totals[0], *DISTANCE
        )


def _totals(runs: Sequence[dict[str, float]]) -> list[float]:
    """A case counts at its latest value, and before its first run at that run's.

    So adding, dropping or sharding cases neither moves the total nor restarts the chart.
    """
    latest = {key: value for run in reversed(runs) for key, value in run.items()}
    totals = []
    for run in runs:
        latest |= run
        totals.append(math.fsum(latest.values()))
    return totals


def _timed(build: str, runs: Sequence[Entry], warnings: list[str]) -> Iterator[Watch]:
    groups: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for run in runs:
        if run.cpu_ratio > 0:
            groups[run.cpu, run.cases].append(run)
    latest_cases = {run.cpu: run.cases for run in runs}
    for (cpu, cases), group in groups.items():
        name, current = f"{build}, CPU time on {cpu}", latest_cases[cpu] == cases
        values = [math.log(run.cpu_ratio) for run in group]
        # However long the first binary stays, it cannot drift from itself.
        binaries = [run.binary_sha256 for run in group]
        unchanged = next((i for i, b in enumerate(binaries) if b != binaries[0]), len(group))
        trusted = max(unchanged, TIME_BASELINE)
        if current:
            warnings += baseline_warnings(name, values[:trusted])
        if len(values) < TIME_BASELINE:
            if current:
                warnings.append(f"{name}: no chart until {TIME_BASELINE} runs are recorded")
            continue
        baseline = values[:trusted]
        mean = statistics.median(baseline)
        sigma = max(statistics.stdev(without(baseline, outliers(baseline))), LEAST_TIME_SIGMA)
        # Clipped, so that one run on a busy machine is no alarm.
        later = [min(max(value, mean - 3 * sigma), mean + 3 * sigma) for value in values[trusted:]]
        charted = [mean] * trusted + later
        watch = watch_series(name, "log of time over workload", charted, mean, sigma, 5 * sigma)
        yield replace(watch, values=values)
