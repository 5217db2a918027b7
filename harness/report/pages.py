"""Self-contained HTML pages: no script, and nothing to fetch."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

import jinja2
from markupsafe import Markup

from harness import __version__
from harness.bugs.record import Record
from harness.report import changes, charts, faults, findings
from harness.report import comparison as layout
from harness.report.notable import estimates_of, notables, numbers_of
from harness.report.terminal import tolerance_rows
from harness.suite.disagreements import Disagreement
from harness.suite.two_engines import Comparison
from harness.values.change import Change
from harness.values.finding import Finding
from harness.values.run import Run, spans
from harness.values.text import visible

_CASES_DRAWN = 30  # a chart takes a tenth of a second


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("harness.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["visible"] = visible
    return environment.get_template(template).render(version=__version__, **values)


def run_page(
    run: Run,
    disagreements: Sequence[Disagreement],
    records: Sequence[Record],
    title: str = "",
    notes: Sequence[str] = (),
) -> str:
    grid: dict[str, dict[str, Finding]] = {}
    for finding in sorted(run.findings, key=lambda f: (not f.failed, f.verdict == "agrees")):
        grid.setdefault(finding.case.name, {})[finding.build] = finding
    named = {bug for finding in run.findings for bug in finding.bugs}
    notable = {finding.case.name for finding in run.findings if finding.verdict != "agrees"}
    outcome = run.outcome
    *gaps, verdict = outcome.conclusion()
    summary = verdict.removeprefix(f"{outcome.status}: ")  # the heading has the status
    traced = [parting for parting in disagreements if parting.fits]
    traces = [(parting, charts.traces(parting.fits, parting.observations)) for parting in traced]
    columns = list(dict.fromkeys(finding.build for finding in run.findings))
    rows_of_note = [(case, cells) for case, cells in grid.items() if case in notable]
    other_rows = [(case, cells) for case, cells in grid.items() if case not in notable]
    named_records = [record for record in records if record.id in named]
    return render(
        "run.html",
        title=title or f"{outcome.status}: engine {run.builds[0].engine}",
        status=outcome.status,
        lines=[summary, *gaps, *findings.caveats(run), *findings.shortcuts(run), *notes],
        run=run,
        findings=findings,
        spans=spans,
        groups=faults.groups(run)[::-1],
        columns=columns,
        notable=rows_of_note,
        agreeing=other_rows,
        tolerances=tolerance_rows(run.builds),
        traces=traces,
        parted=len(disagreements),
        unchecked=list(_skipped_checks(run)),
        records=named_records,
    )


def _skipped_checks(run: Run) -> Iterator[tuple[str, str, str]]:
    for finding, review in findings.reviews_of_answers(run):
        if review.unchecked:
            yield finding.case.name, finding.build, "; ".join(findings.skipped_checks(review))


def comparison_page(comparison: Comparison, status: str, notes: Sequence[str]) -> str:
    ordered = layout.ordered_changes(comparison)
    drawn = [_charts(change) for change in ordered[:_CASES_DRAWN]]
    return render(
        "diff.html",
        title=comparison.title,
        status=status if status != "FAILED" else "",
        lines=[comparison.tally, *map(str, comparison.cpu), *notes],
        comparison=comparison,
        layout=layout,
        changes=changes,
        notables=notables,
        cases=list(zip_longest(ordered, drawn, fillvalue=())),
        undrawn=len(ordered) - len(drawn),
    )


def _charts(change: Change) -> list[Markup]:
    old, new = change.old.fit, change.new.fit
    drawn = []
    if old.parameters and old.parameters == new.parameters:
        drawn.append(charts.estimates(estimates_of(old), estimates_of(new)))
    if numbers_of(old, "forecast.level") and numbers_of(new, "forecast.level"):
        drawn.append(charts.forecasts(change.case.request().model, old, new))
    return drawn
