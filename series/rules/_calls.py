"""Every public call of the package, found by introspection."""

import contextlib
import copy
import dataclasses
import importlib
import inspect
import io
import pkgutil
import warnings
from importlib import metadata
from pathlib import Path
from unittest import SkipTest

import fue
from _answers import differences, flattened
from _table import signature

BUG_TRACKER = "fue.bugs"  # it keeps upstream's records, and knows no time series


@dataclasses.dataclass
class Call:
    name: str
    function: object
    owner: str = ""  # the class of a method or a property

    @property
    def parameters(self):
        return signature(self.function).parameters

    @property
    def draws(self):
        return "plot" in self.name or self.name == "write_forecast_report"

    def arguments(self, samples):
        """A copy, so that no call can spoil the samples of the next."""
        with quiet():
            return copy.deepcopy(samples.arguments(self.function, self.owner))

    def run(self, arguments):
        bound = signature(self.function).bind_partial()
        bound.arguments.update(arguments)
        return self.function(*bound.args, **bound.kwargs)

    def answer(self, arguments):
        """What it returns, and the text of the file that it writes."""
        with quiet():
            found = flattened(self.run(arguments))
        for file in Path().glob("written*"):
            with contextlib.suppress(UnicodeDecodeError):  # equal objects may have other bytes
                found["file"] = file.read_text()
            file.unlink()
        return found


def public_modules():
    names = [found.name for found in pkgutil.walk_packages(fue.__path__, "fue.")]
    return ["fue", *(name for name in names if "._" not in name)]


def public_calls():
    """Those of scripts/surface.py. The commands are left to scripts/commands.py."""
    left_out = {point.module for point in metadata.distribution("fue").entry_points}
    left_out.add(BUG_TRACKER)
    found = {}
    for module in map(importlib.import_module, sorted(set(public_modules()) - left_out)):
        for name, value in vars(module).items():
            home = getattr(value, "__module__", None) or ""
            is_exported = module is fue and home.startswith("fue.")
            if callable(value) and name[0] != "_" and (home == module.__name__ or is_exported):
                prefix = "" if module is fue else module.__name__.removeprefix("fue.") + "."
                found.setdefault(value, prefix + name)
    calls = []
    for value, name in found.items():
        calls += _calls_of_class(name, value) if inspect.isclass(value) else [Call(name, value)]
    return sorted(calls, key=lambda call: call.name)


def _calls_of_class(name, kind):
    if inspect.isfunction(kind.__init__) and not dataclasses.is_dataclass(kind):
        yield Call(name, kind)
    for member, value in vars(kind).items():
        function = value.fget if isinstance(value, property) else getattr(kind, member, None)
        if member[0] != "_" and inspect.isroutine(function):
            yield Call(f"{name}.{member}", function, kind.__name__)


def usual_answers(samples, calls):
    """Each call with its arguments and its answer, unless it draws.

    The arguments are the samples themselves: copy them before a call.
    A call that cannot be made is left out too. The first rule lists it as skipped.
    """
    for call in calls:
        if call.draws:
            continue
        try:
            answer = call.answer(call.arguments(samples))
            arguments = samples.arguments(call.function, call.owner)
        except Exception:
            continue
        yield call, arguments, answer


def skip_unless_repeatable(call, arguments, answer):
    if differences(call.answer(copy.deepcopy(arguments)), answer):
        skip("it gives another answer each time")


def skip(reason):
    raise SkipTest(reason)


@contextlib.contextmanager
def quiet():
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        # The pattern makes this filter unlike any that the package might add.
        warnings.filterwarnings("ignore", message="(?s).*")
        yield
