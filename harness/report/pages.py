"""Self-contained HTML pages: no script, and nothing to fetch."""

from collections.abc import Sequence
from typing import Any

import jinja2

from harness import __version__
from harness.bugs.store import Store
from harness.commands.audit.layout import audit_lines, verdict_line
from harness.commands.audit.release import Audit
from harness.commands.calibrate import OperatingPoint
from harness.commands.diagnose import layout as diagnosis
from harness.commands.diagnose.diagnosis import Diagnosis
from harness.commands.drift import layout as drift
from harness.commands.drift.watches import Drift
from harness.report import charts, findings
from harness.report.terminal import tolerance_rows
from harness.suite.partings import trace_partings
from harness.suite.suite import Suite
from harness.values.finding import Finding
from harness.values.run import Run, visible


def _render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("harness.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["visible"] = visible
    return environment.get_template(template).render(version=__version__, **values)


def run_page(suite: Suite, run: Run, verdict: str = "", notes: Sequence[str] = ()) -> str:
    grid: dict[str, dict[str, Finding]] = {}
    for finding in sorted(run.findings, key=lambda f: (not f.failed, f.verdict == "agrees")):
        grid.setdefault(finding.case.name, {})[finding.build] = finding
    partings, parted = trace_partings(suite, run)
    sizes = {case.name: case.model.observations_used() for case in suite.cases if case.model}
    named = {bug for finding in run.findings for bug in finding.bugs}
    notable = {finding.case.name for finding in run.findings if finding.verdict != "agrees"}
    first, *others = findings.conclusion(run)
    return _render(
        "run.html",
        title=verdict or f"{run.status}: engine {run.builds[0].engine}",
        status=(verdict or run.status).partition(":")[0],
        lines=[first.removeprefix(f"{run.status}: "), *others, *findings.caveats(run), *notes],
        run=run,
        findings=findings,
        columns=list(dict.fromkeys(finding.build for finding in run.findings)),
        notable=[row for row in grid.items() if row[0] in notable],
        agreeing=[row for row in grid.items() if row[0] not in notable],
        tolerances=tolerance_rows(run.builds),
        traces=[
            (parting, charts.traces(parting.fits, sizes[parting.case])) for parting in partings
        ],
        parted=parted,
        unchecked=[
            (f.case.name, f.build, "; ".join(f.review.unchecked))
            for f in run.findings
            if f.review and f.review.unchecked and f.fit and f.fit.status == "ok"
        ],
        records=[r for r in Store(suite.session.workspace).records() if r.id in named],
    )


def audit_page(audit: Audit) -> str:
    return run_page(audit.suite, audit.run, verdict_line(audit), audit_lines(audit))


def diagnosis_page(result: Diagnosis) -> str:
    fits = {"as it is": result.original.fit}
    if result.best and result.best.stage != "scale":
        fits[result.best.change] = result.best.fit
    answered = [t for t in (result.original, *result.trials) if t.fit.status == "ok"]
    figures = []
    if answered:
        count = result.original.request.model.observations_used()
        columns = ([t.change for t in answered], [t.loglik for t in answered])
        sweep = charts.sweep(*columns, [trial.fit.converged for trial in answered])
        figures = [("The search", charts.traces(fits, count)), ("The refits", sweep)]
    return _render(
        "study.html",
        title=f"{result.case.name} on {result.build}",
        status="PASSED" if result.cause == "none" else "INCOMPLETE",
        lines=[
            " ".join(diagnosis.conclusion(result)),
            *diagnosis.opening(result),
            *result.symptoms,
            *diagnosis.digit_lines(result),
        ],
        figures=figures,
        tables=[
            (diagnosis.TEST_HEADER, diagnosis.test_rows(result)),
            (diagnosis.TRIAL_HEADER, diagnosis.trial_rows(result)),
        ],
    )


def drift_page(result: Drift) -> str:
    figures = []
    for w in result.watches:
        figures.append((w.name, charts.observations(w.values, w.mean, w.unit)))
        figures.append((f"{w.name}: CUSUM", charts.cusum(w.upper, w.lower, w.h, w.alarm_at)))
    return _render(
        "study.html",
        title="Drift: alarm" if result.alarms else "Drift: no alarm",
        status="FAILED" if result.alarms else "PASSED",
        lines=[*(watch.sentence() for watch in result.alarms), *result.warnings],
        figures=figures,
        tables=[(drift.WATCH_HEADER, drift.watch_rows(result.watches))],
    )


def calibration_page(points: Sequence[OperatingPoint], traces: int) -> str:
    figures = []
    for ratio in dict.fromkeys(point.ratio for point in points):
        curves: dict[str, list[tuple[float, float]]] = {point.rule: [] for point in points}
        for point in points:
            if point.ratio == ratio and point.median_delay:
                curves[point.rule].append((point.median_delay, point.false_stops))
        figures.append((f"r = {ratio:g}", charts.trade_off(curves)))
    return _render(
        "study.html",
        title="Stopping rules: false stops against delay",
        status="",
        lines=[drift.calibration_method(traces)],
        figures=figures,
        tables=[(drift.POINT_HEADER, drift.point_rows(points))],
    )
