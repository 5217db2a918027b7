"""Translate the pins of earlier releases, which named a fault by the words of its message."""

import re

from msgspec.structs import replace

from harness.values.checks import BASELINE, EXACT, REFERENCE, STATE, STATUS
from harness.values.finding import EVERY, Pin

_WHOLE = {"baseline": BASELINE, "reference": REFERENCE, "exact": EXACT}
_EXCEPTION = r"(: .*)"
# By aspect: a pattern of the old mark, the check, and the new mark. The first match holds.
_MARKS: dict[str, list[tuple[str, str, str]]] = {
    "fit": [
        ("(loglik|sigma2)", r"fit.\1", ""),
        ("(aic|bic)", "fit.criteria", r"\1"),
        ("number of residuals", "fit.residuals", "count"),
        ("logL at a nearby point", "fit.maximum", "higher_point"),
        ("scaled gradient", "fit.maximum", "gradient"),
        ("std_errors", "fit.std_errors", ""),
        ("std_errors not inverted with their factor", "fit.std_errors", "not_inverted"),
        ("std_errors of no stated method", "fit.std_errors", "unnamed_method"),
        ("std_errors against covariance", "fit.covariance", "diagonal"),
        ("number of (std_errors|covariance)", "fit.covariance", "count"),
        ("covariance", "fit.covariance", ""),
        ("converged", "fit.converged", ""),
        ("warning of a fit that did not converge", "fit.converged", "silent"),
        ("restarts|logL of the best search", "fit.restarts", ""),
        ("estimates after the search", "fit.inversion", "estimates"),
        ("std_errors of an inverted factor", "fit.inversion", "inverted_error"),
        ("std_errors after the search", "fit.inversion", "other_error"),
        ("the C engine's logL", "fit.engines", ""),
        (r"(\w+) on a malformed file", STATUS, r"malformed_\1"),
        (rf"fit with ifault (-?\d+){_EXCEPTION}", STATUS, r"fit[ifault=\1]\2"),
        ("(.*)", STATUS, r"\1"),
    ],
    "memory": [("a fit that follows another in one process", STATE, ""), ("(.*)", STATUS, r"\1")],
    "read": [
        ("a malformed file", "read.refusal", ""),
        (r"(\w+) on a malformed file", "read.refusal", r"malformed_\1"),
        ("(.*)", "read.model", r"\1"),
    ],
    "forecast": [
        ("forecast with an MA factor .*", "forecast.values", "non_invertible_ma"),
        ("values of forecast_fuf", "forecast.fuf", ""),
        (f"(forecast_fuf{_EXCEPTION})", "forecast.fuf", r"\1"),
        ("(?:forecast )?(.*)", "forecast.values", r"\1"),
    ],
    "rewrite": [
        ("written file", "rewrite.file", "unreadable"),
        ("written estimates", "rewrite.file", "unit_root"),
        ("logL of the refit", "rewrite.refit", ""),
        (f"(refit{_EXCEPTION})", "rewrite.refit", r"\1"),
        (f"(?:reloaded |(?=reload{_EXCEPTION}))(.*)", "rewrite.reload", r"\2"),
        ("(?:written )?(.*)", "rewrite.file", r"\1"),
    ],
    "report": [
        ("Schwarz", "report.schwarz", ""),
        ("words for the termcode", "report.figures", "termcode"),
        ("method of the standard errors", "report.figures", "se_method"),
        ("(.*)", "report.figures", r"\1"),
    ],
    "package": [
        ("engine", "package.engine", ""),
        ("engine_backend", "package.engine", "claim"),
        ("warning of the Python engine", "package.engine", "silent"),
        ("__version__", "package.version", ""),
        ("floating-point state", "package.arithmetic", ""),
        ("requirement of (.*)", "package.modules", r"\1"),
        ("(.*)", "package.modules", r"\1"),
    ],
}
# Their marks name a field or a figure, which was words and is now an identifier.
_NAMING_A_FIELD = ("read.model", "rewrite.file", "rewrite.reload", "report.figures")


def with_code(pin: Pin) -> Pin:
    if pin.check:
        return pin
    if pin.against != "oracle":
        return replace(pin, check=_WHOLE[pin.against])
    if not pin.mark:  # the first release's
        numerical = "fit.maximum" if pin.kind == "false_convergence" else "fit.loglik"
        return replace(pin, check=numerical if pin.status == "ok" else STATUS, mark=EVERY)
    check, mark = next(
        (found.expand(check), found.expand(mark))
        for pattern, check, mark in _MARKS[pin.aspect]
        if (found := re.fullmatch(pattern, pin.mark, re.DOTALL))
    )
    if check in _NAMING_A_FIELD and ": " not in mark:
        mark = re.sub(r"\W+", "_", mark.lower())
    return replace(pin, check=check, mark=mark)
