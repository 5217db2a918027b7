"""Test the seeds, the scale and the model, in that order, and name one cause."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from harness.check.bands import disturbed
from harness.check.diff import REAL_GAIN
from harness.commands.diagnose.digits import TrustedDigits, trusted_digits
from harness.commands.diagnose.remedies import Refit, Remedies
from harness.commands.diagnose.simplifying import simplifications
from harness.commands.diagnose.stopping import StoppingTest, gradient_test, step_test
from harness.commands.diagnose.symptoms import model_symptoms
from harness.monitor import crawl_start
from harness.oracle.identification import defects
from harness.search.higher import has_credible_loglik
from harness.suite.session import Session
from harness.values.finding import Case
from harness.values.invertible import invertible_form

Cause = Literal["none", "seed", "scale", "model", "unknown"]


class Diagnosis(NamedTuple):
    """A cause, with the refits that show it."""

    case: Case
    build: str
    original: Refit
    cause: Cause = "none"
    best: Refit | None = None  # None where nothing beats the original
    trials: Sequence[Refit] = ()
    tests: Sequence[StoppingTest] = ()
    symptoms: Sequence[str] = ()
    digits: TrustedDigits | None = None
    crawl_from: int | None = None
    ill_posed: bool = False  # not identified, or with no maximum


def diagnose(session: Session, case: Case, build: str) -> Diagnosis:
    request = case.request()
    remedies = Remedies(session.subject(build), request)
    original, model = remedies.original, request.model
    fit = original.fit
    found = defects(model)
    if found:
        return Diagnosis(case, build, original, "model", symptoms=found, ill_posed=True)
    if fit.status in ("nothing_free", "unsupported", "timeout"):
        return Diagnosis(
            case, build, original, "none" if fit.status == "nothing_free" else "unknown"
        )

    trials = [*remedies.other_seeds(), *remedies.longer_search()]
    credible = _credible(trials)
    # A search may freeze at a true maximum; that fit is sound, whatever its termcode.
    sound = original.converged or (fit.termcode == 2 and bool(original.at_maximum))
    cause: Cause
    if sound and not _gains(credible, original):
        cause, best = "none", None
    elif best := _cure(credible, [original, *credible]):
        cause = "seed"
    else:
        scales = remedies.other_scales()
        trials += scales
        credible = _credible(trials)
        best = _cure([trial for trial in scales if trial in credible], [original, *credible])
        cause = "scale" if best else "unknown"
        best = best or max(_gains(credible, original), key=lambda t: t.loglik, default=None)
    final = original
    if best and (best.converged or fit.status == "ok"):
        final = best
    symptoms = model_symptoms(final.request.model, final.fit)
    symptoms += simplifications(remedies.subject, final)
    if cause == "unknown" and symptoms:
        # Any stopping point beats a fit with no likelihood, and mends nothing.
        cause, best = "model", best if fit.status == "ok" else None
    elif cause == "unknown" and best:
        cause = "scale" if best.stage == "scale" else "seed"

    diagnosis = Diagnosis(case, build, original, cause, best, trials, symptoms=symptoms)
    if fit.status != "ok":
        return diagnosis
    tests = [gradient_test(model, fit)]
    points = remedies.last_points()
    if len(points) > 1:
        tests.append(step_test(model, fit, points))
    refits = remedies.subject.fit(disturbed(request, remedies.subject.nudges))
    shown, *others = (invertible_form(model, each) for each in (fit, *refits))
    digits = trusted_digits(model, shown, others)
    return diagnosis._replace(tests=tests, digits=digits, crawl_from=crawl_start(fit.trace))


def _credible(trials: Sequence[Refit]) -> list[Refit]:
    """Without those at the top whose logL the oracle contradicts."""
    for top in sorted(trials, key=lambda trial: trial.loglik, reverse=True):
        if has_credible_loglik(top.request, top.fit):
            return [trial for trial in trials if trial.loglik <= top.loglik]
    return []


def _gains(trials: Sequence[Refit], original: Refit) -> list[Refit]:
    return [trial for trial in trials if trial.loglik > original.loglik + REAL_GAIN]


def _cure(candidates: Sequence[Refit], everything: Sequence[Refit]) -> Refit | None:
    """The first trial that converges, about as high as anything that was seen."""
    highest = max(trial.loglik for trial in everything)
    high = (trial for trial in candidates if trial.loglik >= highest - REAL_GAIN)
    return next((t for t in high if t.stage != "longer" and t.converged), None)
