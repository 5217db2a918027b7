"""The changes to the package's modules and data files, with the lines that would test each."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from harness.subjects.measured import Spot
from harness.suite.coverage import Coverage
from harness.suite.python_changes import Branch, PythonStatement, statements
from harness.suite.python_layout import Outcomes, laid_out
from harness.suite.untested_statements import Chosen, Goal, both_outcomes, differing, missed, quoted
from harness.toolchain.source import Source, is_module
from harness.values.run import WHOLE_FILE, Place


class _Change(NamedTuple):
    number: int  # among the statements of its module
    line: int
    constants: set[str]
    branches: list[tuple[Branch, str]]  # each with its code


class _Module(NamedTuple):
    tree: ast.Module
    changes: Sequence[_Change] = ()


class PythonLayout(NamedTuple):
    """Some modules and data files, with what must be seen in them."""

    texts: dict[str, bytes]
    goals: list[Goal]

    def untested(self, coverage: Coverage) -> list[Place]:
        return missed(self.goals, coverage)


def python_layouts(
    before: Source, source: Source, files: Iterable[str]
) -> tuple[PythonLayout, PythonLayout]:
    """What was deleted from the base, and what the source added or altered."""
    old_modules, new_modules, whole = {}, {}, PythonLayout({}, [])
    for file in files:
        if not is_module(file):
            whole.texts[file] = source.package[file]
            whole.goals.append(Goal(Place(file, WHOLE_FILE), frozenset({(file, WHOLE_FILE)})))
            continue
        old_tree, new_tree = _parsed(before.package.get(file, b"")), _parsed(source.package[file])
        if not (old_tree and new_tree):  # nothing can show that it ran
            whole.goals.append(Goal(Place(file, WHOLE_FILE), frozenset()))
            continue
        old, new = statements(old_tree), statements(new_tree)
        deleted, added = differing([s.syntax() for s in old], [s.syntax() for s in new])
        if deleted:
            old_modules[file] = _Module(old_tree, list(_changes(old, deleted, new)))
        if added:
            new_modules[file] = _Module(new_tree, list(_changes(new, added, old)))
    texts, goals = _layout(source, new_modules)
    return _layout(before, old_modules), PythonLayout(texts | whole.texts, goals + whole.goals)


def _parsed(text: bytes) -> ast.Module | None:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError):
        return None


def _changes(
    own: Sequence[PythonStatement], chosen: Chosen, others: Sequence[PythonStatement]
) -> Iterator[_Change]:
    """An expression that the other text has in the same place brings no new branch."""
    known: dict[range, set[str]] = {}
    for place in set(chosen.values()):
        known[place] = {syntax for index in place for syntax, _ in others[index].choices()}
    for index, place in chosen.items():
        statement, branches = own[index], []
        for syntax, found in statement.choices():
            if syntax not in known[place]:
                branches += [(branch, ast.unparse(branch.node)) for branch in found]
        yield _Change(index, statement.line, statement.constants(), branches)


def _layout(source: Source, changed: Mapping[str, _Module]) -> PythonLayout:
    constants: set[str] = set()
    for module in changed.values():
        constants.update(*(change.constants for change in module.changes))
    modules = _modules_naming(source, constants) | dict(changed)
    layout = PythonLayout({}, [])
    readers: dict[str, set[Spot]] = defaultdict(set)
    written = {}
    for file, module in modules.items():
        reads = dict(_reads(module.tree, constants)) if constants else {}
        marks = dict.fromkeys(reads, False)
        for change in module.changes:
            marks |= {branch.node: branch.is_condition for branch, _ in change.branches}
        text, outcomes = laid_out(module.tree, marks)
        layout.texts[file] = text.encode()
        written[file] = statements(ast.parse(text))
        for node, name in reads.items():
            readers[name].update((file, line) for line in outcomes[node])
        for change in module.changes:
            for branch, code in change.branches:
                layout.goals.extend(_goals(file, branch, code, outcomes[branch.node]))
    for file, module in changed.items():
        for change in module.changes:
            witnesses = {(file, line) for line in written[file][change.number].witnesses()}
            if change.constants:  # any import sets one, so it counts as run only where it is read
                witnesses = set().union(*(readers[name] for name in change.constants))
            layout.goals.append(Goal(Place(file, change.line), frozenset(witnesses)))
    return layout


def _goals(file: str, branch: Branch, code: str, outcomes: Outcomes) -> list[Goal]:
    if branch.is_condition:
        return both_outcomes(file, branch.node.lineno, code, *outcomes)
    place = Place(file, branch.node.lineno, branch=f"{quoted(code)} was never evaluated")
    return [Goal(place, frozenset({(file, outcomes.true)}))]


def _modules_naming(source: Source, names: Collection[str]) -> dict[str, _Module]:
    found = {}
    for file, text in source.package.items():
        if is_module(file) and any(name.encode() in text for name in names):
            tree = _parsed(text)
            if tree:
                found[file] = _Module(tree)
    return found


def _reads(node: ast.AST, names: Collection[str]) -> Iterator[tuple[ast.expr, str]]:
    """The expressions that read one of these names. A pattern cannot be laid out."""
    if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
        name = node.id if isinstance(node, ast.Name) else node.attr
        if name in names:
            yield node, name
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.pattern):
            yield from _reads(child, names)
