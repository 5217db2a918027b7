"""`fit`: fit any files on several builds, with no baseline."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.bank.scripts import require_model
from harness.bugs.store import Store
from harness.oracle.identification import defects
from harness.report.console import number, say, table
from harness.report.documents import fit_result, fit_summary
from harness.report.findings import skipped_checks
from harness.report.reply import Document, Reply
from harness.search.higher import higher_maximum
from harness.suite.measure import judge_alone
from harness.suite.recognising import costly_shortcuts, known_faults
from harness.suite.session import Session
from harness.values.build import Provenance
from harness.values.codes import SE_METHODS, termcode_in_words
from harness.values.fault import objection
from harness.values.finding import Case, Finding, Review
from harness.values.fit import Fit
from harness.values.invertible import invertible_form
from harness.values.outcome import Gap, Outcome


class FitOnBuild(NamedTuple):
    """One file on one build."""

    finding: Finding
    provenance: Provenance
    fit: Fit
    review: Review
    known_faults: tuple[str, ...]  # in words
    is_inexact: bool  # because of a shortcut in the engine
    higher: Fit | None = None  # from other starts, where they were tried and one ended higher

    @property
    def sound(self) -> bool:
        return self.converged and not self.finding.differences

    @property
    def converged(self) -> bool:
        # The package's own word, which the oracle has checked.
        said_so = self.fit.outputs.get("fit.converged") == "yes"
        return self.fit.converged or said_so or self.fit.status == "nothing_free"


def fit_files(session: Session, files: Sequence[str], builds: Sequence[str] | None) -> Reply:
    cases, results, gaps = _cases(session, files), [], []
    store = Store(session.workspace)
    known = store.known()
    searched: set[str] = set()  # a likelihood's maxima are the same on every build
    for subject in session.subjects(
        session.workspace.builds(builds or (["wheel"] if session.source.wheel else None))
    ):
        own = [case for case in cases if subject.supports(case.request())]
        for finding in judge_alone(subject, own, known):
            assert finding.fit and finding.review
            model = finding.case.request().model
            ill_posed = (
                objection("fit.identified", "model", "a maximum at one point", text, kind="fault")
                for text in defects(model)
            )
            shortcuts = costly_shortcuts(finding)
            named = tuple(known_faults(store, finding, shortcuts))
            is_inexact = bool(shortcuts)
            fit, review = invertible_form(model, finding.fit), finding.review
            finding = replace(finding, fit=fit, differences=(*ill_posed, *finding.differences))
            result = FitOnBuild(finding, subject.provenance, fit, review, named, is_inexact)
            if result.sound and finding.case.name not in searched:
                searched.add(finding.case.name)
                higher = higher_maximum(subject, finding.case.request(), fit)
                result = result._replace(higher=higher and invertible_form(model, higher))
            results.append(result)
        left = len(cases) - len(own)
        if left:
            gaps.append(
                Gap(
                    f"{left} file(s) were not fitted",
                    f"{subject.name} does not accept search settings",
                )
            )
    names = [case.name for case in cases]
    results.sort(key=lambda result: names.index(result.finding.case.name))
    sound = sum(result.sound for result in results)
    outcome = Outcome(
        compared=len(results),
        failures=len(results) - sound,
        gaps=tuple(gaps),
        summary=_summary(results),
        tested=f"engine {session.source.label}",
    )
    return Reply(lambda: _document(results), lambda: _show(results), outcome)


def _cases(session: Session, choices: Sequence[str]) -> list[Case]:
    """A folder gives its models, and leaves out any script cases."""
    cases = []
    for choice in choices:
        if Path(choice).is_dir():
            cases += [case for case in session.cases([choice]) if case.model and case.model.data]
        else:
            cases.append(require_model(session.case(choice)))
    return cases


def _summary(results: Sequence[FitOnBuild]) -> str:
    troubles = {
        "gave no answer": [r for r in results if not r.converged and r.fit.status != "ok"],
        "did not converge": [r for r in results if not r.converged and r.fit.status == "ok"],
        "failed a check": [r for r in results if r.converged and not r.sound],
    }
    parts = []
    for trouble, found in troubles.items():
        builds = ", ".join(dict.fromkeys(result.provenance.build for result in found))
        if builds:
            parts.append(f"{len(found)} of {len(results)} fits {trouble} ({builds})")
    parts = parts or [f"{len(results)} fit(s) converged, and no check failed"]
    inexact = sum(result.is_inexact for result in results)
    if inexact:
        parts.append(f"a known shortcut makes logL inexact in {inexact}")
    improvable = sum(result.higher is not None for result in results)
    if improvable:
        parts.append(f"other starting values end higher for {improvable} file(s)")
    return "; ".join(parts)


def _document(results: Sequence[FitOnBuild]) -> Document:
    return {
        "builds": list(dict.fromkeys(result.provenance for result in results)),
        "results": [
            fit_result(result.finding, result.provenance.backend)
            | {"known_faults": result.known_faults, "higher": _higher_document(result)}
            for result in results
        ],
    }


def _higher_document(result: FitOnBuild) -> Document | None:
    if not result.higher:
        return None
    names = result.finding.case.request().model.parameter_names()
    estimates = dict(zip(names, result.higher.estimates, strict=True))
    return fit_summary(result.higher) | {"estimates": estimates}


def _higher_in_words(result: FitOnBuild, higher: Fit) -> str:
    names = result.finding.case.request().model.parameter_names()
    values = [f"{name} {_figure(x)}" for name, x in zip(names, higher.estimates, strict=True)]
    found = "a higher maximum exists" if higher.converged else "a search stops at a higher point"
    return f"{found}, from other starting values: logL {higher.loglik:.6f} at {', '.join(values)}"


def _show(results: Sequence[FitOnBuild]) -> None:
    for _, group in groupby(results, key=lambda result: result.finding.case.name):
        side = list(group)
        case, fits = side[0].finding.case, [result.fit for result in side]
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
            if result.higher:
                say(f"  {_higher_in_words(result, result.higher)}", "yellow")
        for line in dict.fromkeys(line for result in side for line in result.known_faults):
            say(f"  {line}", "yellow")
        say()


def _figure(value: float) -> str:
    return f"{value:.6f}" if not value or abs(value) >= 1e-3 else f"{value:.4e}"


def _remarks(result: FitOnBuild) -> Iterator[str]:
    fit, review = result.fit, result.review
    if fit.message:
        yield fit.in_words()
    elif fit.status == "ok" and not fit.converged:
        claimed = fit.outputs.get("fit.converged") == "yes"
        counted = "; the package counts it as converged" if claimed else ""
        yield f"not converged: {termcode_in_words(fit.termcode)}{counted}"
    restarts = fit.outputs.get("fit.restarts", "0")
    if restarts != "0":
        yield f"the package restarted its search {restarts} time(s)"
    if "fit.estimates_before_inversion" in fit.outputs:
        yield "the package inverted an MA factor"
    for found in result.finding.differences:
        if found.check == "fit.identified":
            yield str(found.observed)
        elif found.quantity != "status":
            yield f"failed {found.check}: {found}"
    if result.finding.general_bugs:
        yield f"known faults, expected wherever they show: {', '.join(result.finding.general_bugs)}"
    if fit.se_method not in (None, 0, 1):
        yield f"standard errors: {SE_METHODS.get(fit.se_method or 0, 'unknown method')}"
    if fit.status == "ok":
        yield from skipped_checks(review)
