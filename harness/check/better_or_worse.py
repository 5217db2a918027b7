"""What the oracle can say of one result that changed: better, worse, or neither."""

from collections.abc import Mapping, Sequence

from harness.check.diff import SAME_OPTIMUM
from harness.check.evidence import Evidence
from harness.check.measures import leaks_by_statement
from harness.values.checks import STATUS, CheckStatus
from harness.values.fault import Difference
from harness.values.finding import Baseline, Review
from harness.values.fit import FITTED, LEAKS, NO_ANSWER, Fit

GAP_THAT_MATTERS = 1e-3  # between the engine's logL and the exact one


def is_exact(fit: Fit, review: Review) -> bool | None:
    """Whether the engine's shortcuts leave logL alone. None where that is not known."""
    if fit.returned_loglik is None or review.exact_loglik is None:
        return None
    return abs(fit.returned_loglik - review.exact_loglik) <= GAP_THAT_MATTERS


def improvement(evidence: Evidence, checks: Mapping[str, CheckStatus]) -> str:
    """How a result is better than its baseline, if it is."""
    fit, review, baseline = evidence.fit, evidence.review, evidence.baseline
    if not (baseline and evidence.comparison.differences):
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
        if found.is_objection:
            return f"an independent check fails ({found})"
    if fit.status == "unsupported" and not baseline:
        return f"{fit.message}, so there is no fit to accept: remove the case"
    if not (baseline and any(found.against == "baseline" for found in unexcused)):
        # A change may leave a past run on purpose, but no change explains this.
        return f"it differs from its reference ({unexcused[0]})" if unexcused else ""
    if baseline.rival:
        return _loss(evidence, baseline) or _loss(evidence, baseline.rival)
    return _loss(evidence, baseline)


def _loss(evidence: Evidence, baseline: Baseline) -> str:
    fit, before = evidence.fit, baseline.fit
    lost_fit = before.status in FITTED and fit.status not in FITTED
    newly_unsupported = fit.status == "unsupported" and before.status != "unsupported"
    if lost_fit or newly_unsupported:
        return f"it is no longer fitted: {fit.in_words()}"
    if _gain(evidence, baseline) < -SAME_OPTIMUM:
        return f"a lower optimum: {fit.in_words()}, baseline {before.loglik:.10f}"
    if _more_leaked(fit, before) > 0:
        return f"it leaks {fit.leaked_blocks} blocks, baseline {before.leaked_blocks}"
    statement = _new_leak(fit, before)
    if statement:
        return f"it has a new leak: {statement}"
    return ""


def _new_leak(fit: Fit, before: Fit) -> str:
    """An allocation that leaks more than it did, though others may leak less."""
    if before.leaked_blocks is None or (before.leaked_blocks and LEAKS not in before.outputs):
        return ""  # where the baseline leaked is not known
    leaks = str(fit.outputs.get(LEAKS, ""))
    grown = leaks_by_statement(leaks) - leaks_by_statement(before.outputs.get(LEAKS))
    for line in leaks.splitlines():
        if leaks_by_statement(line) & grown:
            return line.partition(": ")[2]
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
