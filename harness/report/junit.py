"""JUnit XML: one suite for each build."""

import io
from pathlib import Path

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from harness import storage
from harness.errors import INCOMPLETE
from harness.report import findings
from harness.values.finding import Finding
from harness.values.run import Run, visible


def write_junit(run: Run, path: Path) -> None:
    document = JUnitXml("fue-harness")
    for build in run.builds:
        suite = TestSuite(build.build)
        suite.add_property("engine_sha256", build.engine_sha256)
        suite.add_property("platform", visible(build.platform()))
        suite.add_testcases([_test(run, f) for f in run.findings if f.build == build.build])
        document.add_testsuite(suite)
    document.update_statistics()
    content = io.BytesIO()
    document.write(content)
    storage.write_atomically(path, content.getvalue())


def _test(run: Run, finding: Finding) -> TestCase:
    seconds = finding.fit.cpu_seconds if finding.fit else 0.0
    test = TestCase(visible(finding.case.name), f"fue-harness.{finding.build}", seconds)
    if finding.verdict != "agrees":
        incomplete = finding.verdict == "unavailable" and (
            run.strict or run.exit_code == INCOMPLETE
        )
        outcome = Failure if finding.failed else Error if incomplete else Skipped
        result = outcome(
            visible(f"{finding.verdict}: {findings.headline(finding)}"), finding.verdict
        )
        result.text = "\n".join(findings.details(run, finding))
        test.result = [result]
    return test
