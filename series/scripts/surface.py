"""Every public module, name, signature and default, the commands and the requirements."""

import importlib
import inspect
import pkgutil
import re
from importlib import metadata

import fue


def observe():
    names = [found.name for found in pkgutil.walk_packages(fue.__path__, "fue.")]
    modules = ["fue", *(name for name in names if "._" not in name)]
    installed = metadata.distribution("fue")
    # Build tools space and quote a requirement in their own ways.
    requirements = (re.sub(r"""[ '"()]""", "", line) for line in installed.requires or ())
    commands = (f"{point.group}: {point.name} = {point.value}" for point in installed.entry_points)
    return {
        "modules": as_text(modules),
        "names": {name: as_text(contents(importlib.import_module(name))) for name in modules},
        "all": as_text(fue.__all__),
        "commands": as_text(commands),
        "requirements": as_text(requirements),
        "python": installed.metadata["Requires-Python"],
    }


def as_text(lines):
    return "".join(f"{line}\n" for line in sorted(lines))


def contents(module):
    for name, value in vars(module).items():
        if name.startswith("_"):
            continue
        if isinstance(value, int | float | str | tuple | list | dict):
            yield f"{name} = {value!r}"
        elif getattr(value, "__module__", None) == module.__name__:
            yield from definition(name, value)
        elif module is fue and callable(value):
            yield f"{name} is {value.__module__}.{value.__qualname__}"


def definition(name, value):
    if isinstance(value, property):
        yield f"{name}: a property" + (" that can be set" if value.fset else "")
    elif isinstance(value, classmethod | staticmethod):
        yield f"{name}{signature(value.__func__)}: a {type(value).__name__}"
    elif callable(value):
        yield f"{name}{signature(value)}"
    elif isinstance(value, int | float | str | tuple | list | dict):
        yield f"{name} = {value!r}"
    if inspect.isclass(value):
        for member, inner in vars(value).items():
            if not member.startswith("_"):
                yield from definition(f"{name}.{member}", inner)


def signature(function):
    """Without annotations, which each version of Python prints in its own way."""
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
