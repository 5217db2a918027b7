"""The oracle's one door. It opens without numpy where there is nothing to compute."""

import threading

from msgspec.structs import replace

from harness.storage import sha256
from harness.values.fault import Aspect, Difference, Kind
from harness.values.finding import Review
from harness.values.fit import SANITIZER, Fit, Request
from harness.values.package import Delivery

NO_ANSWER = ("crash", "timeout", "invalid")
# Threads that take turns at small arrays spend as long on the turns as on the arrays.
_ONE_AT_A_TIME = threading.Lock()
# Builds with one arithmetic often give the same answer, to the last bit.
_REVIEWS: dict[str, Review] = {}
_REVIEWS_KEPT = 2048


def ask_oracle(request: Request, fit: Fit) -> Review:
    """Everything about a fit that needs no baseline."""
    with _ONE_AT_A_TIME:
        return _of_package(request, fit, fit.delivery) if fit.delivery else _of_fit(request, fit)


def _of_package(request: Request, fit: Fit, delivery: Delivery) -> Review:
    from harness.oracle.delivery import as_searched, review_delivery, review_probe

    rest = review_delivery(None if request.malformed else request.model, fit, delivery)
    misread = request.malformed or any(d.aspect == "read" for d in rest.objections)
    core = Review() if misread else _of_fit(request, as_searched(fit, delivery))
    of_itself = review_probe(delivery.proof, delivery.meant_engine) if delivery.proof else ()
    objections = (*of_itself, *core.objections, *rest.objections)
    return replace(core, objections=objections, unchecked=core.unchecked + rest.unchecked)


def _of_fit(request: Request, fit: Fit) -> Review:
    if fit.status in NO_ANSWER:
        kind: Kind = "false_convergence" if fit.termcode == 1 else "fault"
        aspect: Aspect = "memory" if SANITIZER in fit.outputs else "fit"
        wanted, mark = "a finite answer or a refusal", fit.ending or fit.status
        return Review(
            objections=(
                Difference("oracle", kind, "status", wanted, fit.in_words(), 0.0, aspect, mark),
            )
        )
    if fit.status == "refused" and fit.ifault is None and not fit.delivery and _is_owed(request):
        wanted = "a fit, since the seeds have a likelihood"
        return Review(
            objections=(Difference("oracle", "fault", "refusal", wanted, fit.in_words()),)
        )
    if fit.status in ("refused", "unsupported"):
        return Review(unchecked=("everything: there is no fit",))
    from harness.oracle.review import review

    answer = replace(fit, cpu_seconds=0.0, leaked_blocks=None, delivery=None)
    key = sha256(ascii((request.model, request.settings, answer)).encode())
    if key not in _REVIEWS:
        if len(_REVIEWS) == _REVIEWS_KEPT:
            _REVIEWS.clear()
        _REVIEWS[key] = review(request, fit)
    return _REVIEWS[key]


def _is_owed(request: Request) -> bool:
    """A program gives no reason for a refusal, so the oracle must know one."""
    from harness.oracle.delivery.estimation import must_be_fitted
    from harness.oracle.identification import defects

    return must_be_fitted(request.model) and not defects(request.model)
