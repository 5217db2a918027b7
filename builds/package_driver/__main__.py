"""The harness's driver for the fue package.  SPDX-License-Identifier: GPL-2.0-or-later

    python package_driver PACKAGE_DIR REQUESTS JOBS SECONDS

REQUESTS holds lines of JSON, laid out by harness/subjects/package_protocol.py, and is deleted. Each
answer is one line of JSON on stdout, in the order in which they finish.
"""

import json
import os
import sys
import tempfile
import warnings
from pathlib import Path

from batch import Batch

if sys.platform == "linux":
    from forking import answer
else:
    from spawning import answer


def main(arguments: list[str]) -> int:
    if len(arguments) != 4:
        print("usage: package_driver PACKAGE_DIR REQUESTS JOBS SECONDS", file=sys.stderr)
        return 64
    folder, file = Path(arguments[0]).resolve(), Path(arguments[1]).resolve()
    options, *requests = file.read_bytes().splitlines()
    file.unlink()
    os.environ.update(OPENBLAS_NUM_THREADS="1", MPLBACKEND="Agg")  # threads do not survive a fork
    os.environ["MPLCONFIGDIR"] = str(file.parent / "matplotlib")  # and not the user's
    vars(warnings)["formatwarning"] = lambda message, *_: f"{message}\n"  # without a path
    with tempfile.TemporaryDirectory(dir=file.parent, ignore_cleanup_errors=True) as scratch:
        batch = Batch(
            package=folder,
            withhold_extension=json.loads(options)["withhold_extension"],
            requests=requests,
            jobs=max(1, int(arguments[2])),
            seconds=float(arguments[3]),
            scratch=Path(scratch),
        )
        return answer(batch, os.fdopen(os.dup(1), "wb"))


if __name__ == "__main__":
    os._exit(main(sys.argv[1:]))  # unloading numpy and scipy takes as long as several fits
