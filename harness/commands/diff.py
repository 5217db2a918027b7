"""`diff`: set two engines side by side. It needs no workspace, and stores nothing."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from harness import storage
from harness.bank.cases import Bank
from harness.parallel import in_parallel
from harness.report.comparison import comparison_document, release_notes, terminal_lines
from harness.report.console import outline
from harness.report.reply import Reply
from harness.subjects.program import PROGRAM, Program, find_program
from harness.subjects.subject import Subject
from harness.suite.session import Session
from harness.suite.two_engines import SideBySide, explained, side_by_side
from harness.toolchain.source import Source
from harness.values.build import Build
from harness.values.finding import Case
from harness.values.outcome import Gap, Outcome


def diff_engines(
    session: Session,
    engines: tuple[str, str],
    choices: Sequence[str],
    builds: Sequence[str] | None,
    markdown: Path | None,
    html: Path | None,
) -> Reply:
    cases = session.cases(choices) if choices else _whole_bank(session)
    old, new = (_engine(session, engine) for engine in engines)
    if isinstance(old, Source) and isinstance(new, Source):
        old, new = _made_alike(old, new)
    has_packages = all(given.has_package for given in (old, new) if isinstance(given, Source))
    sides, gaps = [], _absent(cases)
    for build in session.workspace.builds(builds or ["wheel" if has_packages else "sse2"]):
        side, left_out = _on_build(session, old, new, build, cases, is_named=bool(choices))
        sides.append(side)
        gaps += [*side.gaps, *left_out]
    comparison = explained(session, old, new, sides)
    outcome = Outcome(
        compared=comparison.compared,
        failures=len(comparison.changes),
        gaps=tuple(gaps),
        summary=comparison.tally,
        tested=f"{comparison.title} on {', '.join(side.build for side in sides)}",
    )
    files: dict[Path, str] = {}
    notes = list(map(str, gaps))
    if markdown:
        files[markdown] = release_notes(comparison, notes)
    if html:
        from harness.report.pages import comparison_page  # slow to import

        files[html] = comparison_page(comparison, outcome.status, notes)
    storage.write_together(files)
    return Reply(
        lambda: comparison_document(comparison),
        lambda: outline(terminal_lines(comparison)),
        outcome,
    )


def _engine(session: Session, text: str) -> Source | Program:
    if text.startswith(PROGRAM):
        return find_program(text.removeprefix(PROGRAM), option=PROGRAM)
    return session.with_engine(text).source


def _subject(session: Session, given: Source | Program, build: Build) -> Subject:
    if isinstance(given, Program):
        return session.subject(given)
    return session.with_engine(given).subject(build)


def _whole_bank(session: Session) -> list[Case]:
    bank = Bank(session.workspace, announce=session.factory.progress.announce)
    return [bank.load(name) for name in bank.select()]


def _made_alike(old: Source, new: Source) -> tuple[Source, Source]:
    """If one wheel is built here then so is the other, or rounding could part them."""
    if all(source.published or source.wheel for source in (old, new)):
        return old, new
    return replace(old, published={}), replace(new, published={})


def _on_build(
    session: Session,
    old: Source | Program,
    new: Source | Program,
    build: Build,
    cases: Sequence[Case],
    is_named: bool,
) -> tuple[SideBySide, list[Gap]]:
    subjects: list[Subject] = in_parallel(lambda given: _subject(session, given, build), [old, new])
    present = [case for case in cases if case.model]
    taken = [case for case in present if all(s.supports(case.request()) for s in subjects)]
    if not is_named:
        taken = [case for case in taken if build.takes(case.name) or case.script]
    gaps = []
    left = len(present) - len(taken)
    if left:
        what = f"{left} case(s) were not compared"
        names = " or ".join(dict.fromkeys(subject.name for subject in subjects))
        reason = f"{names} does not support them"
        gaps.append(Gap(what, reason, weight="blocking" if is_named else "stated"))
    return side_by_side(subjects[0], subjects[1], taken), gaps


def _absent(cases: Sequence[Case]) -> list[Gap]:
    counts = Counter(case.gap for case in cases if case.gap)
    return [replace(gap, what=f"{count} {gap.what}") for gap, count in counts.items()]
