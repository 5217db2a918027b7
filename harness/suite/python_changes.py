"""Which statements of a module changed, and what shows that each of them ran.

Statements are compared by their syntax and their nesting. So comments, docstrings and line breaks
are no change, and indentation is one.
"""

import ast
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_Node = ast.stmt | ast.ExceptHandler | ast.match_case


class PythonStatement(NamedTuple):
    """A simple statement, or the head of a compound one."""

    syntax: str  # with the blocks that it stands in
    line: int
    witnesses: frozenset[int]  # it ran if one of these lines did
    constants: frozenset[str] = frozenset()  # the names that it sets at module level


def statements(text: bytes) -> list[PythonStatement]:
    return list(_in_block(ast.parse(text).body, ()))


def changed(old: bytes, new: bytes) -> tuple[list[PythonStatement], list[PythonStatement]]:
    """The statements deleted from the old text, and those that the new one added or altered."""
    before, after = statements(old), statements(new)
    deleted, added = differing([s.syntax for s in before], [s.syntax for s in after])
    return [before[place] for place in deleted], [after[place] for place in added]


def differing(before: Sequence[str], after: Sequence[str]) -> tuple[list[int], list[int]]:
    """The indices of deleted and of added items. One that was replaced counts only as added."""
    deleted: list[int] = []
    added: list[int] = []
    for tag, *ends in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        old, new = range(*ends[:2]), range(*ends[2:])
        if tag != "equal":
            added += new
            deleted += old if len(old) > len(new) else ()
    return deleted, added


def lines_using(text: bytes, names: Collection[str]) -> set[int]:
    """The lines that read one of these names."""
    return {
        node.lineno
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)
        if (node.id if isinstance(node, ast.Name) else node.attr) in names
    }


def _in_block(block: Sequence[_Node], nesting: tuple[str, ...]) -> Iterator[PythonStatement]:
    for node in block:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue  # a docstring
        head = [
            ast.dump(part) if isinstance(part, ast.AST) else repr(part)
            for name, value in ast.iter_fields(node)
            if name not in _BLOCKS
            for part in (name, *(value if isinstance(value, list) else [value]))
        ]
        kind, lines = type(node).__name__, _lines_of([node])
        constants = frozenset() if nesting else _constants(node)
        yield PythonStatement(
            repr((nesting, kind, head)), min(lines), _witnesses(node, block), constants
        )
        for name in _BLOCKS:
            inner = getattr(node, name, [])
            # All the `elif`s of a chain stand at one depth, so that a new one moves no other.
            is_elif = (kind, name) == ("If", "orelse") and list(map(type, inner)) == [ast.If]
            step = () if is_elif and nesting[-1:] == ("elif",) else ("elif",)
            yield from _in_block(inner, nesting + (step if is_elif else (f"{kind}.{name}",)))


def _witnesses(node: _Node, block: Sequence[_Node]) -> frozenset[int]:
    if isinstance(node, ast.Global | ast.Nonlocal):  # they compile to no code
        return _lines_of(block)
    # An import executes every `def`, and an exception is tried against every `except`.
    if isinstance(node, (*_FUNCTIONS, ast.ExceptHandler)):
        return _lines_of(node.body)
    return _lines_of([node])


def _lines_of(nodes: Sequence[_Node]) -> frozenset[int]:
    """A `case` has no position of its own."""
    first, last = nodes[0], nodes[-1]
    start = first.pattern if isinstance(first, ast.match_case) else first
    end = last.body[-1] if isinstance(last, ast.match_case) else last
    return frozenset(range(start.lineno, (end.end_lineno or end.lineno) + 1))


def _constants(node: _Node) -> frozenset[str]:
    """The names that a statement sets, without those that Python itself reads, as `__all__`."""
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return frozenset()
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    names = (target.id for target in targets if isinstance(target, ast.Name))
    return frozenset(name for name in names if not name.startswith("__"))
