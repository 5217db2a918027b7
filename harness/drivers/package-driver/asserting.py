"""Keep the values that a failed assert compared, so that another wrong value is a change."""

import ast
from types import CodeType
from typing import Any

KEEPER = "__compared__"  # the name under which a script's code finds its `Compared`


class Compared:
    """The operands of each assert, from the last time that it ran."""

    def __init__(self) -> None:
        self.by_line: dict[int, dict[int, Any]] = {}

    def start(self, line: int) -> bool:
        self.by_line[line] = {}
        return True

    def keep(self, line: int, place: int, value: Any) -> Any:
        self.by_line[line][place] = value
        return value


def compiled(source: bytes, path: str) -> CodeType:
    """A script in which each assert hands its operands to the `Compared`, as they are computed."""
    tree = ast.parse(source, path)
    for node in [node for node in ast.walk(tree) if isinstance(node, ast.Assert)]:
        _Operands(node.lineno).keep_those_of(node.test)
        node.test = ast.BoolOp(ast.And(), [_call("start", ast.Constant(node.lineno)), node.test])
    return compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)


class _Operands:
    """Rewrites the test of one assert."""

    def __init__(self, line: int) -> None:
        self.line, self.count = line, 0

    def keep_those_of(self, test: ast.expr) -> None:
        if isinstance(test, ast.BoolOp):
            for part in test.values:
                self.keep_those_of(part)
        elif isinstance(test, ast.UnaryOp):
            self.keep_those_of(test.operand)
        elif isinstance(test, ast.Call):
            test.args = [self.kept(argument) for argument in test.args]
        # What `in` searches is often a whole page, with dates and ids that never repeat.
        elif isinstance(test, ast.Compare) and not isinstance(test.ops[0], ast.In | ast.NotIn):
            test.left = self.kept(test.left)
            test.comparators = [self.kept(operand) for operand in test.comparators]

    def kept(self, operand: ast.expr) -> ast.expr:
        if isinstance(operand, ast.Starred):
            return operand
        self.count += 1
        return _call("keep", ast.Constant(self.line), ast.Constant(self.count), operand)


def _call(method: str, *arguments: ast.expr) -> ast.Call:
    function = ast.Attribute(ast.Name(KEEPER, ast.Load()), method, ast.Load())
    return ast.Call(function, list(arguments), [])
