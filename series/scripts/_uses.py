"""Read what a package takes from fue, and look that up in the installed engine.

The package's code never runs, so it needs none of its own dependencies.
"""

import ast
import importlib
import inspect
import re
import warnings
import zipfile
from contextlib import contextmanager
from typing import NamedTuple

IMPORTS_FUE = re.compile(rb"\bfrom\s+fue\b|\bimport\s[\w\s.,\\]*?\bfue\b")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
GUARDS = {"ModuleNotFoundError", "ImportError", "AttributeError", "TypeError"}
# Kept in place of what the engine lacks, so that each later use is not a fault of its own.
ABSENT = object()


class Uses(NamedTuple):
    package: str
    found: set  # each name, and each call with the parameters that its arguments reach
    faults: set


class Name(NamedTuple):
    """Something of fue's, and the dotted path by which the package reaches it."""

    path: str
    value: object
    is_optional: bool = False  # the package can do without it


def uses_in(wheel):
    project, version = wheel.name.split("-")[:2]
    uses = Uses(f"{project.replace('_', '-')} {version}", set(), set())
    with zipfile.ZipFile(wheel) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # each version of Python has its own about old syntax
        sources = {name: archive.read(name) for name in archive.namelist() if name.endswith(".py")}
        trees = [ast.parse(code, name) for name, code in sources.items() if mentions_fue(code)]
    if not trees:
        raise ValueError(f"{wheel.name} does not import fue")
    for tree in trees:
        Scope(uses, {}).read(tree.body)
    return uses


def mentions_fue(code):
    return b"fue" in code and IMPORTS_FUE.search(code)


def is_of_fue(module):
    return module.partition(".")[0] == "fue"


def module_at(path):
    try:
        return importlib.import_module(path)
    except ModuleNotFoundError as error:
        if not is_of_fue(error.name or ""):
            raise
        return ABSENT


def member(owner, name):
    value = getattr(owner.value, name, ABSENT)
    if value is ABSENT and hasattr(owner.value, "__path__"):
        value = module_at(f"{owner.value.__name__}.{name}")
    return Name(f"{owner.path}.{name}", value, owner.is_optional)


def errors_survived(handler):
    """The errors that an `except` names, unless it raises. `Exception` makes nothing optional."""
    if not handler.type or isinstance(handler.body[-1], ast.Raise):
        return set()
    named = {node.id for node in ast.walk(handler.type) if isinstance(node, ast.Name)}
    return named | {"ModuleNotFoundError"} if "ImportError" in named else named


def imports_only_fue(statement):
    if isinstance(statement, ast.Import):
        return all(is_of_fue(alias.name) for alias in statement.names)
    is_absolute = isinstance(statement, ast.ImportFrom) and not statement.level
    return is_absolute and is_of_fue(statement.module)


def local_names(function):
    names, nodes = set(), list(ast.iter_child_nodes(function))
    for node in nodes:  # it grows
        if isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        if not isinstance(node, FUNCTIONS):
            nodes += ast.iter_child_nodes(node)
    return names


