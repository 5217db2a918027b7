"""JUnit XML: one suite for each build, and one for those that could not run."""

import io

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from harness.report import findings
from harness.values.finding import Finding
from harness.values.outcome import Gap, Outcome
from harness.values.run import Run
from harness.values.text import visible


def junit_xml(run: Run) -> bytes:
    document, outcome = JUnitXml("fue-harness"), run.outcome
    for build in run.builds:
        suite = TestSuite(build.build)
        suite.add_property("engine_sha256", build.engine_sha256)
        suite.add_property("platform", visible(build.platform()))
        suite.add_testcases([_test(run, outcome, f) for f in run.on(build.build).findings])
        document.add_testsuite(suite)
    blocking = [gap for gap in run.gaps if outcome.blocks(gap)]
    if blocking:
        suite = TestSuite("gaps")
        suite.add_testcases(list(map(_unmade_test, blocking)))
        document.add_testsuite(suite)
    document.update_statistics()
    content = io.BytesIO()
    document.write(content)
    return content.getvalue()


def _unmade_test(gap: Gap) -> TestCase:
    """A build that could not run has no findings, and must not pass for that."""
    test = TestCase(visible(gap.what), "fue-harness.gaps")
    test.result = [Error(visible(str(gap)), "gap")]
    return test


def _test(run: Run, outcome: Outcome, finding: Finding) -> TestCase:
    seconds = finding.fit.cpu_seconds if finding.fit else 0.0
    # Readers split a class name at its last dot.
    class_name = f"fue-harness.{visible(finding.build).replace('.', '_')}"
    test = TestCase(visible(finding.case.name), class_name, seconds)
    if finding.verdict != "agrees":
        incomplete = finding.gap and (outcome.blocks(finding.gap) or not outcome.compared)
        element: type[Failure | Error | Skipped] = Skipped
        if finding.failed:
            element = Failure
        elif incomplete:
            element = Error
        result = element(
            visible(f"{finding.verdict}: {findings.headline(finding)}"), finding.verdict
        )
        result.text = "\n".join(findings.details(run, finding))
        test.result = [result]
    return test
