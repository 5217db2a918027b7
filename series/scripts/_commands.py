"""Run the package's commands, which are found as an installer finds them: by their entry points."""

import contextlib
import io
import subprocess
import sys
from importlib import metadata


def entry_points():
    return {point.name: point for point in metadata.distribution("fue").entry_points}


def _entry_point(command):
    points = entry_points()
    assert command in points, f"the package has no command {command}"
    return points[command]


def in_new_process(command, *arguments):
    """Its output. It must end with exit code 0."""
    point = _entry_point(command)
    launcher = f"import sys, {point.module} as module; sys.exit(module.{point.attr}())"
    done = subprocess.run(
        [sys.executable, "-c", launcher, *arguments],
        input="",
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-200:]
    return done.stdout


def in_this_process(command, *arguments):
    """Its output and its exit code, as one text. This is far quicker than a new process."""
    main, output, own_arguments = _entry_point(command).load(), io.StringIO(), sys.argv
    sys.argv = [command, *arguments]
    try:
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            code = main()
    except SystemExit as leaving:
        code = leaving.code
    finally:
        sys.argv = own_arguments
    return f"{output.getvalue()}exit {code or 0}".replace("\\", "/")
