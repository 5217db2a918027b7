"""The changes to the core that no case ran."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from msgspec.structs import replace

from harness.errors import CompileError
from harness.suite.coverage import measure_coverage
from harness.suite.python_changes import differing
from harness.suite.suite import Suite
from harness.suite.untested_python import never_executed
from harness.toolchain.c_probes import with_probes
from harness.toolchain.ctext import code_lines, function_at, statement_around, statements
from harness.toolchain.source import CORE, Source
from harness.values.build import Build
from harness.values.run import Place

_Edits = Mapping[str, Sequence[int]]  # line numbers, by the file's path below csrc/
_CONDITIONAL = re.compile(r"# ?(if|ifdef|ifndef|elif|else|endif)\b")


def untested_c(suite: Suite, before: Source, files: Iterable[str]) -> list[Place]:
    """A line that was deleted was tested if the cases run it in the base."""
    source, deleted, added = suite.session.source, {}, {}
    for name in (file.removeprefix(CORE) for file in files):
        deleted[name], added[name] = _changed(before.files.get(name, b""), source.files[name])
    gone = [replace(place, deleted=True) for place in _never_run(suite, before, deleted)]
    return [*_never_run(suite, source, added), *gone]


def _changed(old: bytes, new: bytes) -> tuple[list[int], list[int]]:
    """The lines that were deleted, and those that were added or altered. Layout is no change."""
    before, after = _lines_with_code(old), _lines_with_code(new)
    deleted, added = differing([*before.values()], [*after.values()])
    old_statements, new_statements = statements(old), statements(new)
    matcher = SequenceMatcher(
        None, [s.code for s in old_statements], [s.code for s in new_statements], autojunk=False
    )
    replaced: set[int] = set()
    written: set[int] = set()
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag == "equal":
            continue
        written.update(n for s in new_statements[new_start:new_end] for n in s.lines)
        if old_end - old_start > new_end - new_start:  # otherwise they count as altered
            replaced.update(n for s in old_statements[old_start:old_end] for n in s.lines)
    old_numbers, new_numbers = list(before), list(after)
    deleted_lines = {old_numbers[place] for place in deleted}
    added_lines = {new_numbers[place] for place in added}
    return sorted(deleted_lines & replaced), sorted(added_lines & written)


def _lines_with_code(text: bytes) -> dict[int, str]:
    lines = {number: line.replace(" ", "") for number, line in enumerate(code_lines(text), 1)}
    return {n: line for n, line in lines.items() if line.strip("{}") and not line.startswith("#")}


def _never_run(suite: Suite, source: Source, edits: _Edits) -> list[Place]:
    if not (edits := {name: numbers for name, numbers in edits.items() if numbers}):
        return []
    left = list(_unreached_in_core(suite, source, edits))
    return _unreached_in_package(suite, source, left) if left else []


def _unreached_in_core(suite: Suite, source: Source, edits: _Edits) -> Iterator[Place]:
    units = [name for name in source.units() if name in edits]
    if any(not name.endswith(".c") for name in edits):
        units = source.units()  # a header may hold code of its own
    if not units:
        return
    builds = [r for r in suite.recipes.values() if isinstance(r, Build) and r.subject == "core"]
    plain = (b for b in builds if b.compiler.startswith("gcc") and not (b.sanitize or b.edits))
    build = next(plain, None) or suite.session.workspace.build("sse2")
    counted = measure_coverage(suite, build, units, source)
    called = {line.function for line in counted if line.reached}
    for name, numbers in edits.items():
        own = [line for line in counted if line.file == name]
        executable, reached = {line.number for line in own}, {n.number for n in own if n.reached}
        lines = code_lines(source.files[name])
        for number in numbers:
            # gcov lists only some lines of a long statement.
            span = {number} if number in executable else {*statement_around(lines, number)}
            if span & executable:
                ran = bool(span & reached)
            elif function := function_at(source.files[name], number):
                # A declaration, or code that the preprocessor left out.
                is_prototype = not any(line.function == function for line in own)
                block = _conditional_block(lines, number)
                ran = (is_prototype or function in called) and _is_compiled(block, executable)
            else:
                ran = True  # outside any function there is nothing to execute
            if not ran:
                yield Place(CORE + name, number)


def _conditional_block(lines: Sequence[str], number: int) -> range | None:
    """The lines between the nearest #if, #else and #endif, if they enclose this one."""
    marks = {n: found[1] for n, line in enumerate(lines, 1) if (found := _CONDITIONAL.match(line))}
    first = max((n for n in marks if n < number), default=None)
    if first is None or marks[first] == "endif":
        return None
    return range(first, min((n for n in marks if n > number), default=len(lines)))


def _is_compiled(block: range | None, executable: set[int]) -> bool:
    """A file with no executable line is a header, and its block is only its include guard."""
    return block is None or not executable or not executable.isdisjoint(block)


def _unreached_in_package(suite: Suite, source: Source, places: Sequence[Place]) -> list[Place]:
    """Some C runs only for the package, as for a script case. gcov cannot see into that."""
    recipes = (suite.recipes[subject.name] for subject in suite.subjects)
    builds = (r for r in recipes if isinstance(r, Build) and r.subject == "package" and r.extension)
    if not (source.has_package and (build := next(builds, None))):
        return list(places)
    # Where a probe breaks the compile, nothing shows that those lines ran.
    with contextlib.suppress(CompileError):
        probed = with_probes(source, places)
        subject = suite.session.factory.make(probed, suite.session.settled(build), transient=True)
        try:
            return never_executed(suite, [subject], {p: {(p.file, p.line)} for p in places})
        finally:
            subject.remove()
    return list(places)
