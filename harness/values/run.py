"""The outcome of a run, from which every report is drawn."""

import shlex
from collections import Counter
from typing import Literal

from msgspec import Struct

from harness.errors import FAILED, INCOMPLETE, PASSED
from harness.values.build import Provenance
from harness.values.finding import Finding

RunStatus = Literal["PASSED", "FAILED", "INCOMPLETE"]
PROGRAM_PREFIX = "program:"  # stands for the build, where a ready-made program was run
PROGRAM_COMMAND = "fue-harness audit --binary PROGRAM --out DIR"


class Run(Struct, frozen=True):
    findings: tuple[Finding, ...]
    builds: tuple[Provenance, ...]
    strict: bool = False
    options: tuple[str, ...] = ()  # those that a rerun needs
    filed: tuple[str, ...] = ()  # what filing did, in words

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.failed]

    @property
    def not_compared(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict == "unavailable"]

    @property
    def absent_cases(self) -> dict[str, str]:
        """Why each case that was not compared is absent."""
        return {finding.case.name: finding.note for finding in self.not_compared}

    @property
    def exit_code(self) -> int:
        if self.failures:
            return FAILED
        absent = len(self.not_compared)
        return INCOMPLETE if absent and (self.strict or absent == len(self.findings)) else PASSED

    @property
    def status(self) -> RunStatus:
        return "FAILED" if self.failures else "INCOMPLETE" if self.not_compared else "PASSED"

    def tally(self) -> str:
        counts = Counter(finding.verdict for finding in self.findings)
        return ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())

    def rerun(self, finding: Finding) -> str:
        if finding.build.startswith(PROGRAM_PREFIX):
            return PROGRAM_COMMAND
        return command("run", finding.case.name, "--build", finding.build, *self.options)


def command(verb: str, case: str, *options: str) -> str:
    """A shell command on one line, in which the case's name stays a name."""
    words = [*options, "--", case] if case.startswith("-") else [case, *options]
    return " ".join(["fue-harness", verb, *map(_quoted, words)])


def visible(text: str) -> str:
    """Text on one line, with control characters spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + visible(word.replace("\\", "\\\\").replace("'", "\\'")) + "'"
