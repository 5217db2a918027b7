"""The statements of a module, their branches, and what shows that each statement ran.

Statements are compared by their syntax and their nesting. So comments, docstrings and line breaks
are no change, and indentation is one.
"""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
_Node = ast.stmt | ast.ExceptHandler | ast.match_case
_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp
_Choice = ast.BoolOp | ast.IfExp | ast.Lambda | ast.DictComp | _Comprehension
# These run whether or not their body does: an import executes every `def`, for one.
_ShownByBody = ast.FunctionDef | ast.AsyncFunctionDef | ast.ExceptHandler | ast.match_case | ast.For


class Branch(NamedTuple):
    """A condition, or else an expression that its statement need not evaluate."""

    node: ast.expr
    is_condition: bool


class PythonStatement(NamedTuple):
    """A simple statement, or the head of a compound one."""

    node: _Node
    block: Sequence[_Node]  # that it stands in
    nesting: tuple[str, ...]

    @property
    def line(self) -> int:
        return _lines_of([self.node]).start

    def syntax(self) -> str:
        head = [ast.dump(part) if isinstance(part, ast.AST) else part for part in self._head()]
        return repr((self.nesting, type(self.node).__name__, head))

    def witnesses(self) -> range:
        """It ran if one of these lines did, where no two statements share a line."""
        if isinstance(self.node, ast.Global | ast.Nonlocal):  # they compile to no code
            return _lines_of(self.block)
        return _lines_of(self.node.body if isinstance(self.node, _ShownByBody) else [self.node])

    def constants(self) -> set[str]:
        """The names that it sets at module level, without those that Python reads, as `__all__`."""
        if self.nesting or not isinstance(self.node, ast.Assign | ast.AnnAssign):
            return set()
        targets = self.node.targets if isinstance(self.node, ast.Assign) else [self.node.target]
        names = (target.id for target in targets if isinstance(target, ast.Name))
        return {name for name in names if not name.startswith("__")}

    def choices(self) -> Iterator[tuple[str, list[Branch]]]:
        """Each of its outermost expressions that has branches: its syntax, and those."""
        if isinstance(self.node, ast.Assert):  # it is not meant to fail
            return
        test = getattr(self.node, "test", None) or getattr(self.node, "guard", None)
        for part in self._head():
            if not isinstance(part, ast.AST):
                continue
            is_test = part == test
            for choice in [part] if is_test else _outermost_choices(part):
                yield ast.dump(choice), list(_branches(choice, is_test))

    def _head(self) -> Iterator[object]:
        """Its fields, each after its name."""
        for name, value in ast.iter_fields(self.node):
            if name not in _BLOCKS:
                yield name
                yield from value if isinstance(value, list) else [value]


def statements(module: ast.Module) -> list[PythonStatement]:
    return list(_in_block(module.body, ()))


def _in_block(block: Sequence[_Node], nesting: tuple[str, ...]) -> Iterator[PythonStatement]:
    for node in block:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue  # a docstring
        yield PythonStatement(node, block, nesting)
        kind = type(node).__name__
        for name in _BLOCKS:
            inner = getattr(node, name, [])
            # All the `elif`s of a chain stand at one depth, so that a new one moves no other.
            is_elif = (kind, name) == ("If", "orelse") and list(map(type, inner)) == [ast.If]
            step = () if is_elif and nesting[-1:] == ("elif",) else ("elif",)
            yield from _in_block(inner, nesting + (step if is_elif else (f"{kind}.{name}",)))


def _lines_of(nodes: Sequence[_Node]) -> range:
    """A `case` has no position of its own."""
    first, last = nodes[0], nodes[-1]
    start = first.pattern if isinstance(first, ast.match_case) else first
    end = last.body[-1] if isinstance(last, ast.match_case) else last
    return range(start.lineno, (end.end_lineno or end.lineno) + 1)


def _outermost_choices(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, _Choice):
        yield node
        return
    for child in ast.iter_child_nodes(node):
        yield from _outermost_choices(child)


def _branches(node: ast.AST, is_tested: bool) -> Iterator[Branch]:
    """`is_tested` says that the truth of the whole expression is asked for."""
    operands = _operands(node, is_tested)
    if not operands:
        operands = [(child, False) for child in ast.iter_child_nodes(node)]
        if is_tested and isinstance(node, ast.expr) and not isinstance(node, ast.Constant):
            yield Branch(node, is_condition=True)
    if isinstance(node, ast.Lambda):
        yield Branch(node.body, is_condition=False)
    elif isinstance(node, ast.DictComp):
        yield Branch(node.value, is_condition=False)
    elif isinstance(node, _Comprehension):
        yield Branch(node.elt, is_condition=False)
    for operand, is_operand_tested in operands:
        yield from _branches(operand, is_operand_tested)


def _operands(node: ast.AST, is_tested: bool) -> list[tuple[ast.AST, bool]]:
    """Where the node chooses among its parts: each, and whether its truth is asked for."""
    match node:
        case ast.BoolOp(values=[*earlier, last]):
            # The last may be any value, as in `name or default`.
            is_truth = isinstance(last, ast.Compare) or _is_negation(last)
            return [*((operand, True) for operand in earlier), (last, is_tested or is_truth)]
        case ast.IfExp():
            return [(node.test, True), (node.body, is_tested), (node.orelse, is_tested)]
        case ast.UnaryOp(op=ast.Not(), operand=ast.BoolOp() | ast.IfExp()):
            return [(node.operand, True)]
        case ast.comprehension():
            return [(node.iter, False), *((condition, True) for condition in node.ifs)]
    return []


def _is_negation(node: ast.expr) -> bool:
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
