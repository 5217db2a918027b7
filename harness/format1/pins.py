"""The pins of format 1: expected failures that also held the values of their results."""

import ast
import re
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from harness import storage
from harness.check.evidence import Evidence
from harness.check.known import KnownFaults
from harness.values.checks import BASELINE, EXACT, REFERENCE, SCRIPT, STATE, STATUS
from harness.values.fault import Aspect, Kind
from harness.values.finding import EVERY, ExpectedFailure, Occurrence

ATTACHED = "attached"  # in place of a long list, which lay in a file beside its record
KEYS = {"expected": "pins", "observed": "observed"}  # what a record's lists were called

# A pin of 0.1.0 stood for several checks: an objection for the first, and a change for the later.
_FIRST_CHECKS = ("fit.loglik", "fit.sigma2", "fit.std_errors")
_LATER_CHECKS = ("fit.criteria", "fit.covariance", "fit.residuals")
_WHOLE = {"baseline": BASELINE, "reference": REFERENCE, "program": REFERENCE, "exact": EXACT}
_EXCEPTION = r"(: .*)"
# d28794c named a fault by the words of its message.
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


class Pin(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    """One fault of one result."""

    case: str
    build: str
    against: str
    check: str = ""
    aspect: Aspect = "fit"
    kind: Kind | None = None
    mark: str = ""
    status: str | None = None
    termcode: int | None = None
    loglik: float | None = None
    band: float = 0.0  # how far logL may move
    other_termcodes: tuple[int, ...] = ()
    input: str = ""  # the start of the model's digest
    engine: str = ""  # the start of the source's digest
    changed: dict[str, Any] | None = None  # every value of the result that is not the baseline's
    values: dict[str, tuple[float, float]] = {}  # in its place, 0.1.0 has sums with slacks

    def occurrence(self) -> Occurrence:
        pin = with_code(self)
        return Occurrence(
            case=pin.case,
            build=pin.build,
            check=pin.check,
            aspect=pin.aspect,
            kind=pin.kind or "fault",
            mark=EVERY if pin.values else _todays_mark(pin),
        )


class _Attachment(Struct):
    pins: tuple[Pin, ...]


def attachment(record: Path, key: str) -> Path:
    return record.with_suffix(f".{key}.json")


def attached_pins(text: str, path: Path) -> tuple[Pin, ...]:
    return storage.parse_json(text, _Attachment, path).pins


def script_mark(old: str) -> str:
    """It named the function that raised, or had the statement as it was laid out."""
    kind, _, place = old.partition(" ")
    if not place.startswith("at `"):
        return kind
    try:
        statement = ast.unparse(ast.parse(place.removeprefix("at `").removesuffix("`")))
    except SyntaxError:  # it was cut short
        return EVERY
    return f"{kind} at `{statement.splitlines()[0]}`".replace('"', "'")


def _todays_mark(pin: Pin) -> str:
    if pin.check == SCRIPT:
        return script_mark(pin.mark)
    # `CALL: CLASS (FUNCTION)` has lost its function. A crash keeps its signal there.
    raised = re.fullmatch(r"(\S+: (?!crash |timeout )\w+) \(.*\)", pin.mark)
    return raised[1] if raised and pin.against == "oracle" else pin.mark


def with_todays_checks(known: KnownFaults, evidence: Evidence) -> KnownFaults:
    """The known faults, where each pin of 0.1.0 on this result names the checks that it covers."""
    vague = [e for e in known.on(evidence.case.name, evidence.build) if e.where.mark == EVERY]
    if not vague or evidence.comparison.differences:
        return known
    entries = list(known.entries)
    for entry in vague:
        if entry.where.check in (STATUS, SCRIPT):
            continue
        checks = _LATER_CHECKS if entry.where.check == BASELINE else _FIRST_CHECKS
        failed = [found.fault for found in evidence.review.objections if found.check in checks]
        if failed and entry.where.check != BASELINE:
            entries.remove(entry)
        for fault in failed:
            entries.append(ExpectedFailure(entry.bug, replace(entry.where, **fault._asdict())))
    return KnownFaults(entries)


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
