"""The package declares each library that it imports, and an extra that no case tests is listed."""

import ast
import importlib.util
import re
import sys
from collections import defaultdict
from functools import partial
from importlib import metadata
from pathlib import Path

import fue
from _shown import merged, skip

IMPORT = re.compile(r"^\s*(?:import|from) (\w+)", re.MULTILINE)
ASKS_FOR_ONE_EXTRA = re.compile(r'^# dependencies = \["fue\[([\w.-]+)\]"\]$', re.MULTILINE)
FOR_DEVELOPERS = "dev"


def checks():
    extras = libraries_by_extra()
    plain = extras.pop("")
    found = []
    for extra in sorted(extras.keys() - extras_with_a_script()):
        if extras[extra] - plain:
            found.append(
                (f"extra {extra}", partial(skip, f"no script asks for fue[{extra}] alone"))
            )
    extras.pop(FOR_DEVELOPERS, None)
    offered = set().union(*extras.values())
    folder = Path(fue.__file__).parent
    # One check for each module, so that it still runs, and passes, once an import is gone.
    for path in sorted(folder.rglob("*.py")):
        is_private = path.name.startswith("_")
        module = "the private modules" if is_private else path.relative_to(folder).as_posix()
        found.append((f"imports of {module}", partial(require_declared, path, offered)))
    return merged(found)


def require_declared(path, offered):
    undeclared = [entry for entry in missing_imports(path) if entry[0].lower() not in offered]
    for library, is_optional in undeclared:
        assert is_optional, f"it needs {library}, which no extra for users brings"
    if undeclared:
        skip(f"it uses {undeclared[0][0]} where that is installed, and no case has it")


def libraries_by_extra():
    """Those of a plain install stand under the empty name."""
    libraries = defaultdict(set)
    for requirement in metadata.requires("fue"):
        extra = re.search(r"""extra *== *['"](.*?)['"]""", requirement)
        libraries[extra[1] if extra else ""].add(re.match(r"[\w.-]+", requirement)[0].lower())
    return libraries


def extras_with_a_script():
    scripts = [path.read_text(encoding="utf-8") for path in Path(__file__).parent.glob("*.py")]
    return set(ASKS_FOR_ONE_EXTRA.findall("\n".join(scripts)))


def is_missing(library):
    return library not in sys.stdlib_module_names and not importlib.util.find_spec(library)


def missing_imports(path):
    """Each library that a plain install lacks, and whether the module can do without it."""
    source = path.read_text(encoding="utf-8")
    if any(map(is_missing, set(IMPORT.findall(source)))):  # parsing every module would be slow
        yield from missing_under(ast.parse(source), "", is_optional=False)


def missing_under(node, function, is_optional):
    if isinstance(node, ast.FunctionDef):
        function = node.name
    for library in libraries_of(node):
        # Whoever calls `from_pandas` has pandas.
        if is_missing(library) and library not in function.split("_"):
            yield library, is_optional
    for child in ast.iter_child_nodes(node):
        is_tried = isinstance(node, ast.Try) and bool(node.handlers) and child in node.body
        yield from missing_under(child, function, is_optional or is_tried)


def libraries_of(node):
    if isinstance(node, ast.Import):
        return [alias.name.partition(".")[0] for alias in node.names]
    if isinstance(node, ast.ImportFrom) and not node.level:
        return [node.module.partition(".")[0]]
    return []
