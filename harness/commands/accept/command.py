"""Make today's results the baselines: all of them with their records, or nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from harness.accepting.baselines import (
    NewBaselines,
    is_stored_anew,
    new_baselines,
    renewed_reviews,
    require_every_build,
)
from harness.accepting.records import Settlement, settle
from harness.commands.accept.preview import show_preview
from harness.errors import RefusedError, UsageError
from harness.report.console import paragraph
from harness.report.documents import run_document
from harness.report.reply import Document, Reply
from harness.suite.stored import builds_with_baselines, files_to_store
from harness.suite.suite import Suite
from harness.values.finding import Finding, similar_bugs
from harness.values.outcome import Outcome
from harness.values.run import Run
from harness.values.text import visible

_OBSTACLES_SHOWN = 10


class Accepted(NamedTuple):
    """What was stored, or with an error, what would have been."""

    run: Run
    stored: Sequence[Finding]
    settled: Sequence[Settlement]
    error: RefusedError | UsageError | None = None

    def outcome(self) -> Outcome:
        """What is left to judge is whether every case could be had."""
        run = self.run
        absent = replace(run, findings=tuple(f for f in run.findings if f.case.gap))
        builds = ", ".join(made.build for made in run.builds)
        return replace(
            absent.outcome,
            compared=len(run.findings) - len(absent.findings),
            summary=f"{len(self.stored)} baseline(s) changed on {builds}",
        )

    def document(self) -> Document:
        accepted = replace(self.run, findings=() if self.error else tuple(self.stored))
        records = [{"id": record.id, "action": action} for record, action in self.settled]
        return {"accepted": run_document(accepted)["results"], "records": records}


def accept(suite: Suite, reason: str | None, strict: bool) -> Reply:
    suite.session.workspace.require_writable()
    run = run_to_accept(suite, strict)
    reviewed = sum(map(len, renewed_reviews(suite, run.findings).values()))
    accepted = accept_run(suite, run, reason)

    def show() -> None:
        if reviewed:
            paragraph(f"The oracle has other checks of {reviewed} result(s) that did not change.")
        show_preview(accepted.stored, accepted.settled, done=not accepted.error)

    return Reply(accepted.document, show, accepted.outcome(), accepted.error)


def run_to_accept(suite: Suite, strict: bool) -> Run:
    run = suite.run(strict=strict)
    require_every_build(run)
    return _with_shared_baselines_first(run)


def accept_run(suite: Suite, run: Run, reason: str | None) -> Accepted:
    stored = list(filter(is_stored_anew, run.findings))
    refusal = _refusal(run)
    if refusal:
        return Accepted(run, stored, [], refusal)
    if not (reason and reason.strip()):
        error = UsageError("nothing was accepted: a reason is needed", "Add --reason TEXT.")
        return Accepted(run, stored, settle(suite, run, stored, ""), error)
    return Accepted(run, stored, _store(suite, run, stored, reason))


def _with_shared_baselines_first(run: Run) -> Run:
    """A result that is compared with another build's baseline waits while that one is renewed.

    If that one stands, the difference is the platform's. It needs a record if a run would file it.
    """
    renewed = {finding.result for finding in run.findings if is_stored_anew(finding)}
    findings = []
    for finding in run.findings:
        if not finding.shares or finding.result not in renewed:
            findings.append(finding)
        elif (finding.case.name, finding.shares) in renewed and not finding.obstacle:
            continue
        elif finding.obstacle or not finding.to_file:
            findings.append(finding)
        else:
            findings.append(replace(finding, obstacle=f"it differs from {finding.shares}"))
    return replace(run, findings=tuple(findings))


def _store(suite: Suite, run: Run, stored: Sequence[Finding], reason: str) -> list[Settlement]:
    workspace = suite.session.workspace
    baselines = new_baselines(suite, stored, reason)
    for build, renewed in renewed_reviews(suite, run.findings).items():
        baselines.setdefault(build, {}).update(renewed)
    _remove_those_that_shared(suite, baselines)
    with workspace.locked():
        settled = settle(suite, run, stored, reason)
        records = [record for record, _ in settled]
        workspace.write_together(files_to_store(workspace, baselines, records))
    return settled


def _remove_those_that_shared(suite: Suite, baselines: NewBaselines) -> None:
    """A case that is gone also loses its own baseline on a build that shares the others."""
    session = suite.session
    for build in builds_with_baselines(session.workspace):
        if build not in session.workspace.build_names() and not session.is_single_wheel(build):
            continue
        shared = baselines.get(session.build(build).baselines, {})
        for case in suite.session.baselines(build):
            if case in shared and shared[case] is None:
                baselines.setdefault(build, {})[case] = None


def _refusal(run: Run) -> RefusedError | None:
    refused = [finding for finding in run.findings if finding.obstacle]
    if not refused:
        return None
    refused.sort(key=lambda finding: not finding.fit)  # a hang, before the cases that it kept back
    lines = [f"nothing was accepted, because of {len(refused)} result(s):"]
    for finding in refused[:_OBSTACLES_SHOWN]:
        lines.append(f"  {visible(finding.case.name)} on {finding.build}: {finding.obstacle}")
    similar = similar_bugs(refused)
    if similar:
        lines.append(f"On other cases, this check fails because of {' or '.join(similar)}.")
    remedy = ""
    faulty = [finding.build for finding in refused if finding.to_file]
    if faulty:
        rerun = run.rerun.command_on("run", faulty)
        remedy = (
            f"`{rerun}` files the faults. To tolerate them all for now, "
            "add --expect-failures to this command."
        )
    return RefusedError("\n".join(lines), remedy)
