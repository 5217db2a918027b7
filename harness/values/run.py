"""All that a run found, from which every report is drawn."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from harness.values.build import Provenance
from harness.values.finding import Finding
from harness.values.outcome import Gap, Outcome
from harness.values.text import command

WHOLE_FILE = 0

_VERDICT_WORDS = {"known": "known (expected failures)"}


class Rerun(Struct, frozen=True):
    """The options with which another command tests the same thing."""

    options: tuple[str, ...] = ()
    subjects: dict[str, tuple[str, ...]] = {}  # those that choose each build or program
    accepted_by_default: tuple[str, ...] = ()  # the builds that `accept` takes unless told
    has_workspace: bool = True

    def option(self, name: str) -> tuple[str, ...]:
        """An option with its value, or nothing."""
        pairs = zip(self.options[::2], self.options[1::2], strict=False)
        return next((pair for pair in pairs if pair[0] == name), ())

    def command(self, verb: str, case: str | None, build: str, *more: str) -> str:
        chosen = self.subjects.get(build, ("--build", build))
        return command(verb, case, *chosen, *self.options, *more)

    def command_on(self, verb: str, builds: Iterable[str], *more: str) -> str:
        chosen = (self.subjects.get(build, ("--build", build)) for build in dict.fromkeys(builds))
        choices = (word for words in chosen for word in words)
        return command(verb, None, *choices, *self.options, *more)


class Place(Struct, frozen=True, omit_defaults=True):
    """A line, by its file's path in the engine's repository."""

    file: str
    line: int  # or WHOLE_FILE
    deleted: bool = False  # then it is a line or a file of the base
    branch: str = ""  # in words, the one that was never taken; otherwise the line never ran


def spans(lines: Sequence[Place], most: int = 8) -> str:
    """As `file:3-5, 9`, with neighbours joined, and each branch in brackets after its line."""
    found = []
    for (file, deleted), own in groupby(lines, lambda place: (place.file, place.deleted)):
        places = list(own)
        if any(place.line == WHOLE_FILE for place in places):
            found.append(f"{file} was removed" if deleted else f"the whole of {file}")
            continue
        prefix = f"lines deleted from {file}:" if deleted else f"{file}:"
        runs = groupby(enumerate(places), lambda at: (at[1].line - at[0], at[1].branch))
        for (_, branch), neighbours in runs:
            first, *rest = (place.line for _, place in neighbours)
            span = f"{prefix}{first}-{rest[-1]}" if rest else f"{prefix}{first}"
            found.append(f"{span} ({branch})" if branch else span)
            prefix = ""
    more = f" and {len(found) - most} more" if len(found) > most else ""
    return ", ".join(found[:most]) + more


class Run(Struct, frozen=True, kw_only=True):
    """Findings, with what they were found on."""

    findings: tuple[Finding, ...]
    builds: tuple[Provenance, ...] = ()
    gaps: tuple[Gap, ...] = ()  # those of no single finding
    irreproducible: tuple[str, ...] = ()  # the builds whose two clean compiles differ
    faulty_wheels: tuple[str, ...] = ()  # how each differs from the sdist, in words
    slowdowns: tuple[str, ...] = ()  # where the engine is far slower than the base, in words
    base: str = ""
    changed: tuple[str, ...] = ()  # the files that differ from those of the base
    unreached: tuple[Place, ...] = ()  # the changes that no case ran
    untested_because: str = ""  # why an audit allows those
    strict: bool = False
    tested: str = ""
    rerun: Rerun = Rerun()
    filed: tuple[str, ...] = ()  # what filing did, in words
    recognised: tuple[str, ...] = ()  # the known faults among its failures, in words

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.failed]

    @property
    def outcome(self) -> Outcome:
        absent: dict[Gap, set[str]] = defaultdict(set)
        for finding in self.findings:
            if finding.gap:
                absent[finding.gap].add(finding.case.name)
        gaps = (replace(gap, what=f"{len(cases)} {gap.what}") for gap, cases in absent.items())
        return Outcome(
            compared=sum(finding.verdict != "unavailable" for finding in self.findings),
            failures=sum(
                map(len, (self.failures, self.irreproducible, self.faulty_wheels, self.slowdowns))
            ),
            gaps=(*self.gaps, *gaps),
            strict=self.strict,
            summary=self._summary(),
            tested=self.tested,
        )

    def on(self, build: str) -> "Run":
        return replace(self, findings=tuple(f for f in self.findings if f.build == build))

    def _summary(self) -> str:
        cases = len({finding.case.name for finding in self.findings})
        builds = ", ".join(dict.fromkeys(finding.build for finding in self.findings))
        counts = Counter(finding.verdict for finding in self.findings).most_common()
        tally = [f"{count} {_VERDICT_WORDS.get(verdict, verdict)}" for verdict, count in counts]
        tally += [f"two compiles of {build} differ" for build in self.irreproducible]
        if self.faulty_wheels:
            tally.append(f"{len(self.faulty_wheels)} fault(s) in the sdist or the wheels")
        if self.slowdowns:
            tally.append(f"far slower than {self.base}")
        return f"{cases} case(s) on {builds}: {', '.join(tally)}"
