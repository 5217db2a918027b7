"""Which functions of the package does a patch change?"""

import ast
from collections.abc import Iterator, Mapping

from harness.toolchain.source import is_build_script, is_module

Function = ast.FunctionDef | ast.AsyncFunctionDef


def changed_functions(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> set[str] | None:
    """As `fue/model.py:Model.fit`. None if anything else changes that a test could depend on."""
    changed = set()
    for file in (file for file in after if after[file] != before[file]):
        if not is_module(file) or is_build_script(file):
            return None
        old, new = ast.parse(before[file]), ast.parse(after[file])
        new.body = [statement for statement in new.body if not _is_an_addition(statement, old)]
        old_bodies, new_bodies = _take_bodies(old), _take_bodies(new)
        if ast.dump(old) != ast.dump(new):
            return None
        for (name, one), (_, other) in zip(old_bodies, new_bodies, strict=True):
            if one != other:
                changed.add(f"{file.removeprefix('src/')}:{name}")
    return changed


def _is_an_addition(statement: ast.stmt, old: ast.Module) -> bool:
    """A function or an import whose names the module never had. Only changed code can use it."""
    if isinstance(statement, Function) and not statement.decorator_list:
        names = {statement.name}
    elif isinstance(statement, ast.Import | ast.ImportFrom):
        names = set(map(_bound_name, statement.names))
    else:
        return False
    return "*" not in names and names.isdisjoint(_names_in(old))


def _names_in(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        if isinstance(node, ast.Name):
            yield node.id
        elif isinstance(node, ast.alias):
            yield _bound_name(node)
        elif isinstance(node, Function | ast.ClassDef):
            yield node.name


def _bound_name(imported: ast.alias) -> str:
    return imported.asname or imported.name.partition(".")[0]


def _take_bodies(scope: ast.Module | ast.ClassDef, prefix: str = "") -> list[tuple[str, str]]:
    """Empty each function and method, and return what each held."""
    bodies = []
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            bodies += _take_bodies(node, f"{prefix}{node.name}.")
        elif isinstance(node, Function):
            bodies.append((prefix + node.name, ast.dump(node)))
            node.body = []
    return bodies
