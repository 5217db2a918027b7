"""The changes to the package's Python and data files that no case ran."""

from collections.abc import Iterable, Mapping, Sequence

from harness.subjects.subject import Subject
from harness.suite import python_changes
from harness.suite.python_changes import PythonStatement
from harness.suite.suite import Suite
from harness.toolchain.source import Source, is_module
from harness.values.run import WHOLE_FILE, Place

# For each change, the places of which one must be executed.
Witnesses = Mapping[Place, set[tuple[str, int]]]
_FIRST_CASES = 2  # most lines run for any case


def witnesses_of(
    before: Source, source: Source, files: Iterable[str]
) -> tuple[Witnesses, Witnesses]:
    """The lines that would show each change to be tested: for deletions, and for the rest."""
    deleted: dict[Place, set[tuple[str, int]]] = {}
    added: dict[Place, set[tuple[str, int]]] = {}
    for file in files:
        if not is_module(file):
            added[Place(file, WHOLE_FILE)] = {(file, WHOLE_FILE)}
            continue
        try:
            old, new = python_changes.changed(before.package.get(file, b""), source.package[file])
            deleted |= {Place(file, s.line, True): _witnesses(before, file, s) for s in old}
            added |= {Place(file, s.line): _witnesses(source, file, s) for s in new}
        except (SyntaxError, ValueError):  # nothing can show that it ran
            added[Place(file, WHOLE_FILE)] = set()
    return deleted, added


def _witnesses(source: Source, file: str, statement: PythonStatement) -> set[tuple[str, int]]:
    """Any import sets a constant, so it counts as run only where it is read."""
    if not statement.constants:
        return {(file, line) for line in statement.witnesses}
    return {
        (module, line)
        for module, text in source.package.items()
        if is_module(module) and any(name.encode() in text for name in statement.constants)
        for line in python_changes.lines_using(text, statement.constants)
    }


def never_executed(suite: Suite, subjects: Sequence[Subject], changes: Witnesses) -> list[Place]:
    """Cases are traced in stages, and only as long as some change has not been seen to run."""
    left = dict(changes)
    for subject in subjects:
        requests = [c.request() for c in suite.cases if c.model and suite.applies(subject, c)]
        models = [request for request in requests if not request.script]
        scripts = [request for request in requests if request.script]
        for stage in (models[:_FIRST_CASES], scripts, models[_FIRST_CASES:]):
            if stage and (files := {file for places in left.values() for file, _ in places}):
                executed = set().union(*subject.executed_lines(files, stage))
                left = {change: places for change, places in left.items() if not places & executed}
    return list(left)
