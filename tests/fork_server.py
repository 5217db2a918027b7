"""Run the command line in forks of one process that has imported everything already.

Imports take longer than most commands do. Each command still has a process of its own, with its
own folder, environment and streams.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import traceback
from functools import cache
from pathlib import Path

STREAMS = ("stdin", "stdout", "stderr")
SECONDS = 600


def run(arguments, cwd, env, stdin, prelude):
    """As `subprocess.run` does. `prelude` is Python code to execute before the command."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "stdin").write_text(stdin or "")
        job = {"arguments": arguments, "cwd": str(cwd), "env": env, "prelude": prelude}
        print(json.dumps(job | {"folder": folder}), file=server().stdin, flush=True)
        code = int(server().stdout.readline())
        printed = [Path(folder, name).read_text() for name in STREAMS[1:]]
    return subprocess.CompletedProcess(arguments, code, *printed)


@cache
def server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-m", "tests.fork_server"]
    process = subprocess.Popen(command, cwd=Path(__file__).parent.parent, **pipes)
    atexit.register(process.communicate)
    return process


def serve():
    import harness

    programs = ("harness.__main__", "harness.drivers.", "harness.toolchain.scripts.")
    for module in pkgutil.walk_packages(harness.__path__, "harness."):
        if not module.name.startswith(programs):
            importlib.import_module(module.name)
    for library in ("filelock", "tabulate"):
        importlib.import_module(library)
    read_what_ships()
    gc.freeze()
    for line in sys.stdin:
        if not (pid := os.fork()):
            os._exit(execute(**json.loads(line)))
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)


def read_what_ships():
    """The harness parses each of these once in a process, so no fork needs to parse it again."""
    from harness.bank.workspace import SHIPPED, Workspace
    from harness.bugs.store import Store

    shipped = Workspace(SHIPPED)
    shipped.releases()
    Store(shipped).known().on_record()


def execute(arguments, cwd, env, prelude, folder):
    from harness.cli import main

    signal.alarm(SECONDS)
    for number, name in enumerate(STREAMS):
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND if number else os.O_RDONLY
        os.dup2(os.open(Path(folder, name), flags), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["fue-harness", *arguments]
    try:
        exec(prelude, {})
        main()
    except SystemExit as leaving:
        return leaving.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
    return 1


if __name__ == "__main__":
    serve()
