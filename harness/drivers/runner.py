"""Answer the bank's requests with the fue that is installed for this Python.

SPDX-License-Identifier: GPL-2.0-or-later

This is the `__main__.py` of the file that `fue-harness runner` writes. It needs Python 3.10 and
its standard library. It judges nothing: `fue-harness audit --replies DIR` does that.
"""

import argparse
import hashlib
import importlib.metadata
import json
import os
import platform
import re
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

INCOMPLETE = 3
TIMED_OUT = 14  # the signal that the driver reports on every system
MOST_HANGS = 3


class RunnerError(Exception):
    """Why there are no replies."""


def installed_package() -> importlib.metadata.Distribution:
    try:
        return importlib.metadata.distribution("fue")
    except importlib.metadata.PackageNotFoundError:
        raise RunnerError(f"fue is not installed for {sys.executable}") from None


def wheel_tag(package: importlib.metadata.Distribution) -> str:
    found = re.search(r"^Tag: ([\w.-]+)", package.read_text("WHEEL") or "", re.MULTILINE)
    if not found:
        raise RunnerError("fue was not installed from a wheel")
    return found[1]


def installed_hashes(package: importlib.metadata.Distribution, site: Path) -> dict[str, str]:
    """Of all that is in the package's folders, so that a file which RECORD omits is seen too."""
    commands = package.entry_points.names  # the installer writes a launcher for each
    files = [file for file in package.files or () if file.stem not in commands]
    tops = {file.parts[0] for file in files if not file.is_absolute()} - {".."}
    hashes = {}
    for top in sorted(tops):
        for path in (site / top, *sorted((site / top).rglob("*"))):
            name = path.relative_to(site)
            if path.is_file() and "__pycache__" not in name.parts:
                hashes[name.as_posix()] = hashlib.sha256(path.read_bytes()).hexdigest()
    return hashes


def ask_driver(scratch: Path, site: Path, requests: bytes, jobs: int, seconds: float) -> bytes:
    """The driver's line for each request."""
    (scratch / "requests").write_bytes(requests)
    command = [sys.executable, "-I", "driver", str(site)]
    lines, hangs = [], 0
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=scratch, stdin=pipe, stdout=pipe) as driver:
        assert driver.stdin and driver.stdout
        with driver.stdin:
            driver.stdin.write(f"requests {jobs} {seconds}\n".encode())
        for line in filter(bytes.strip, driver.stdout):  # an empty line ends the batch
            lines.append(line)
            hangs += b'"signal": %d,' % TIMED_OUT in line.partition(b'"last_words"')[0]
            if hangs == MOST_HANGS:
                driver.kill()
                raise RunnerError(f"{hangs} cases took over {seconds:g} s each: see --timeout")
    asked = len(requests.splitlines()) - 1  # the first line holds the driver's options
    if len(lines) != asked:
        raise RunnerError(f"the driver stopped after {len(lines)} of {asked} requests")
    return b"".join(lines)


def write_replies(out: Path, jobs: int, seconds: float) -> Path:
    package = installed_package()
    site, tag = Path(str(package.locate_file(""))).resolve(), wheel_tag(package)
    out.mkdir(parents=True, exist_ok=True)
    file = out / f"{tag}.jsonl"
    file.unlink(missing_ok=True)  # so that earlier replies cannot pass for these
    with zipfile.ZipFile(Path(__file__).parent) as archive:
        requests = archive.read("requests/python" if tag.endswith("-any") else "requests/c")
        heading = {
            "format": 1,
            "driver_sha256": archive.read("driver.sha256").decode(),
            "requests_sha256": hashlib.sha256(requests).hexdigest(),
            "python": platform.python_version(),
            "platform": sysconfig.get_platform(),
            "installed": installed_hashes(package, site),
        }
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            archive.extractall(scratch, [n for n in archive.namelist() if n.startswith("driver/")])
            replies = ask_driver(Path(scratch), site, requests, jobs, seconds)
    file.write_bytes(json.dumps(heading).encode() + b"\n" + replies)
    return file


def main() -> int:
    parser = argparse.ArgumentParser(description="Run fue-harness's cases on the installed fue.")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the replies")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="cases at once")
    # Long enough for an emulated CPU.
    parser.add_argument("--timeout", type=float, default=600.0, help="seconds for each case")
    options = parser.parse_args()
    try:
        file = write_replies(options.out, options.jobs, options.timeout)
    except (RunnerError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return INCOMPLETE
    print(f"Wrote {file.name}. Nothing is judged until: fue-harness audit --replies DIR")
    return 0


if __name__ == "__main__":
    sys.exit(main())
