"""Judge a bundle's engine again. The bundle supplies claims, and nothing that decides them."""

from collections.abc import Iterator, Sequence

from harness.bank.workspace import USUAL_BUILDS
from harness.check.diff import USUAL_ROUNDING, diff
from harness.commands.audit import release
from harness.commands.audit.distribution import wheel_faults
from harness.commands.audit.sdist import build_sdist
from harness.commands.audit.statements import CASE
from harness.commands.audit.verify import Verification
from harness.commands.audit.waivers import Waiver, with_all_tested
from harness.errors import EvidenceError
from harness.format1.results import completed_claim
from harness.subjects.program import Program
from harness.suite.session import Recipe, Session, held_to
from harness.suite.stored import baseline_hashes
from harness.values.finding import PASSING, Finding
from harness.values.outcome import Gap


def rerun(session: Session, verified: Verification, programs: Sequence[Program]) -> Verification:
    """The builds, inputs, baselines and records come from this workspace."""
    assert verified.summary
    summary, workspace = verified.summary, session.workspace
    claimed = {made.build: made for made in summary.builds}
    if tuple(workspace.builds(list(claimed))) != summary.definitions:
        raise EvidenceError("this workspace's builds are not the ones that were audited")
    suite = release.audit_suite(session, programs, [*USUAL_BUILDS, *claimed])
    here = {case.name: (case.model and case.model.digest(), case.settings) for case in suite.cases}
    scripts = {case.name: case.sha256 for case in suite.cases if case.script}
    for name, record in verified.cases.items():
        other_script = scripts.get(name) not in (None, verified.hashes[CASE + name])
        if other_script or here.get(name) != (record.model_sha256, record.settings):
            raise EvidenceError(
                f"{name} cannot be fitted again: the audited input is not here",
                "Use the audited workspace, and a copy of the archive.",
            )
    run = suite.run(strict=True, thorough=True, fresh=True)
    if summary.status == "PASSED":  # otherwise the bundle claims nothing of the changes
        waiver = Waiver(summary.untested_because, summary.untested_files)
        run, _ = with_all_tested(suite, run, waiver)
    sdist = build_sdist(session)
    faults = (*sdist.faults, *wheel_faults(session.source))
    problems = [fault for fault in faults if fault not in summary.faulty_wheels]
    gaps = [gap for gap in (*run.outcome.gaps, *sdist.gaps) if gap.weight != "stated"]
    for made in run.builds:
        theirs = claimed.get(made.build)
        tight = not theirs or theirs.platform() == made.platform()
        findings = run.on(made.build).findings
        problems += [line for f in findings for line in _other_numbers(verified, f, tight)]
        passes = list(_false_passes(verified, findings))
        if passes and _other_baselines(session, verified, suite.recipes[made.build]):
            what = f"{len(passes)} verdict(s) on {made.build} could not be reproduced"
            gaps.append(Gap(what, "the baselines here are not the audited ones", "Use those."))
        else:
            problems += passes
    names = {name for record in verified.cases.values() for name in record.results}
    others = [made.build for made in summary.other_wheels]
    if others:
        gaps.append(Gap("These wheels were not judged again", ", ".join(others), weight="stated"))
    for name in sorted(names - {made.build for made in run.builds} - set(others)):
        gaps.append(Gap(f"{name} was not run again", "it is not here", "Name it with --binary."))
    same = [
        b
        for b in run.builds
        if b.build in claimed and b.binary_sha256 == claimed[b.build].binary_sha256
    ]
    told = (
        f"{run.outcome.compared} results were computed again, and {len(problems)} differ; "
        f"{len(same)} of {len(claimed)} binaries are identical to the audited ones."
    )
    return verified._replace(problems=problems, rerun=told, gaps=tuple(gaps))


def _other_numbers(verified: Verification, finding: Finding, tight: bool) -> Iterator[str]:
    record = verified.cases.get(finding.case.name)
    claim = record and record.results.get(finding.build)
    if not (claim and claim.fit and finding.fit and verified.summary):
        return
    claimed = claim.fit
    band = (finding.baseline and finding.baseline.band) or USUAL_ROUNDING
    if verified.summary.format == 1:
        claimed, band = completed_claim(claimed, band, finding.fit)
    for found in diff(claimed, finding.fit, "tight" if tight else band)[:1]:
        yield f"{finding.case.name} on {finding.build}: {found}, from the bundle to now"


def _false_passes(verified: Verification, findings: Sequence[Finding]) -> Iterator[str]:
    """A result that a passing bundle leaves out counts as claimed to pass."""
    assert verified.summary
    for finding in findings:
        record = verified.cases.get(finding.case.name)
        claim = record and record.results.get(finding.build)
        verdict = claim.verdict if claim else verified.summary.status
        passed = verdict in (*PASSING, "PASSED")
        if (passed and finding.failed) or (verdict, finding.verdict) == ("agrees", "known"):
            yield f"{finding.case.name} on {finding.build}: {finding.verdict}, bundle {verdict}"


def _other_baselines(session: Session, verified: Verification, recipe: Recipe) -> bool:
    here = baseline_hashes(session.workspace, held_to(recipe) or recipe.name)
    return not here or any(verified.hashes.get(name) != digest for name, digest in here.items())


def with_audited_engine(session: Session, verified: Verification) -> Session:
    assert verified.summary
    label, digest = verified.summary.builds[0].engine, verified.summary.builds[0].engine_sha256
    session.against = session.against or verified.summary.against
    if not session.engine_choice and label in session.workspace.releases().releases:
        session = session.with_release(label)
    elif not session.engine_choice and session.checkout and session.checkout.commit(label):
        session = session.with_engine(label)
    here = {session.source.digest(), session.source.package_digest()}
    if any(made.engine_sha256 not in here for made in verified.summary.builds):
        raise EvidenceError(
            f"engine {session.source.label} is not the audited source ({label}, sha256 {digest})",
            "Name that source with --engine.",
        )
    return session
