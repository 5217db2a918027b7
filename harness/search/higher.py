"""Look for a higher maximum than the one that a fit found."""

from harness.check.diff import REAL_GAIN
from harness.oracle.all_checks import ask_oracle
from harness.search.seeds import arma_starts
from harness.subjects.subject import Subject
from harness.values.fit import Fit, Request

_DRAWS = 4


def higher_maximum(subject: Subject, request: Request, fit: Fit) -> Fit | None:
    """The highest end of a search from a few other starts, if it is above the fit."""
    if fit.loglik is None:
        return None
    starts = [Request(model, request.settings) for _, model in arma_starts(request.model, _DRAWS)]
    ends = zip(starts, subject.impatient([fit]).fit(starts), strict=True)
    for start, end in sorted(ends, key=lambda pair: _height(pair[1]), reverse=True):
        if _height(end) > fit.loglik + REAL_GAIN and has_credible_loglik(start, end):
            return end
    return None


def has_credible_loglik(request: Request, fit: Fit) -> bool:
    """The highest of many searches may be one whose logL the engine got wrong."""
    return ask_oracle(request, fit).checks().get("fit.loglik") != "failed"


def _height(fit: Fit) -> float:
    return float("-inf") if fit.loglik is None else fit.loglik
