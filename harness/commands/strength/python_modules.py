"""The package's Python: the modules that are mutated, their lines, and their public names."""

import ast
import re
from collections.abc import Collection, Iterator
from types import CodeType

from harness.toolchain.source import Source, is_build_script, is_module

# The second engine runs only without the extension, and the bug tracker estimates nothing.
_LEFT_OUT = re.compile(r"src/fue/(cast_us|elfvarma|qnewtopt|bugs|bug_cli)\.py")


def all_modules(source: Source) -> list[str]:
    return sorted(name for name in source.package if is_module(name) and not is_build_script(name))


def is_mutated(module: str) -> bool:
    return not _LEFT_OUT.fullmatch(module)


def executable_lines(text: bytes) -> dict[int, str]:
    """Each with the name of the function or class that executes it."""
    return dict(_inside(compile(text, "", "exec")))


def _inside(code: CodeType) -> Iterator[tuple[int, str]]:
    """Inner ones first, so that a comprehension's line goes by the function around it."""
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _inside(inner)
    yield from ((number, code.co_name) for *_, number in code.co_lines() if number)


def uncalled_names(source: Source, executed: Collection[tuple[str, int]]) -> list[str]:
    """The public functions and methods, of any module, in which no line was executed."""
    found = []
    for module in all_modules(source):
        dotted = module.removeprefix("src/").removesuffix(".py").replace("/", ".")
        for name, lines in _functions(ast.parse(source.package[module]), dotted):
            is_public = "._" not in name.replace(".__init__", "")
            if is_public and not any((module, line) in executed for line in lines):
                found.append(name)
    return found


def _functions(parent: ast.Module | ast.ClassDef, name: str) -> Iterator[tuple[str, range]]:
    for node in parent.body:
        if isinstance(node, ast.ClassDef):
            yield from _functions(node, f"{name}.{node.name}")
        elif isinstance(node, ast.FunctionDef):
            yield f"{name}.{node.name}", range(node.body[0].lineno, (node.end_lineno or 0) + 1)
