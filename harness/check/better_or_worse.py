"""What the oracle can say of one result that changed: better, worse, or neither."""

from collections.abc import Mapping, Sequence

from harness.check.change import SAME_OPTIMUM
from harness.check.evidence import Evidence
from harness.values.checks import EXACT, STATUS, CheckStatus
from harness.values.fault import Difference
from harness.values.finding import Baseline, Finding, Review
from harness.values.fit import FITTED, NO_ANSWER, Fit

GAP_THAT_MATTERS = 1e-3  # between the engine's logL and the exact one
# The check that confirms a quantity, by its name or else by its aspect.
_CONFIRMED_BY = {
    "status": "fit.loglik",
    "loglik": "fit.loglik",
    "placeholder_loglik": EXACT,
    "sigma2": "fit.sigma2",
    "aic": "fit.criteria",
    "bic": "fit.criteria",
    "residuals": "fit.residuals",
    "estimates": "fit.maximum",
    "std_errors": "fit.std_errors",
    "leaked_blocks": "memory.leak",
    "read": "read.model",
    "forecast": "forecast.values",
    "forecast.fuf_distance": "forecast.fuf",
    "forecast.keeps_fit": "forecast.keeps_fit",
    "rewrite": "rewrite.file",
    "rewrite.loglik": "rewrite.refit",
    "report": "report.figures",
}


def is_confirmed(finding: Finding, moved: Difference) -> bool:
    """Whether the oracle found the new value right. Some, such as iterations, it cannot check."""
    check = _CONFIRMED_BY.get(moved.name) or _CONFIRMED_BY.get(moved.aspect, "")
    if check == "fit.maximum" and not (finding.fit and finding.fit.converged):
        return False
    return finding.checks.get(check) == "passed"


def is_exact(fit: Fit, review: Review) -> bool | None:
    """Whether the engine's shortcuts leave logL alone. None where that is not known."""
    if fit.returned_loglik is None or review.exact_loglik is None:
        return None
    return abs(fit.returned_loglik - review.exact_loglik) <= GAP_THAT_MATTERS


def improvement(evidence: Evidence, checks: Mapping[str, CheckStatus]) -> str:
    """How a result is better than its baseline, if it is."""
    fit, review, baseline = evidence.fit, evidence.review, evidence.baseline
    if not (baseline and evidence.change.differences):
        return ""
    before = baseline.fit
    if checks.get("fit.loglik") == "passed" and before.status not in FITTED:
        return "it is now fitted, and the oracle confirms the fit"
    if checks.get(STATUS) == "passed" and before.status in NO_ANSWER:
        return "it now ends in an error, and no longer in a crash or a hang"
    if any(checks.get(found.check) == "passed" for found in baseline.review.objections):
        return "a known fault has gone"
    if set(review.dropped) > set(baseline.review.dropped):
        return "an approximation was removed"
    if is_exact(fit, review) and is_exact(before, baseline.review) is False:
        return "logL is now exact"
    at_maximum = fit.converged and checks.get("fit.maximum") == "passed"
    if at_maximum and _gain(evidence, baseline) > SAME_OPTIMUM:
        return "the oracle confirms a higher maximum"
    return "it leaks less" if _more_leaked(fit, before) < 0 else ""


def obstacle(evidence: Evidence, unexcused: Sequence[Difference]) -> str:
    """Why a result may not become the baseline. No improvement makes up for this."""
    fit, baseline = evidence.fit, evidence.baseline
    for found in unexcused:
        if found.against in ("oracle", "exact"):
            return f"an independent check fails ({found})"
    if fit.status == "unsupported" and not baseline:
        return f"{fit.message}, so there is no fit to accept: remove the case"
    if not (baseline and any(found.against == "baseline" for found in unexcused)):
        # A change may leave a past run on purpose, but no change explains this.
        return f"it differs from its reference ({unexcused[0]})" if unexcused else ""
    before = baseline.fit
    lost_fit = before.status in FITTED and fit.status not in FITTED
    if lost_fit or fit.status == "unsupported" != before.status:
        return f"it is no longer fitted: {fit.in_words()}"
    if _gain(evidence, baseline) < -SAME_OPTIMUM:
        return f"a lower optimum: {fit.in_words()}, baseline {before.loglik:.10f}"
    if _more_leaked(fit, before) > 0:
        return f"it leaks {fit.leaked_blocks} blocks, baseline {before.leaked_blocks}"
    return ""


def _gain(evidence: Evidence, baseline: Baseline) -> float:
    """The rise in logL. Engines with different formulas are compared by the exact likelihood."""
    now, before = evidence.fit.loglik, baseline.fit.loglik
    if now is None or before is None:
        return 0.0
    review, earlier = evidence.review, baseline.review
    was_wrong = any(found.name == "loglik" for found in earlier.objections)
    other_formula = was_wrong or review.dropped != earlier.dropped
    if other_formula and review.exact_loglik is not None and earlier.exact_loglik is not None:
        return review.exact_loglik - earlier.exact_loglik
    return now - before


def _more_leaked(fit: Fit, before: Fit) -> int:
    if fit.leaked_blocks is None or before.leaked_blocks is None:
        return 0
    return fit.leaked_blocks - before.leaked_blocks
