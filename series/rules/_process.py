"""The state of the process that a library must leave alone."""

import contextlib
import gc
import locale
import logging
import os
import random
import signal
import sys
import warnings
from pathlib import Path

import matplotlib
import numpy as np

MATPLOTLIB = "matplotlib's settings"
_SMALLEST = 5e-324


def process_state():
    _, keys, *position = np.random.get_state()
    return {
        "numpy's errors": (np.geterr(), np.geterrcall()),
        "numpy's print options": np.get_printoptions(),
        "numpy's generator": (keys.tobytes(), position),
        "Python's generator": random.getstate(),
        "warnings": (list(warnings.filters), warnings.showwarning, warnings.formatwarning),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "the environment": dict(os.environ),
        "the working folder": Path.cwd(),
        "the import path": list(sys.path),
        "the streams": (sys.stdin, sys.stdout, sys.stderr, sys.excepthook),
        "the recursion limit": sys.getrecursionlimit(),
        "the locale": locale.setlocale(locale.LC_ALL),
        "Ctrl-C": signal.getsignal(signal.SIGINT),
        "garbage collection": gc.isenabled(),
        MATPLOTLIB: _as_stored(matplotlib.rcParams),
    }


def _as_stored(settings):
    """To read the backend in the usual way would make matplotlib choose one."""
    return dict(dict.items(settings))


def has_usual_arithmetic():
    """A library that is linked with -ffast-math makes the whole process flush tiny numbers to 0."""
    half_step = sys.float_info.epsilon / 2
    rounds_to_nearest = 1 + half_step == 1 and 1 + 1.5 * half_step > 1
    return _SMALLEST * 2 > 0 and rounds_to_nearest


@contextlib.contextmanager
def unusual_settings():
    """Settings that no library would choose, so that a change shows even if it was made before."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(np.errstate(all="call", call=lambda *_: None))
        stack.enter_context(np.printoptions(7, 999, 4, 77, suppress=False))
        stack.callback(os.chdir, Path.cwd())
        stack.callback(sys.setrecursionlimit, sys.getrecursionlimit())
        stack.callback(logging.root.setLevel, logging.root.level)
        stack.callback(dict.update, matplotlib.rcParams, _as_stored(matplotlib.rcParams))
        sys.setrecursionlimit(1001)
        logging.root.setLevel(logging.WARNING + 1)
        logging.root.handlers.clear()
        locale.setlocale(locale.LC_NUMERIC, "C")
        warnings.resetwarnings()
        warnings.filterwarnings("ignore", message="(?s).*")
        dict.update(matplotlib.rcParams, _as_stored(matplotlib.rcParamsDefault), backend="template")
        np.random.random()
        random.random()
        yield


class _Anything:
    """Takes every call that a figure or its axes would, and draws nothing."""

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *arguments, **options):
        return self

    def __getitem__(self, key):
        return self

    def __iter__(self):
        return iter((self, self))


class _Pyplot(_Anything):
    """pyplot costs more to import than a rule to run. The settings stay matplotlib's own."""

    def __getattr__(self, name):
        if name == "style":
            import matplotlib.style as style

            return style
        if name.startswith("rc"):
            return getattr(matplotlib, name)
        return super().__getattr__(name)

    def switch_backend(self, name):
        matplotlib.rcParams["backend"] = name

    def ion(self):
        matplotlib.interactive(True)


@contextlib.contextmanager
def without_drawing():
    stand_in = sys.modules.setdefault("matplotlib.pyplot", _Pyplot())
    try:
        yield
    finally:
        if isinstance(stand_in, _Pyplot):
            del sys.modules["matplotlib.pyplot"]
