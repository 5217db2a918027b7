"""Annotations and a job summary, under GitHub Actions."""

import os
import sys
from pathlib import Path

from harness import storage
from harness.bugs.record import markdown
from harness.report import faults, findings
from harness.report.terminal import tolerance_rows
from harness.values.finding import Finding
from harness.values.run import Run
from harness.values.text import visible

MAX_ANNOTATIONS = 10  # GitHub shows no more for a step
MAX_SUMMARY_BYTES = 500_000  # half of what a step may write


def report_to_github(run: Run) -> None:
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return
    # The runner reads both streams, and stdout may be JSON.
    print(*annotations(run), sep="\n", file=sys.stderr)
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if path:
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(summary(run))


def annotations(run: Run) -> list[str]:
    # Those with a file come first, since only they can be shown in place.
    failures = sorted(run.failures, key=lambda finding: finding.case.path is None)
    lines = [_annotation(run, finding) for finding in failures[: MAX_ANNOTATIONS - 1]]
    outcome = run.outcome
    if outcome.status != "PASSED":
        level = "error" if outcome.exit_code else "warning"
        lines.append(f"::{level} title=fue-harness::{_data(outcome.conclusion()[-1])}")
    return lines


def _annotation(run: Run, finding: Finding) -> str:
    properties = {"title": visible(f"{finding.verdict}: {finding.case.name} on {finding.build}")}
    path = finding.case.path
    if path:
        root = os.environ.get("GITHUB_WORKSPACE", ".")
        properties = {"file": visible(storage.relative_path(path, root)), "line": "1"} | properties
    listed = ",".join(
        f"{key}={_data(value).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    message = "\n".join([findings.headline(finding), *findings.details(run, finding, 3)])
    return f"::error {listed}::{_data(message)}"


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def summary(run: Run) -> str:
    def row(*cells: str) -> str:
        return "| " + " | ".join(map(markdown, cells)) + " |"

    notes = [*reversed(run.outcome.conclusion()), *findings.caveats(run), *run.filed]
    lines = [
        f"## fue-harness: {run.outcome.status}",
        "",
        *(f"{markdown(note)}\n" for note in notes),
    ]
    lines += [row("", *(build.build for build in run.builds)), "|---" * (len(run.builds) + 1) + "|"]
    lines += [*(row(*cells) for cells in tolerance_rows(run.builds)), ""]
    groups = faults.groups(run)[::-1]
    lines += [*(f"- {markdown(group.title)}" for group in groups), ""]
    shown = [finding for group in groups for finding in group.findings]
    if shown:
        lines += [row("Verdict", "Build", "Case", "What", "Details"), "|---" * 5 + "|"]
    size = 0
    for count, finding in enumerate(shown):
        if size > MAX_SUMMARY_BYTES:
            lines += ["", f"{len(shown) - count} more are in the log."]
            break
        about = (findings.headline(finding), "; ".join(findings.details(run, finding, 2)))
        lines.append(row(finding.verdict, finding.build, finding.case.name, *about))
        size += len(lines[-1].encode())
    return "\n".join([*lines, "", ""])
