"""The JSON documents of `run` and `fit`."""

from itertools import zip_longest

from harness.report.findings import digits
from harness.report.reply import Document
from harness.values.finding import Finding, Review
from harness.values.fit import Fit
from harness.values.run import Run

_FIT_KEYS = (
    *("status", "message", "ifault", "termcode", "iterations", "gradient_norm", "loglik"),
    *("sigma2", "se_method", "macheps", "gradtol", "steptol"),
)


def fit_summary(fit: Fit) -> Document:
    return {key: getattr(fit, key) for key in ("status", "termcode", "iterations", "loglik")}


def fit_result(finding: Finding, backend: str) -> Document:
    case, review = finding.case, finding.review or Review()
    figures = {key: getattr(finding.fit, key, None) for key in _FIT_KEYS}
    return {
        "case": case.name,
        "input_sha256": case.sha256,
        "build": finding.build,
        "backend": backend,
        **figures,
        "parameters": _parameters(finding),
        "oracle_loglik": review.loglik,
        "exact_loglik": review.exact_loglik,
        "objections": finding.against("oracle"),
        "oracle_objections": finding.against("oracle"),
        "checks": finding.checks,
        "general_bugs": finding.general_bugs,
        "oracle_unchecked": review.unchecked,
        "notices": case.notices,
    }


def _parameters(finding: Finding) -> list[Document]:
    fit, model = finding.fit, finding.case.model
    if not (fit and model and fit.estimates):
        return []
    rows = zip_longest(model.parameter_names(), fit.estimates, fit.std_errors)
    return [{"name": name, "value": value, "std_error": error} for name, value, error in rows]


def finding_result(finding: Finding, backend: str) -> Document:
    return fit_result(finding, backend) | {
        "verdict": finding.verdict,
        "kind": finding.kind,
        "differences": finding.differences,
        "bug": next(iter(finding.bugs), None),
        "similar_bugs": finding.similar_bugs,
        "unexcused": finding.unexcused,
        "unexplained": finding.to_file,
        "matching_digits": digits(finding),
        "within_band": finding.banded,
        "note": finding.note,
    }


def run_document(run: Run) -> Document:
    backends = {made.build: made.backend for made in run.builds}
    not_compared = {f.case.name for f in run.findings if f.verdict == "unavailable"}
    outcome = run.outcome
    return {
        "status": outcome.status.lower(),
        "gaps": outcome.gaps,
        "base": run.base,
        "changed": run.changed,
        "unreached": run.unreached,
        "not_compared": len(not_compared),
        "options": run.rerun.options,
        "subjects": run.rerun.subjects,
        "builds": run.builds,
        "filed": run.filed,
        "results": [finding_result(finding, backends[finding.build]) for finding in run.findings],
    }
