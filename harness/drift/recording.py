"""Add a run, or a reset of the charts, to the workspace's history."""

import datetime
from collections.abc import Sequence

from harness import storage
from harness.bank.history import Entry, append_history, load_history
from harness.bank.workspace import Workspace
from harness.errors import UsageError
from harness.subjects.subject import Subject
from harness.suite.suite import Suite
from harness.values.run import Run

_STEADY = 1e-7  # a logL that rounding moves by more would swamp the distance


def record_run(suite: Suite, run: Run) -> None:
    entries = [_entry(subject, run.on(subject.name)) for subject in suite.subjects]
    append_history(suite.session.workspace, entries)


def record_reset(
    workspace: Workspace, builds: Sequence[str] | None, reason: str | None
) -> list[str]:
    if not (reason and reason.strip()):
        raise UsageError("nothing was reset: a reason is needed", "Add --reason TEXT.")
    named = [build.name for build in workspace.builds(builds)] if builds else []
    chosen = named or sorted({entry.build for entry in load_history(workspace)})
    if not chosen:
        raise UsageError("there is no history to reset", "Name a build with --build.")
    resets = [
        Entry(format=storage.FORMAT, event="reset", time=_now(), build=build, reason=reason)
        for build in chosen
    ]
    append_history(workspace, resets)
    return chosen


def _entry(subject: Subject, run: Run) -> Entry:
    made, keys, iterations, distances = subject.provenance, [], {}, {}
    findings, workload = [f for f in run.findings if f.fit], subject.time_workload()
    for finding in findings:
        case, baseline = finding.case, finding.baseline
        # What only another CPU's rounding moved is no drift of the engine.
        fit = baseline.fit if baseline and finding.banded else finding.fit
        key = storage.cache_key(case.request().model.digest(), case.settings)[:8]
        keys.append(key)
        if not fit or fit.loglik is None:
            continue
        iterations[key] = float(fit.iterations or 0)
        erratic = baseline and baseline.band and baseline.band.widths.get("loglik", 0) > _STEADY
        if case.reference and not erratic:
            distances[key] = abs(fit.loglik - case.reference.report.loglik.value)
    seconds = sum(finding.fit.cpu_seconds for finding in findings if finding.fit)
    return Entry(
        format=storage.FORMAT,
        event="run",
        time=_now(),
        build=made.build,
        passed=not run.outcome.exit_code,
        engine=made.engine,
        binary_sha256=made.binary_sha256,
        cpu=made.machine(),
        cases=storage.cache_key(sorted(keys))[:16],
        cpu_ratio=seconds / workload if workload else 0.0,
        iterations=iterations,
        distances=distances,
    )


def _now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="microseconds")
