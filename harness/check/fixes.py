"""Tell a change that mends a known fault from a new fault."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from harness.values.fault import Difference
from harness.values.finding import Finding, Known
from harness.values.fit import SHORTFALL

_WHOLE_ANSWER = {"read", "fit", "memory"}  # with a fault in these, no other aspect could be right


def bugs_of(entries: Iterable[Known]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(entry.bug for entry in entries if entry.bug))


def new_objections(finding: Finding) -> list[Difference]:
    """The oracle's, without those that a record knows with other values."""
    known = {(entry.pin.aspect, entry.pin.kind, entry.pin.mark) for entry in finding.moved}
    return [d for d in finding.unexcused if d.against == "oracle" and d.fault not in known]


def is_lower(finding: Finding) -> bool:
    """Whether the estimates are worse than the baseline's, by the likelihood that is exact."""
    baseline, review = finding.baseline, finding.review
    if not any(d.kind == "lower_optimum" and d.against == "baseline" for d in finding.unexcused):
        return False
    if not (baseline and review) or set(review.dropped) <= set(baseline.review.dropped):
        return True
    if review.exact_loglik is None or baseline.review.exact_loglik is None:
        return True
    slack = max(SHORTFALL, baseline.band.widths.get("loglik", 0) if baseline.band else 0)
    return review.exact_loglik < baseline.review.exact_loglik - slack


def follows_from_a_fix(finding: Finding) -> bool:
    """Whether all that changed lies where a known fault has gone."""
    fit, baseline = finding.fit, finding.baseline
    if not (fit and baseline) or new_objections(finding) or is_lower(finding):
        return False
    # An exact value that was missed is not mended by giving none.
    sources = ("oracle", "exact") if fit.status == baseline.fit.status else ("oracle",)
    aspects = {entry.pin.aspect for entry in finding.gone if entry.pin.against in sources}
    changed = {d.aspect for d in finding.unexcused if d.against == "baseline"}
    return bool(changed) and (bool(aspects & _WHOLE_ANSWER) or changed <= aspects)


def as_fixed(
    finding: Finding, bugs: Sequence[str], note: str = "a known fault has gone"
) -> Finding:
    return replace(finding, verdict="fixed", bugs=tuple(bugs), note=note)


def with_dropped_shortcuts(findings: Sequence[Finding]) -> list[Finding]:
    """One case shows that a shortcut was dropped; each sound change that it explains is fixed."""
    dropped = {
        name
        for f in findings
        if f.review and f.baseline and f.failed
        for name in set(f.review.dropped) - set(f.baseline.review.dropped)
    }
    if not dropped:
        return list(findings)
    bugs = bugs_of(entry for f in findings for entry in f.gone if entry.pin.against == "exact")

    def is_explained(f: Finding) -> bool:
        if not (f.verdict == "regression" and f.case.model and f.fit and f.baseline):
            return False
        sound = f.fit.status == f.baseline.fit.status and not new_objections(f)
        return sound and bool(dropped & f.case.model.shortcuts()) and not is_lower(f)

    note = "a shortcut has gone"
    return [as_fixed(f, bugs, note) if is_explained(f) else f for f in findings]
