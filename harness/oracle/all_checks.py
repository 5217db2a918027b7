"""The oracle's entry point. It imports numpy only where there is something to compute."""

import threading

from msgspec.structs import replace

from harness.oracle.notes import Notes
from harness.oracle.scripts import check_script
from harness.storage import sha256
from harness.values.checks import LEAK, NUMERICAL_CHECKS, PRINTED_CHECKS, STATUS
from harness.values.fault import Kind, objection
from harness.values.finding import Review
from harness.values.fit import NO_ANSWER, REPORT, SANITIZER, Fit, Request
from harness.values.package import PackageCalls

# Threads that take turns at small arrays spend as long on the turns as on the arrays.
_ONE_AT_A_TIME = threading.Lock()
# Builds with one arithmetic often give the same answer, to the last bit.
_REVIEWS: dict[str, Review] = {}
_REVIEWS_KEPT = 2048


def ask_oracle(request: Request, fit: Fit) -> Review:
    """Everything about a fit that needs no baseline."""
    if request.script:
        notes = Notes()
        _check_status(notes, request, fit)
        check_script(notes, fit)
        return notes.review()
    with _ONE_AT_A_TIME:
        if fit.calls:
            return _of_package(request, fit, fit.calls)
        if REPORT in fit.outputs and fit.precision:
            return _of_report(request, fit, str(fit.outputs[REPORT]))
        return _of_fit(request, fit)


def _of_report(request: Request, fit: Fit, text: str) -> Review:
    """A fit that is known only by its report."""
    from harness.oracle import printed_report

    model, notes = request.model, Notes()
    residuals = printed_report.residuals_in(model, text)
    if residuals:
        precision = fit.precision | {"residuals": max(figure.precision for figure in residuals)}
        values = tuple(figure.value for figure in residuals)
        fit = replace(fit, residuals=values, precision=precision)
    core = _of_fit(request, fit)
    if len(fit.estimates) == len(model.seeds()) and core.checks()["fit.loglik"] != "failed":
        printed_report.check(notes, model, fit, text)
    notes.skip_rest(PRINTED_CHECKS, "its estimates or its logL are wrong")
    return core.updated_by(notes.review())


def _of_package(request: Request, fit: Fit, calls: PackageCalls) -> Review:
    from harness.oracle.package import as_searched, review_calls, review_probe

    notes, core = Notes(), Review()
    if calls.proof:
        notes.include(review_probe(calls.proof, calls.meant_engine))
    rest = review_calls(None if request.malformed else request.model, fit, calls)
    if any(found.aspect == "read" for found in rest.objections):
        notes.skip_rest((STATUS, *NUMERICAL_CHECKS), "the package did not read this model")
    elif not request.malformed:
        core = _of_fit(request, as_searched(fit, calls))
        notes.include(core)
    for code in rest.passed:  # with nothing free, the package has numbers and the core has none
        notes.skipped.pop(code, None)
    notes.include(rest)
    return _with_values_of(core, notes)


def _of_fit(request: Request, fit: Fit) -> Review:
    notes, numbers = Notes(), Review()
    _check_status(notes, request, fit)
    if fit.status in ("ok", "nothing_free"):
        numbers = _of_numbers(request, fit)
        notes.include(numbers)
    notes.skip_rest(NUMERICAL_CHECKS, "there is no fit")
    if fit.leaked_blocks is not None:
        leak = notes.start(LEAK)
        if fit.leaked_blocks:
            leak.wrong("blocks left allocated", 0, fit.leaked_blocks, kind="other_output")
    return _with_values_of(numbers, notes)


def _with_values_of(review: Review, notes: Notes) -> Review:
    return replace(
        notes.review(),
        loglik=review.loglik,
        exact_loglik=review.exact_loglik,
        dropped=review.dropped,
    )


def _check_status(notes: Notes, request: Request, fit: Fit) -> None:
    check = notes.start(STATUS)
    if fit.status == "unsupported":
        check.skip(fit.message)
    elif fit.status in NO_ANSWER:
        kind: Kind = "false_convergence" if fit.termcode == 1 else "fault"
        wanted, mark = "a finite result or an error", fit.ending or fit.status
        found = objection(STATUS, "status", wanted, fit.in_words(), kind=kind, mark=mark)
        notes.objections.append(
            replace(found, aspect="memory") if SANITIZER in fit.outputs else found
        )
    elif fit.status == "refused" and fit.ifault is None and not fit.calls and _is_owed(request):
        wanted = "a fit, since the starting values have a likelihood"
        check.wrong("refusal", wanted, fit.in_words(), kind="fault", mark="refusal")


def _of_numbers(request: Request, fit: Fit) -> Review:
    from harness.oracle.review import review

    answer = replace(fit, cpu_seconds=0.0, leaked_blocks=None, calls=None)
    key = sha256(ascii((request.model, request.settings, answer)).encode())
    if key not in _REVIEWS:
        if len(_REVIEWS) == _REVIEWS_KEPT:
            _REVIEWS.clear()
        _REVIEWS[key] = review(request, fit)
    return _REVIEWS[key]


def _is_owed(request: Request) -> bool:
    """A program gives no reason for a refusal, so the oracle must know one."""
    from harness.oracle.identification import defects
    from harness.oracle.package.estimation import must_be_fitted

    return must_be_fitted(request.model) and not defects(request.model)
