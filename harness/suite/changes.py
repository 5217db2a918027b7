"""What differs from the baselines' own engine, and how much of that no case executed."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from msgspec.structs import replace

from harness.errors import EvidenceError
from harness.suite.coverage import measure_coverage
from harness.suite.lineage import is_own, own_source
from harness.suite.suite import Suite
from harness.toolchain.ctext import code_lines, statement_around
from harness.toolchain.source import CORE, TEXTS, Source
from harness.values.build import Build
from harness.values.outcome import Gap
from harness.values.run import Place, Run


def with_changes(suite: Suite, run: Run) -> Run:
    """The run with its changed files, those that nothing ran, and the lines never reached."""
    session = suite.session
    if (
        not any(made.engine_sha256 for made in run.builds)
        or session.source.wheel
        or is_own(session)
    ):
        return run
    try:
        before = own_source(session, suite.recipes)
        files = changed_files(before, session.source)
        run = replace(run, changed=tuple(files))
        run = replace(run, unreached=tuple(_unreached(suite, before, files)))
    except EvidenceError as error:
        gap = Gap("Changed lines were not traced", error.cause, weight="stated")
        return replace(run, gaps=(*run.gaps, gap))
    idle = {file for file in files if file in session.source.tree()}
    for subject in suite.subjects:
        requests = [c.request() for c in suite.cases if c.model and suite.applies(subject, c)]
        idle -= subject.runs(idle, requests)
    gap = Gap(
        "No selected build runs these changed files", ", ".join(sorted(idle)), weight="stated"
    )
    return replace(run, gaps=(*run.gaps, gap)) if idle else run


def changed_files(before: Source, source: Source) -> list[str]:
    """By their paths in the repository. A core alone is compared with a core alone."""
    old, new = before.tree(), source.tree()
    whole = before.has_package and source.has_package
    names = (
        name
        for name in sorted(old | new)
        if name.startswith(CORE) or (whole and not name.startswith(TEXTS))
    )
    return [name for name in names if old.get(name) != new.get(name)]


def _unreached(suite: Suite, before: Source, files: Sequence[str]) -> Iterator[Place]:
    source = suite.session.source
    names = (file.removeprefix(CORE) for file in files if file.startswith(CORE))
    edits = {
        name: changed
        for name in names
        if (changed := _changed_lines(before.files.get(name, b""), source.files.get(name, b"")))
    }
    builds = [r for r in suite.recipes.values() if isinstance(r, Build) and r.subject == "core"]
    plain = (b for b in builds if b.compiler.startswith("gcc") and not (b.sanitize or b.edits))
    units = [name for name in source.units() if name in edits]
    if any(not name.endswith(".c") for name in edits):
        units = source.units()  # a header may hold code of its own
    if not units:
        return
    build = next(plain, None) or suite.session.workspace.build("sse2")
    reached: dict[tuple[str, int], bool] = {}
    for line in measure_coverage(suite, build, units):
        reached[line.file, line.number] = line.reached or reached.get(
            (line.file, line.number), False
        )
    for name, numbers in edits.items():
        lines = code_lines(source.files[name])
        for number in numbers:
            # gcov lists only some lines of a long statement.
            span = [number] if (name, number) in reached else statement_around(lines, number)
            counted = [reached[name, n] for n in span if (name, n) in reached]
            if counted and not any(counted):
                yield Place(CORE + name, number)


def _changed_lines(old: bytes, new: bytes) -> list[int]:
    before, after = ([line.replace(" ", "") for line in code_lines(text)] for text in (old, new))
    blocks = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    numbers = (n for tag, _, _, start, end in blocks if tag != "equal" for n in range(start, end))
    return [n + 1 for n in numbers if after[n].strip("{}") and not after[n].startswith("#")]
