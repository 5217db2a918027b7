"""`fit`: fit any files on several builds, with no baseline."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from harness.oracle.identification import defects
from harness.report.console import number, say, table
from harness.report.documents import fit_result
from harness.report.reply import Document, Reply
from harness.suite.examine import examine
from harness.suite.session import Session
from harness.values.build import Provenance
from harness.values.fault import Difference
from harness.values.finding import Case, Review
from harness.values.fit import SE_METHODS, Fit, termcode_in_words
from harness.values.invertible import invertible_form
from harness.values.outcome import Gap, Outcome


class Fitted(NamedTuple):
    """One file on one build."""

    case: Case
    provenance: Provenance
    fit: Fit
    review: Review

    @property
    def sound(self) -> bool:
        own_word = (
            self.fit.outputs.get("fit.converged") == "yes"
        )  # the package's, which was checked
        settled = self.fit.converged or own_word or self.fit.status == "nothing_free"
        return settled and not self.review.objections


def fit_files(session: Session, files: Sequence[str], builds: Sequence[str] | None) -> Reply:
    cases, results, gaps = [session.case(file) for file in files], [], []
    for subject in session.subjects(
        session.workspace.builds(builds or ["wheel"] * bool(session.source.wheel))
    ):
        own = [case for case in cases if subject.supports(case.request())]
        fits = subject.fit(requests := [case.request() for case in own])
        for case, fit, review in zip(own, fits, examine(subject, requests, fits), strict=True):
            model = case.request().model
            ill = (
                Difference("oracle", "fault", "model", "a maximum at one point", text)
                for text in defects(model)
            )
            review = replace(review, objections=(*ill, *review.objections))
            results.append(Fitted(case, subject.provenance, invertible_form(model, fit), review))
        if left := len(cases) - len(own):
            gaps.append(Gap(f"{left} file(s) were not fitted", f"{subject.name} takes no settings"))
    results.sort(key=lambda result: cases.index(result.case))
    sound = sum(result.sound for result in results)
    outcome = Outcome(
        compared=len(results),
        failures=len(results) - sound,
        gaps=tuple(gaps),
        summary=f"{sound} of {len(results)} fit(s) ended well and drew no objection",
        tested=f"engine {session.source.label}",
    )
    return Reply(lambda: _document(results), lambda: _show(results), outcome)


def _document(results: Sequence[Fitted]) -> Document:
    return {
        "builds": list(dict.fromkeys(result.provenance for result in results)),
        "results": [
            fit_result(case, provenance.build, provenance.backend, fit, review)
            for case, provenance, fit, review in results
        ],
    }


def _show(results: Sequence[Fitted]) -> None:
    for _, group in groupby(results, key=lambda result: result.case.name):
        side = list(group)
        case, fits = side[0].case, [result.fit for result in side]
        assert case.model
        say(case.name, "bold")
        rows: list[list[object]] = [
            ["status", *(fit.status for fit in fits)],
            ["termcode", *(fit.termcode for fit in fits)],
            ["iterations", *(fit.iterations for fit in fits)],
            ["gradient norm", *(number(fit.gradient_norm, ".3g") for fit in fits)],
            ["logL", *(number(fit.loglik) for fit in fits)],
            ["oracle's logL", *(number(result.review.loglik) for result in side)],
            ["exact logL", *(number(result.review.exact_loglik) for result in side)],
            ["sigma2", *(number(fit.sigma2, ".8g") for fit in fits)],
        ]
        for index, name in enumerate(case.model.parameter_names()):
            estimates = (fit.estimates[index : index + 1] for fit in fits)
            errors = (fit.std_errors[index : index + 1] for fit in fits)
            cells = (
                " ".join([*map(_figure, estimate), *(f"({_figure(x)})" for x in error)])
                for estimate, error in zip(estimates, errors, strict=True)
            )
            rows.append([name, *cells])
        rows += [
            [name, *(number(getattr(fit, name), ".6g") for fit in fits)]
            for name in ("macheps", "gradtol", "steptol")
        ]
        table(["", *(result.provenance.build for result in side)], rows, "  ")
        for notice in case.notices:
            say(f"  notice: {notice}", "yellow")
        for result in side:
            for remark in _remarks(result):
                say(f"  {result.provenance.build}: {remark}", None if result.sound else "red")
        say()


def _figure(value: float) -> str:
    return f"{value:.6f}" if not value or abs(value) >= 1e-3 else f"{value:.4e}"


def _remarks(result: Fitted) -> Iterator[str]:
    fit, review = result.fit, result.review
    if fit.message:
        yield fit.in_words()
    elif fit.status == "ok" and not fit.converged:
        counted = "; the package counts it as converged" * (
            fit.outputs.get("fit.converged") == "yes"
        )
        yield f"not converged: {termcode_in_words(fit.termcode)}{counted}"
    if (restarts := fit.outputs.get("fit.restarts", "0")) != "0":
        yield f"the package restarted its search {restarts} time(s)"
    if "fit.estimates_before_inversion" in fit.outputs:
        yield "the package inverted an MA factor"
    for objection in review.objections:
        if objection.quantity == "model":
            yield str(objection.observed)
        elif objection.quantity != "status":
            yield f"the oracle objects, in {objection.aspect}: {objection}"
    if fit.se_method not in (None, 0, 1):
        yield f"standard errors: {SE_METHODS.get(fit.se_method or 0, 'unknown method')}"
    yield from (
        f"the oracle did not check {what}" for what in review.unchecked if fit.status == "ok"
    )
