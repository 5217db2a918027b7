"""The harness's driver for the fue package.  SPDX-License-Identifier: GPL-2.0-or-later

    python package-driver PACKAGE_DIR

It reads a line `REQUESTS JOBS SECONDS` for each batch, until an empty line or the end of its input.
The file REQUESTS holds lines of JSON, laid out by harness/subjects/package_protocol.py, and is
deleted. Each answer is one line of JSON on stdout, in the order in which they finish.
"""

import os
import sys
import tempfile
import warnings
from pathlib import Path

from batch import batches

if sys.platform == "linux":
    from forking import answer
else:
    from spawning import answer


def main(arguments: list[str]) -> int:
    if len(arguments) != 1:
        print("usage: package-driver PACKAGE_DIR", file=sys.stderr)
        return 64
    package, home = Path(arguments[0]).resolve(), Path.cwd()
    os.environ.update(OPENBLAS_NUM_THREADS="1", MPLBACKEND="Agg")  # threads do not survive a fork
    os.environ["MPLCONFIGDIR"] = str(home / "matplotlib")  # and not the user's
    vars(warnings)["formatwarning"] = lambda message, *_: f"{message}\n"  # without a path
    # The package must not read our orders, nor write among our answers.
    orders, out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with tempfile.TemporaryDirectory(dir=home, ignore_cleanup_errors=True) as scratch:
        return answer(package, batches(orders, out), Path(scratch), out)


if __name__ == "__main__":
    os._exit(main(sys.argv[1:]))  # unloading numpy and scipy takes as long as several fits
