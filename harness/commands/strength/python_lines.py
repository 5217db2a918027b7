"""The lines of the package's Python that some requests execute."""

import inspect
from collections.abc import Iterator, Sequence
from types import CodeType

from harness.errors import UsageError
from harness.subjects.package import Package
from harness.suite.coverage import Line
from harness.suite.session import Session
from harness.values.build import Build
from harness.values.fit import Request

_FOLDER = "src/fue/"
# The reader, the model, the binding, the forecast, the writers and the statistics.
_MODULES = (
    "inp",
    "model",
    "series",
    "intervention",
    "_engine",
    "forecast",
    "report",
    "diagnostics",
)
# Each fit ends without cleaning up, so a line is written as soon as it is first seen.
_TRACER = """
def _trace_lines(names):
    import os, sys
    here, seen = os.path.dirname(__file__), set()
    files = {os.path.join(here, name + ".py"): name for name in names}
    log = os.open(os.path.join(here, "lines"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    def on_line(frame, *_):
        if (place := (files[frame.f_code.co_filename], frame.f_lineno)) not in seen:
            seen.add(place)
            os.write(log, ("%%s:%%s " %% place).encode())
        return on_line
    sys.settrace(lambda frame, *_: on_line if frame.f_code.co_filename in files else None)
_trace_lines(%r)
"""


def python_lines(
    session: Session, build: Build, batches: Sequence[Sequence[Request]]
) -> list[list[Line]]:
    """After each batch, every line inside a function, and whether it has been executed yet."""
    source, start = session.source, f"{_FOLDER}__init__.py"
    if start not in source.package:
        raise UsageError(f"engine {source.label} has no Python source to plant faults in")
    tracer = (_TRACER % (_MODULES,)).encode()
    traced = source.with_tree(source.tree() | {start: source.package[start] + tracer})
    subject = session.lab.make(traced, build)
    assert isinstance(subject, Package)
    functions = {
        (module, number): function
        for module in _MODULES
        if (text := source.package.get(f"{_FOLDER}{module}.py"))
        for number, function in _function_lines(compile(text, module, "exec"))
    }
    results = []
    for requests in batches:
        subject.fit(requests)
        log = subject.driver.sandbox.get(f"{subject.driver.command[-1]}/fue/lines")
        seen = set(log.decode().split())
        results.append(
            [
                Line(f"{_FOLDER}{module}.py", number, function, f"{module}:{number}" in seen)
                for (module, number), function in sorted(functions.items())
            ]
        )
    subject.remove()
    return results


def _function_lines(code: CodeType) -> Iterator[tuple[int, str]]:
    """Inner ones first, so that a comprehension's line goes by the function around it."""
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _function_lines(inner)
    if code.co_flags & inspect.CO_OPTIMIZED:
        numbers = {number for *_, number in code.co_lines() if number} - {code.co_firstlineno}
        yield from ((number, code.co_name) for number in numbers)
