"""Which check of the oracle covers which quantity of a result."""

from msgspec.structs import fields

from harness.values.change import Side
from harness.values.checks import EXACT, NAMED_CHECK, NAMED_CHECK_CODE, CheckStatus
from harness.values.package import Forecast

_FORECASTS = [field.name for field in fields(Forecast)]
# A quantity is listed only if its check covers all of it. So no text is: the oracle reads the
# figures of a report, and neither its words nor its drawings.
_COVERED_BY = {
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
    "memory.leaks": "memory.leak",
    "fit.converged": "fit.converged",
    "read.model": "read.model",
    "forecast.fuf_distance": "forecast.fuf",
    "forecast.keeps_fit": "forecast.keeps_fit",
    "rewrite.model": "rewrite.reload",
    "rewrite.seeds": "rewrite.reload",
    "rewrite.loglik": "rewrite.refit",
    **{f"forecast.{name}": "forecast.values" for name in _FORECASTS},
    **{f"forecast.fuf.{name}": "forecast.fuf" for name in _FORECASTS},
}


def oracle_on(name: str, side: Side) -> CheckStatus:
    """Whether the oracle found this quantity right or wrong, or did not check it."""
    if name.startswith(NAMED_CHECK):
        return side.checks.get(NAMED_CHECK_CODE + name.removeprefix(NAMED_CHECK), "skipped")
    check = _COVERED_BY.get(name, "")
    if check == "fit.maximum" and not side.fit.converged:
        return "skipped"  # the check passes, since the fit claims no maximum
    if name == "status" and side.checks.get("fit.status") == "failed":
        return "failed"
    return side.checks.get(check, "skipped")
