"""Record what the package tells its user besides its answer: warnings, and what it prints."""

import contextlib
import inspect
import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from as_json import Json

# numpy reports an overflow or an invalid value from the frame that did the arithmetic.
NUMPY_WARNING = " encountered in "
WARNING_MACHINERY = ("warnings", "_py_warnings", __name__)


@contextlib.contextmanager
def warnings_heard() -> Iterator[Json]:
    """Those of libraries are kept apart, since they change with the library's version."""
    heard: Json = {"warnings": [], "library_warnings": []}
    folder = str(Path.cwd())

    def record(message: Warning, category: type[Warning], *_: Any) -> None:
        words = " ".join(str(message).replace(folder, ".").split())
        is_own = is_raised_by_the_package() and NUMPY_WARNING not in words
        heard["warnings" if is_own else "library_warnings"].append(f"{category.__name__}: {words}")

    with warnings.catch_warnings():
        vars(warnings)["showwarning"] = record
        yield heard


@contextlib.contextmanager
def all_heard() -> Iterator[Json]:
    with warnings_heard() as heard, contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            yield heard
        finally:
            heard["printed"] = printed.getvalue().splitlines()


def is_raised_by_the_package() -> bool:
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") in WARNING_MACHINERY:
        frame = frame.f_back
    module = frame.f_globals.get("__name__", "") if frame else ""
    return bool(module.partition(".")[0] == "fue")
