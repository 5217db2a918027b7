"""`diagnose`, with the files that it writes."""

from pathlib import Path

from harness import storage
from harness.commands.diagnose import layout
from harness.commands.diagnose.diagnosis import Diagnosis, diagnose
from harness.formats.inp_writer import write_inp
from harness.report.console import warn
from harness.report.reply import Reply
from harness.suite.session import Session
from harness.values.finding import Case


def diagnose_case(
    session: Session, case: Case, build: str, write: Path | None, html: Path | None
) -> Reply:
    result = diagnose(session, case, build)
    if write and result.best:
        storage.write_atomically(write, write_inp(result.best.request.model, result.best.change))
    if write:
        warn(f"Saved {write}" if result.best else f"{write} was not written: no refit is better.")
    if html:
        storage.write_atomically(html, _page(result))
    return Reply(lambda: layout.diagnosis_document(result), lambda: layout.show_diagnosis(result))


def _page(result: Diagnosis) -> str:
    from harness.report import charts, pages  # slow to import

    fits = {"as it is": result.original.fit}
    if result.best and result.best.stage != "scale":
        fits[result.best.change] = result.best.fit
    shown = [trial for _, trial in layout.shown_trials(result)]
    answered = [t for t in (result.original, *shown) if t.fit.status == "ok"]
    figures = []
    if answered:
        count = result.original.request.model.observations_used()
        columns = ([t.change for t in answered], [t.loglik for t in answered])
        sweep = charts.sweep(*columns, [trial.fit.converged for trial in answered])
        figures = [("The search", charts.traces(fits, count)), ("The refits", sweep)]
    return pages.render(
        "study.html",
        title=f"{result.case.name} on {result.build}",
        status="PASSED" if result.cause == "none" else "INCOMPLETE",
        lines=[
            " ".join(layout.conclusion(result)),
            *layout.opening(result),
            *result.symptoms,
            *layout.digit_lines(result),
        ],
        figures=figures,
        tables=[
            (layout.TEST_HEADER, layout.test_rows(result)),
            (layout.TRIAL_HEADER, layout.trial_rows(result)),
        ],
    )
