"""Make today's fits the baselines, unless that would bless a fault."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from harness import storage
from harness.bank.baselines import storable, update_baselines
from harness.check.bands import disturbed, measure_band
from harness.check.verdict import same_input
from harness.errors import RefusedError, UsageError
from harness.subjects.lab import Engine
from harness.suite.suite import Suite
from harness.values.finding import KIND_WORDS, Baseline, Finding
from harness.values.run import Run, visible

_CASES_AT_ONCE = 200


class Plan(NamedTuple):
    run: Run
    changes: list[Finding]
    obstacles: list[tuple[Finding, str]]


def plan_acceptance(suite: Suite, strict: bool) -> Plan:
    suite.session.workspace.require_writable()
    run = suite.run(strict=strict)
    changes = [finding for finding in run.findings if _changes_baseline(finding)]
    obstacles = [(finding, why) for finding in changes if (why := _obstacle(finding))]
    return Plan(run, changes, obstacles)


def carry_out(suite: Suite, plan: Plan, reason: str | None) -> None:
    """All or nothing: half of a broken engine must not become the baseline."""
    if plan.obstacles:
        lines = [f"  {visible(f.case.name)} on {f.build}: {why}" for f, why in plan.obstacles[:20]]
        raise RefusedError(
            "\n".join(
                [f"nothing was accepted, because of {len(plan.obstacles)} result(s):", *lines]
            ),
            "If that is intended, `fue-harness run` files a record and `bugs accept` accepts it.",
        )
    if not (reason and reason.strip()):
        raise UsageError("nothing was accepted: a reason is needed", "Add --reason TEXT.")
    changes: dict[str, dict[str, Baseline | None]] = {}
    for engine in suite.engines:
        findings = [f for f in plan.changes if f.build == engine.provenance.build]
        if findings:
            rows = changes[engine.provenance.build] = {f.case.name: None for f in findings}
            fitted = [finding for finding in findings if finding.fit]
            for start in range(0, len(fitted), _CASES_AT_ONCE):
                rows |= _baselines(suite, engine, fitted[start : start + _CASES_AT_ONCE], reason)
    update_baselines(suite.session.workspace, changes)


def _changes_baseline(finding: Finding) -> bool:
    if finding.verdict in ("missing", "new", "input_changed"):
        return True
    return any(difference.against == "baseline" for difference in finding.differences)


def _obstacle(finding: Finding) -> str | None:
    case, baseline, fit = finding.case, finding.baseline, finding.fit
    if case.reference_is_stale:
        return finding.note
    if not fit:
        return None if baseline else "its reference is listed, but its input is gone"
    if baseline and not same_input(case, baseline):
        baseline = None
    for pin in finding.unexplained:
        if pin.against == "oracle":
            objection = next(d for d in finding.differences if d.against == "oracle")
            return f"the oracle objects ({objection})"
        # A difference from history that the baseline already has is not this change's doing.
        if pin.against == "reference" and baseline:
            continue
        worse = pin.kind == "lower_optimum" or (pin.kind == "fault" and fit.status != "ok")
        if pin.kind and worse:
            return f"{KIND_WORDS[pin.kind]} against the {pin.against}: {fit.outcome()}"
    return None


def _baselines(
    suite: Suite, engine: Engine, findings: Sequence[Finding], reason: str
) -> dict[str, Baseline]:
    """Each fit with its measured band."""
    trials = [
        disturbed(f.case.request()) if f.fit and f.fit.status == "ok" else [] for f in findings
    ]
    refits = iter(suite.session.lab.fit(engine, [trial for group in trials for trial in group]))
    rows = {}
    for finding, group in zip(findings, trials, strict=True):
        case, fit = finding.case, finding.fit
        assert case.model and case.sha256 and fit and finding.review
        rows[case.name] = Baseline(
            format=storage.FORMAT,
            case=case.name,
            input_sha256=case.sha256,
            model_sha256=case.model.digest(),
            settings=case.settings,
            engine=engine.provenance.engine,
            engine_sha256=engine.provenance.engine_sha256,
            platform=engine.provenance.platform(),
            accepted=datetime.date.today().isoformat(),
            reason=reason,
            band=measure_band(fit, [next(refits) for _ in group]),
            review=finding.review,
            fit=storable(fit),
        )
    return rows
