"""The checks, by their codes. Records and baselines store the codes, so none may be renamed."""

from typing import Literal

CheckStatus = Literal["passed", "failed", "skipped"]

BASELINE = "baseline"  # the result equals the accepted one
REFERENCE = "reference"  # the result matches the figures of a past run
EXACT = "fit.exact"  # the engine's shortcuts do not move logL
AGREEMENT = "agreement"  # a ready-made program and the engine end at one logL

# The oracle's checks. Each code starts with the aspect that it belongs to.
NUMERICAL_CHECKS = (
    *("fit.loglik", "fit.sigma2", "fit.residuals", "fit.criteria"),
    *("fit.maximum", "fit.std_errors", "fit.covariance"),
)
PACKAGE_CHECKS = (
    "read.model",
    *("fit.converged", "fit.restarts", "fit.inversion"),
    *("forecast.values", "forecast.fuf", "forecast.digits", "forecast.keeps_fit"),
    "forecast.range",
    *("rewrite.file", "rewrite.reload", "rewrite.refit"),
    *("report.figures", "report.schwarz"),
)
# The package's statistic is among its `report.figures`. A program's has a code of its own, so that
# the record of the C program's fault can excuse nothing in the package.
JARQUE_BERA = "report.jarque_bera"
PRINTED_CHECKS = ("report.figures", "report.schwarz", JARQUE_BERA)  # of a program's report
SCRIPT = "script.passes"  # a script case has no exception and no failed assert
# A check that a script names has this before its name: in its code, and in the output that holds
# `passed`, `skipped: REASON` or `EXCEPTION: MESSAGE`.
NAMED_CHECK_CODE, NAMED_CHECK = "script.check ", "package.check "
STATUS, STATE, LEAK = "fit.status", "memory.state", "memory.leak"

# What it means that a check has failed.
FAILURE_WORDS = {
    EXACT: "an approximation that changes logL",
    "read.model": "a file that is misread",
    "read.refusal": "a malformed file that is not refused",
    "fit.loglik": "a wrong logL",
    "fit.sigma2": "a wrong sigma2",
    "fit.residuals": "wrong residuals",
    "fit.criteria": "a wrong AIC or BIC",
    "fit.maximum": "a false convergence",
    "fit.std_errors": "wrong standard errors",
    "fit.covariance": "an inconsistent covariance matrix",
    "fit.converged": "a wrong claim about convergence",
    "fit.restarts": "wrong restarts",
    "fit.inversion": "an MA factor that is wrongly inverted",
    "fit.invertible": "an MA factor beyond 1, beside the sigma2 of its inverse",
    "fit.response_lags": "a response of δ(B) that is cut at 40 lags",
    "fit.exact_easter": "an Easter that is dated by the rule of another century",
    "fit.closing_march": "a last March without its half of an Easter",
    "fit.engines": "a Python engine that ends below the C engine",
    "forecast.values": "a wrong forecast",
    "forecast.fuf": "a wrong forecast from forecast_fuf",
    "forecast.digits": "a forecast that is right to three digits only",
    "forecast.range": "a forecast beyond the range of its Box–Cox transform",
    "forecast.keeps_fit": "a forecast that alters the fit",
    "forecast.regressors": "a forecast without the future values of a regressor",
    "forecast.level_units": "a standard error that is not in the units of its level",
    "forecast.percent": "a change that is not in per cent",
    "forecast.first_year": "a change since a date before the first observation",
    "forecast.response_lags": "a forecast with a response of δ(B) that is cut at 40 lags",
    "forecast.exact_easter": "a forecast with the Easter rule of another century",
    "forecast.report": "a wrong figure in the forecast's report",
    "forecast.calibration": "a forecast's report without its table of the calibration",
    "rewrite.file": "a wrong .pre file",
    "rewrite.reload": "a .pre file that does not read back",
    "rewrite.refit": "a .pre file that refits to another optimum",
    "report.figures": "a wrong figure in the report",
    "report.stop": "false words about how the search ended",
    "report.wide_counts": "a count in the histogram that lacks digits",
    "report.schwarz": "a wrong Schwarz criterion",
    JARQUE_BERA: "a wrong Jarque–Bera statistic",
    SCRIPT: "a script case that fails",
    "platforms": "a platform that gives a different answer",
    STATE: "a fit that depends on earlier fits",
    LEAK: "a memory leak",
    "package.engine": "a package that runs or names the wrong engine",
    "package.version": "a package that misstates its version",
    "package.arithmetic": "an import that changes the floating-point state",
    "package.modules": "a module or command that does not load, or is out of place",
}

# A baseline keeps the oracle's review. Raise this number when a check is added or changed, so that
# older reviews are made again.
ORACLE_VERSION = 4
