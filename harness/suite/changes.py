"""What differs from the base, and how much of that no case executed."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from tokenize import TokenError

from msgspec.structs import replace

from harness.errors import EvidenceError
from harness.suite import python_lines
from harness.suite.coverage import measure_coverage
from harness.suite.suite import Suite
from harness.toolchain.ctext import code_lines, statement_around
from harness.toolchain.source import CORE, Source, is_build_script, is_module
from harness.values.build import Build
from harness.values.outcome import Gap
from harness.values.run import Place, Run, spans


def with_changes(suite: Suite, run: Run) -> Run:
    """The run with its changed files, those that nothing ran, and the lines never reached."""
    session = suite.session
    if not any(made.engine_sha256 for made in run.builds) or session.source.wheel:
        return run
    try:
        before = session.base
        files = changed_files(before, session.source)
        run = replace(run, base=before.label, changed=tuple(files))
        run = replace(run, unreached=tuple(_unreached(suite, before, files)))
    except EvidenceError as error:
        gap = Gap("Changed lines were not traced", error.cause, weight="stated")
        return replace(run, gaps=(*run.gaps, gap))
    return replace(run, gaps=(*run.gaps, *_not_run(suite, before, files)))


def _not_run(suite: Suite, before: Source, files: Sequence[str]) -> Iterator[Gap]:
    """The changed files that no subject runs, and the changed Python that none executes."""
    old, new = before.tree(), suite.session.source.tree()
    present = [file for file in files if file in new]
    # A build script is a module too, but answers no call of a user's.
    modules = [file for file in present if is_module(file) and not is_build_script(file)]
    unseen = {
        (module, number)
        for module in modules
        for number in _changed_python(old.get(module, b""), new[module])
    }
    # Importing the package runs its __init__.
    idle = {file for file in modules if "__init__" not in file}
    idle |= {f for f in present if not any(s.is_made_from(f) for s in suite.subjects)}
    for subject in suite.subjects:
        requests = [c.request() for c in suite.cases if c.model and suite.applies(subject, c)]
        for some in (requests[:2], requests[2:]):  # most lines run for any case
            if watched := idle.intersection(modules) | {module for module, _ in unseen}:
                unseen -= (executed := subject.executed_lines(watched, some))
                idle -= {module for module, _ in executed}
    if idle:
        what = "No selected build runs these changed files"
        yield Gap(what, ", ".join(sorted(idle)), weight="stated")
    if lines := [Place(*place) for place in sorted(unseen) if place[0] not in idle]:
        yield Gap("No case executed these changed lines of Python", spans(lines), weight="stated")


def changed_files(before: Source, source: Source) -> list[str]:
    """By their paths in the repository. A core alone is compared with a core alone."""
    old, new = before.shipped(), source.shipped()
    whole = before.has_package and source.has_package
    names = (name for name in sorted(old | new) if whole or name.startswith(CORE))
    return [name for name in names if old.get(name) != new.get(name)]


def _unreached(suite: Suite, before: Source, files: Sequence[str]) -> Iterator[Place]:
    source = suite.session.source
    names = (file.removeprefix(CORE) for file in files if file.startswith(CORE))
    edits = {
        name: changed
        for name in names
        if (changed := _changed_c(before.files.get(name, b""), source.files.get(name, b"")))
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


def _changed_c(old: bytes, new: bytes) -> list[int]:
    before, after = ([line.replace(" ", "") for line in code_lines(text)] for text in (old, new))
    numbers = _differing(before, after)
    return [n for n in numbers if after[n - 1].strip("{}") and not after[n - 1].startswith("#")]


def _changed_python(old: bytes, new: bytes) -> set[int]:
    try:
        inside = python_lines.function_lines(new)
        return inside.keys() & _differing(*map(python_lines.code_lines, (old, new)))
    except (SyntaxError, ValueError, TokenError):  # the package's probe objects to that
        return set()


def _differing(before: Sequence[str], after: Sequence[str]) -> list[int]:
    blocks = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return [n + 1 for tag, _, _, start, end in blocks if tag != "equal" for n in range(start, end)]
