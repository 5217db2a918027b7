"""Do some work where the package has been imported, and never called."""

import copy
import ctypes
import importlib
import os
import pickle
import signal
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

PR_SET_PDEATHSIG = 1


def new_namespace():
    return {"fue": importlib.import_module("fue"), "copy": copy, "Path": Path}


def in_fresh_process(work):
    """What it returns, or None if it ends the process. The caller must not call the package."""
    home = Path.cwd()
    os.chdir(tempfile.mkdtemp(dir=home))
    try:
        # It is right to give a warning only once in a process.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return in_a_fork(work) if sys.platform == "linux" else after_a_new_import(work)
    finally:
        os.chdir(home)


def in_a_fork(work):
    end_with_parent = ctypes.pythonapi.prctl
    reader, writer = os.pipe()
    child = os.fork()
    if not child:
        try:
            end_with_parent(PR_SET_PDEATHSIG, signal.SIGKILL)
            with os.fdopen(writer, "wb") as pipe:
                pickle.dump(work(), pipe)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        sent = pipe.read()
    os.waitpid(child, 0)
    return pickle.loads(sent) if sent else None


def after_a_new_import(work):
    """Windows has no fork, and macOS no safe one. This renews all but the C's own variables."""
    for name in list(sys.modules):
        if name.partition(".")[0] == "fue" and name != "fue._fue_engine":
            del sys.modules[name]
    return work()
