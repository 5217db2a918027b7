"""Write a module so that some of its expressions have lines of their own.

coverage.py's branches are jumps from line to line, so it sees none within `a if b else c` or
`a and b`. Here each marked expression passes through a lambda that returns it, on a new line.
"""

import ast
import re
from collections.abc import Mapping
from typing import NamedTuple

_PLACEHOLDER = re.compile(r"\bharness_mark_(\d+)\b")
_FOR_CONDITION = "(lambda value: (\nvalue\n) if value else (\nvalue\n))"
_FOR_VALUE = "(lambda value: (\nvalue\n))"


class Outcomes(NamedTuple):
    """The lines that an expression executes. Only for a condition do they differ."""

    true: int
    false: int


def laid_out(
    module: ast.Module, marks: Mapping[ast.expr, bool]
) -> tuple[str, dict[ast.expr, Outcomes]]:
    """`marks` says of each expression whether it is a condition. This alters the module's tree."""
    nodes = list(marks)
    marked = _Marker({node: number for number, node in enumerate(nodes)}).visit(module)
    text, *rest = _PLACEHOLDER.split(ast.unparse(marked))
    outcomes = {}
    for number, following in zip(rest[::2], rest[1::2], strict=True):
        node, line = nodes[int(number)], text.count("\n") + 1
        outcomes[node] = Outcomes(line + 1, line + 3 if marks[node] else line + 1)
        text += _FOR_CONDITION if marks[node] else _FOR_VALUE
        text += following
    return text + "\n", outcomes


class _Marker(ast.NodeTransformer):
    """Puts each marked expression in a call of its placeholder."""

    def __init__(self, numbers: Mapping[ast.expr, int]) -> None:
        self._numbers = numbers

    def visit(self, node: ast.AST) -> ast.AST:
        written = node
        if isinstance(node, ast.JoinedStr) and any(n in self._numbers for n in ast.walk(node)):
            written = _as_call_of_format(node)  # an f-string cannot hold a line break
        written = self.generic_visit(written)
        if node not in self._numbers:
            return written
        assert isinstance(node, ast.expr) and isinstance(written, ast.expr)
        return ast.Call(ast.Name(f"harness_mark_{self._numbers[node]}"), [written], [])


def _as_call_of_format(text: ast.JoinedStr) -> ast.Call:
    template, arguments = "", []
    for part in text.values:
        if isinstance(part, ast.FormattedValue):
            conversion = f"!{chr(part.conversion)}" if part.conversion > 0 else ""
            template += "{" + conversion + ":{}}"
            arguments += [part.value, part.format_spec or ast.Constant("")]
        else:
            template += "{}"
            arguments.append(part)
    return ast.Call(ast.Attribute(ast.Constant(template), "format"), arguments, [])
