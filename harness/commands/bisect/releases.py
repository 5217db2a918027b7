"""One case through all the releases."""

from itertools import pairwise

from msgspec import Struct
from packaging.version import Version

from harness.check.moves import Move, move_between
from harness.parallel import in_parallel
from harness.report.console import say, table
from harness.report.documents import fit_summary
from harness.report.reply import Document
from harness.suite.changes import changed_files
from harness.suite.session import Session
from harness.toolchain.source import CORE, Source
from harness.values.build import Build
from harness.values.fault import KIND_WORDS
from harness.values.finding import Case
from harness.values.fit import Fit


class ReleaseChange(Struct, frozen=True):
    """A release that changed a result."""

    last_same: str
    first_changed: str
    move: Move
    files: tuple[str, ...]  # of the source, that differ there


class SameSource(Struct, frozen=True):
    """Consecutive releases with one source."""

    versions: list[str]
    fit: Fit


class Bisection(Struct, frozen=True):
    """One case through all the releases."""

    case: str
    build: str
    generations: list[SameSource]
    steps: list[ReleaseChange]


def bisect(session: Session, case: Case, build_name: str) -> Bisection:
    """Every distinct source is tried, since a result may change more than once."""
    build = session.workspace.build(build_name)
    versions = sorted(session.workspace.releases().releases, key=Version)
    sources = in_parallel(lambda version: session.with_release(version).source, versions, 4)
    if session.engine_choice and session.source in sources:
        del sources[sources.index(session.source) + 1 :]
    elif not session.tests_pinned_by_default:
        sources.append(session.source)
    groups: list[list[Source]] = []
    for source in sources:
        if not groups or _changed_files(groups[-1][0], source, build):
            groups.append([])
        groups[-1].append(source)

    generations: list[SameSource] = []
    for group in reversed(groups):  # the newest sets the time limit, since older ones may hang
        subject = session.with_engine(group[0]).subject(build)
        (fit,) = subject.impatient([g.fit for g in generations[-1:]]).fit([case.request()])
        generations.insert(0, SameSource([source.label for source in group], fit))
    steps = [
        ReleaseChange(
            before.versions[-1],
            after.versions[0],
            move,
            _changed_files(old[-1], new[0], build),
        )
        for (old, before), (new, after) in pairwise(zip(groups, generations, strict=True))
        if (move := move_between(case.name, build.name, before.fit, after.fit))
    ]
    return Bisection(case.name, build.name, generations, steps)


def _changed_files(old: Source, new: Source, build: Build) -> tuple[str, ...]:
    names = changed_files(old, new)
    return tuple(
        n.removeprefix(CORE) for n in names if build.subject == "package" or n.startswith(CORE)
    )


def bisection_document(result: Bisection) -> Document:
    change: Document = {
        "last_same": result.generations[-1].versions[-1],
        "first_changed": None,
        "files": (),
    }
    if result.steps:
        change = {key: getattr(result.steps[0], key) for key in change}
    engines = [{"versions": g.versions} | fit_summary(g.fit) for g in result.generations]
    return {
        "case": result.case,
        "build": result.build,
        **change,
        "changes": result.steps,
        "engines": engines,
    }


def show_bisection(result: Bisection) -> None:
    say(f"{result.case} on {result.build}", "bold")
    spans = (
        [" to ".join(dict.fromkeys((g.versions[0], g.versions[-1]))), g.fit.in_words()]
        for g in result.generations
    )
    table(["engine", "result"], spans)
    say()
    for number, step in enumerate(result.steps):
        when = "It changed again" if number else "It first changed"
        kind = KIND_WORDS[step.move.kind]
        say(f"{when} in {step.first_changed}, after {step.last_same}: {kind}", "bold")
        for difference in step.move.differences[:3]:
            say(f"  {difference}")
        say(f"  source files that differ: {', '.join(step.files)}")
    if not result.steps:
        say("The result is the same with all of these engines.", "bold")
