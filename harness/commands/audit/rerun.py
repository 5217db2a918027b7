"""Derive a bundle's numbers again. Nothing that the bundle holds is executed."""

from harness import storage
from harness.bank.cases import Bank
from harness.check.change import USUAL_ROUNDING, differences
from harness.commands.audit.verify import Verification
from harness.errors import EvidenceError
from harness.suite.session import Session
from harness.values.finding import Case


def rerun(session: Session, verified: Verification) -> Verification:
    """The builds and inputs come from here, and must be the ones that it names."""
    assert verified.summary
    summary, lab = verified.summary, session.lab
    builds = session.workspace.builds([made.build for made in summary.builds])
    if tuple(builds) != summary.definitions:
        raise EvidenceError("this workspace's builds are not the ones that were audited")
    cases = _audited_cases(Bank(session.workspace), verified)
    problems, compared, identical = [], 0, 0
    for build, made in zip(builds, summary.builds, strict=True):
        binary = lab.compilation(session.source, build).fresh(lab.jobs)
        engine = lab.install(binary, session.source, build)
        identical += storage.sha256(binary) == made.binary_sha256
        same_platform = engine.provenance.platform() == made.platform()
        for case, fit in zip(cases, lab.fit(engine, [c.request() for c in cases]), strict=True):
            place, result = (
                f"{case.name} on {build.name}",
                verified.cases[case.name].results.get(build.name),
            )
            if not (result and result.fit):
                problems.append(f"{place}: the bundle has no result")
                continue
            band = None if same_platform else result.band or USUAL_ROUNDING
            found = differences(case.request().model, result.fit, fit, band)
            problems += [f"{place}: {difference.described('bundle')}" for difference in found[:1]]
            compared += 1
    told = (
        f"{compared} results were derived again, and {len(problems)} differ; "
        f"{identical} of {len(builds)} binaries are identical to the audited ones."
    )
    if any(len(record.results) > len(builds) for record in verified.cases.values()):
        told += " The ready-made program was not run again."
    return verified._replace(problems=problems, rerun=told)


def with_audited_engine(session: Session, verified: Verification) -> Session:
    assert verified.summary
    label, digest = verified.summary.builds[0].engine, verified.summary.builds[0].engine_sha256
    if not session.engine_choice and label in session.workspace.releases().releases:
        session = session.with_engine(label)
    if session.source.digest() != digest:
        raise EvidenceError(
            f"engine {session.source.label} is not the audited source ({label}, sha256 {digest})",
            "Name that source with --engine.",
        )
    return session


def _audited_cases(bank: Bank, verified: Verification) -> list[Case]:
    cases = [bank.load(name) for name in verified.cases]
    for case in cases:
        record = verified.cases[case.name]
        here = (case.model and case.model.digest(), case.settings)
        if here != (record.model_sha256, record.settings):
            state = case.absence or "not the audited input"
            raise EvidenceError(
                f"{case.name} cannot be fitted again: here it is {state}",
                "Use the audited workspace, and a copy of the archive.",
            )
    return cases
