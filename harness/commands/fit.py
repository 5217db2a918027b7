"""`fit`: fit any files on several builds, with no baseline."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from harness.report.console import number, say, table
from harness.report.documents import fit_result
from harness.report.reply import Document, Reply
from harness.suite.session import Session
from harness.suite.suite import ask_oracle
from harness.values.build import Provenance
from harness.values.finding import Case, Review
from harness.values.fit import SE_METHODS, Fit, termcode_in_words
from harness.values.outcome import Gap, Outcome


class Fitted(NamedTuple):
    """One file on one build."""

    case: Case
    provenance: Provenance
    fit: Fit
    review: Review

    @property
    def sound(self) -> bool:
        settled = self.fit.converged or self.fit.status == "nothing_free"
        return settled and not self.review.objections


def fit_files(session: Session, files: Sequence[str], builds: Sequence[str] | None) -> Reply:
    cases, results, gaps = [session.case(file) for file in files], [], []
    for subject in session.subjects(session.workspace.builds(builds)):
        own = [case for case in cases if subject.supports(case.request())]
        for case, fit in zip(own, subject.fit([case.request() for case in own]), strict=True):
            results.append(Fitted(case, subject.provenance, fit, ask_oracle(case.request(), fit)))
        if left := len(cases) - len(own):
            gaps.append(Gap(f"{left} file(s) were not fitted", f"{subject.name} takes no settings"))
    results.sort(key=lambda result: cases.index(result.case))
    sound = sum(result.sound for result in results)
    outcome = Outcome(
        compared=len(results),
        failures=len(results) - sound,
        gaps=tuple(gaps),
        summary=f"{sound} of {len(results)} fit(s) ended well, with no objection",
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
                " ".join([*(f"{x:.6f}" for x in estimate), *(f"({x:.6f})" for x in error)])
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


def _remarks(result: Fitted) -> list[str]:
    fit = result.fit
    if fit.status != "ok":
        return [fit.in_words()] if fit.message else []
    remarks = [] if fit.converged else [f"not converged: {termcode_in_words(fit.termcode)}"]
    remarks += [f"the oracle objects: {objection}" for objection in result.review.objections]
    if fit.se_method not in (None, 0, 1):
        remarks.append(f"standard errors: {SE_METHODS.get(fit.se_method or 0, 'unknown method')}")
    return remarks + [f"the oracle did not check {what}" for what in result.review.unchecked]
