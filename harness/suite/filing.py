"""File what a run found and no record explains. The verdicts stay as they are."""

from collections import defaultdict

from msgspec.structs import replace

from harness import storage
from harness.bank.workspace import INIT_ADVICE
from harness.bugs.filing import Filing, file_regressions
from harness.bugs.run_results import RunResults
from harness.bugs.store import Store
from harness.errors import EvidenceError
from harness.suite.suite import Suite
from harness.values.run import Run


def file_run(suite: Suite, run: Run) -> Run:
    if not any(finding.to_file for finding in run.findings):
        return run
    workspace = suite.session.workspace
    if not workspace.writable:
        return replace(
            run, filed=(f"Nothing was filed: there is no workspace here. {INIT_ADVICE}",)
        )
    try:
        filings = file_findings(suite, run)
    except EvidenceError as error:  # the verdicts matter more than their record
        return replace(run, filed=(f"Nothing was filed: {error.cause}",))
    homes: dict[tuple[str, str], tuple[str, ...]] = defaultdict(tuple)
    for filing in filings:
        for result in filing.results:
            homes[result.case, result.build] += (filing.record.id,)
    findings = (replace(f, bugs=homes.get((f.case.name, f.build), f.bugs)) for f in run.findings)
    return replace(run, findings=tuple(findings), filed=tuple(map(str, filings)))


def file_findings(suite: Suite, run: Run) -> list[Filing]:
    """The commands in a record are spelled for someone in the workspace's folder."""
    session, workspace = suite.session, suite.session.workspace
    recipes = [suite.recipes.get(made.build) or session.build(made.build) for made in run.builds]
    rerun = session.rerun(recipes, lambda path: storage.relative_path(path, workspace.root))
    return file_regressions(Store(workspace), [RunResults.of(replace(run, rerun=rerun))])