class Scope(ast.NodeVisitor):
    """A module or a function, with those of its variables that stand for something of fue's."""

    def __init__(self, uses, names):
        self.uses, self.names = uses, names
        self.functions = []
        self.guards = set()  # the errors that the code around this place survives
        self.raised = set()  # those of them that it would meet
        self.is_optional = False

    def read(self, body):
        self.visit_all(body)
        # A function runs later, and so sees the imports that stand below it.
        for function in self.functions:
            hidden = local_names(function) if self.names else ()
            names = {name: value for name, value in self.names.items() if name not in hidden}
            body = [function.body] if isinstance(function, ast.Lambda) else function.body
            Scope(self.uses, names).read(body)

    def visit_all(self, nodes):
        for node in nodes:
            self.visit(node)

    def attempt(self, nodes, guards):
        """Read until one of the errors `guards` would be raised, and say whether it would."""
        before, self.guards = self.guards, self.guards | guards
        for node in nodes:
            if not self.raised & guards:
                self.visit(node)
        is_caught = bool(self.raised & guards)
        self.guards, self.raised = before, self.raised - guards
        return is_caught

    @contextmanager
    def optional_if(self, guards):
        before, self.is_optional = self.is_optional, self.is_optional or bool(guards)
        yield
        self.is_optional = before

    def fault(self, error, words):
        if error in self.guards:
            self.raised.add(error)
        else:
            self.uses.faults.add(words)

    def note(self, name, words):
        """What is optional may come and go, so it is no part of the baseline."""
        if not (self.is_optional or name.is_optional):
            self.uses.found.add(words)

    def require(self, name, error):
        if name.value is ABSENT:
            self.fault(error, f"{name.path} is missing")
        else:
            self.note(name, name.path)
        return name._replace(is_optional=self.is_optional or name.is_optional)

    def visit_FunctionDef(self, node):
        self.visit_all([node.args, *getattr(node, "decorator_list", ())])
        self.names.pop(getattr(node, "name", ""), None)
        self.functions.append(node)

    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef

    def visit_Constant(self, node):
        """Nothing to do. The inherited method is slow."""

    def visit_Import(self, node):
        for alias in node.names:
            variable = alias.asname or alias.name.partition(".")[0]
            self.names.pop(variable, None)
            if is_of_fue(alias.name):
                self.require(Name(alias.name, module_at(alias.name)), "ModuleNotFoundError")
                path = alias.name if alias.asname else "fue"
                self.names[variable] = Name(path, module_at(path), self.is_optional)

    def visit_ImportFrom(self, node):
        for alias in node.names:
            self.names.pop(alias.asname or alias.name, None)
        if not imports_only_fue(node):
            return
        module = self.require(Name(node.module, module_at(node.module)), "ModuleNotFoundError")
        if module.value is ABSENT:
            return
        for alias in node.names:
            if alias.name == "*":
                public = (name for name in vars(module.value) if not name.startswith("_"))
                offered = getattr(module.value, "__all__", public)
                self.names |= {name: member(module, name) for name in offered}
            else:
                name = self.require(member(module, alias.name), "ImportError")
                self.names[alias.asname or alias.name] = name

    def visit_Try(self, node):
        guards = GUARDS & set().union(*map(errors_survived, node.handlers))
        with self.optional_if(guards):
            is_caught = self.attempt(node.body, guards)
            # A fallback for another release of fue is not needed where the first choice is there.
            if is_caught or not all(map(imports_only_fue, node.body)):
                self.visit_all(node.handlers)
            if not is_caught:
                self.visit_all(node.orelse)
        self.visit_all(node.finalbody)

    def visit_If(self, node):
        body, orelse = node.body, node.orelse
        if isinstance(node, ast.IfExp):
            body, orelse = [body], [orelse]
        words = {getattr(part, "id", getattr(part, "attr", "")) for part in ast.walk(node.test)}
        if isinstance(node.test, ast.Name | ast.Attribute) and "TYPE_CHECKING" in words:
            self.visit_all(orelse)
        else:
            guards = {"AttributeError"} if "hasattr" in words else set()
            with self.optional_if(guards):
                for branch in ([node.test], body, orelse):
                    self.attempt(branch, guards)

    visit_IfExp = visit_If

    def visit_Name(self, node):
        name = self.names.get(node.id)
        return name if name and name.value is not ABSENT else None

    def visit_Attribute(self, node):
        owner = self.visit(node.value)
        if not owner or not isinstance(node.ctx, ast.Load):
            return None
        if not (inspect.ismodule(owner.value) or inspect.isclass(owner.value)):
            return None
        name = self.require(member(owner, node.attr), "AttributeError")
        return None if name.value is ABSENT else name

    def visit_Call(self, node):
        called = self.visit(node.func)
        self.visit_all([*node.args, *node.keywords])
        if called:
            self.bind(called, node)

    def bind(self, called, call):
        plain = [argument for argument in call.args if not isinstance(argument, ast.Starred)]
        keywords = sorted(keyword.arg for keyword in call.keywords if keyword.arg)
        is_whole = len(plain) + len(keywords) == len(call.args) + len(call.keywords)
        named = [f"{keyword}=" for keyword in keywords]
        try:
            signature = inspect.signature(called.value)
            bind = signature.bind if is_whole else signature.bind_partial
            bind(*plain, **dict.fromkeys(keywords))
        except ValueError:  # written in C, with no signature to read
            return
        except TypeError:  # its words differ between versions of Python
            written = ", ".join(["_"] * len(plain) + named)
            self.fault("TypeError", f"the call {called.path}({written}) does not fit")
            return
        reached = signature.bind_partial(*plain).arguments
        self.note(called, f"{called.path}({', '.join([*reached, *named])})")
