"""What the tests share: the command line, real engines with edits, and sample files."""

import csv
import hashlib
import io
import json
import os
import pty
import re
import shutil
import subprocess
import sys
import termios
import threading
import time
import zipfile
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml

from harness.bank.cases import load_file
from harness.bank.references import listed_runs
from harness.bank.workspace import AUDIT_BUILDS, OTHER_PLATFORMS, USUAL_BUILDS, Workspace
from harness.toolchain.engines import load_source
from harness.toolchain.pip import Target
from harness.toolchain.published import published_wheel
from tests import fork_server

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
SERIES = ROOT / "series"
SHARED = ROOT.parent / "shared"
CHECKOUT = Workspace(ROOT)
BIN = Path(sys.executable).parent
HARNESS = [sys.executable, "-m", "harness"]
ARCHIVE = os.environ.get("FUE_HARNESS_ARCHIVE") or (
    str(SHARED / "archive") if (SHARED / "archive").is_dir() else ""
)
CLOSED_PORT = "http://127.0.0.1:1"
NO_GITHUB = {"https_proxy": CLOSED_PORT, "FUE_HARNESS_ARCHIVE": None}
# The whole bank, or without an archive, all of it that is embedded.
WHOLE_BANK = () if ARCHIVE else tuple(p.name for p in (ROOT / "series").iterdir() if p.is_dir())
SSE2_AND_X87 = ("-b", "sse2", "-b", "x87")
needs_archive = pytest.mark.skipif(not ARCHIVE, reason="FUE_HARNESS_ARCHIVE is not set")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared inputs are not here")

# Edits of the engine: (file, text, replacement).
LOWER = ("internal/drvmlest.c", "LOG2PI = 1.837877066", "LOG2PI = 1.837977066")
HIGHER = ("internal/drvmlest.c", "LOG2PI = 1.837877066", "LOG2PI = 1.837777066")
STEPTOL = ("fue_api.c", "pow(DBL_EPSILON, 2.0 / 3.0)", "1e-5")
# It files a record, since a tolerance changes, but no fit is the worse for it.
LOOSER_STEPTOL = ("fue_api.c", "pow(DBL_EPSILON, 2.0 / 3.0)", "1.5 * pow(DBL_EPSILON, 2.0 / 3.0)")
WIDER_ERRORS = ("internal/fdhess_se.c", "sqrt( cov[i][i] )", "1.002 * sqrt( cov[i][i] )")
COUNTED_FROM_1 = ("fue_api.c", "= qn_last_nit;", "= qn_last_nit + 1;")
COMMENT = ("internal/qnewtopt.c", "Dennis-Schnabel parameters", "Parameters\n of the method")


def after_fitting(statement):
    """An edit that runs C code on the finished `result`."""
    anchor = "/* [7]: Free optimizer workspace */"
    return ("fue_api.c", anchor, f"{statement}\n{anchor}")


# Unlike WIDER_ERRORS, this keeps the covariances in step, so the oracle has no objection.
WIDER_UNCERTAINTY = after_fitting(
    "for (i = 0; i < npar; i++) result->std_errors[i] *= 1.0009;"
    "for (i = 0; i < npar * npar; i++) result->cov_matrix[i] *= 1.0009 * 1.0009;"
)


def baseline_files(workspace, build="*"):
    return sorted(workspace.glob(f"reference_runs/baselines/{build}/**/*.json"))


def on_another_cpu(workspace):
    for path in baseline_files(workspace):
        path.write_text(re.sub(r'("platform": "[^"]*)"', r'\1 of 1999"', path.read_text()))


def keep_only(workspace, patterns, builds):
    """Drop the other cases from a copy of the shipped bank, and the other builds' baselines."""

    def is_kept(name):
        return any(fnmatch(name, pattern) for pattern in patterns)

    for path in [*workspace.glob("series/*/*.inp"), *workspace.glob("series/*/[!_]*.py")]:
        if not is_kept(f"{path.parent.name}/{path.stem}"):
            path.unlink()
    for manifest in workspace.glob("reference_runs/*.yaml"):
        listed = yaml.safe_load(manifest.read_text())
        listed["runs"] = [run for run in listed["runs"] if is_kept(run["case"])]
        manifest.write_text(yaml.safe_dump(listed))
    with_reference = listed_runs(Workspace(workspace))
    for path in baseline_files(workspace):
        relative = path.relative_to(workspace / "reference_runs/baselines").with_suffix("")
        build, _, case = relative.as_posix().partition("/")
        if build not in builds or not is_kept(case):
            path.unlink()
        elif case not in with_reference:
            path.write_text(re.sub(r', "reference_sha256": "\w+"', "", path.read_text()))


def without_slow_audit_builds(workspace):
    """Copies of x87 take their places. wheel-newest also floats, which no test may."""
    for name in (*AUDIT_BUILDS[len(USUAL_BUILDS) :], *OTHER_PLATFORMS):
        held = (workspace / "builds/x87.yaml").read_text() + "baselines: x87\n"
        (workspace / f"builds/{name}.yaml").write_text(held)


# What `cli` leaves out for speed, unless it starts a new Python: waiting for the disk, and five
# of the six runs in which `accept` sees whether a script repeats.
SHORTCUTS = """
import os
from harness.accepting import baselines
os.fsync = lambda descriptor: None
baselines._RUNS_OF_A_SCRIPT = 1
"""


def cached_compiles(*but):
    """A prelude for `cli`: an audit compiles only these builds from clean."""
    return f"""
from harness.subjects.factory import SubjectFactory
make = SubjectFactory.make
def from_the_cache(factory, source, build, *, fresh=False, **options):
    return make(factory, source, build, fresh=fresh and build.name in {but}, **options)
SubjectFactory.make = from_the_cache
"""


def renew_checksums(bundle):
    files = sorted(file for file in bundle.iterdir() if file.name != "SHA256SUMS")
    lines = (f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files)
    (bundle / "SHA256SUMS").write_text("".join(lines))


def on_a_terminal(*arguments, **variables):
    """The lines that are left on a terminal of 80 columns."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    settings = environment(COLUMNS=None, TERM="dumb", **variables)
    command, chunks = [*HARNESS, *map(str, arguments)], []
    with subprocess.Popen(command, cwd=ROOT, env=settings, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as screen:  # its end is an error
            chunks.extend(iter(lambda: screen.read(4096), b""))
    return [line for line in b"".join(chunks).decode().splitlines() if line]


def when_fitting(observations, statement):
    """An edit that runs C code for the series of one length: 70 is `f`, 100 is `e1`."""
    anchor = "if (populate_globals(spec) != 0) return NULL;"
    return ("fue_api.c", anchor, f"if (spec->nobs == {observations}) {{ {statement} }}\n{anchor}")


def write_engine(folder, *edits, version=None, whole=False):
    """The core alone, or the whole sdist. An edit names a file below csrc/, or else the root."""
    source = load_source(version, CHECKOUT.releases())
    files = {name: text for name, text in source.tree().items() if whole or name[:5] == "csrc/"}
    if whole:
        files = as_in_upstreams_repository(files)
    for name, old, new in edits:
        name = name if name in files else f"csrc/{name}"
        assert files[name].count(old.encode()) == 1, old
        files[name] = files[name].replace(old.encode(), new.encode())
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def as_in_upstreams_repository(sdist):
    """It lacks what setuptools adds to an sdist, and has what MANIFEST.in leaves out."""
    added = ("setup.cfg", "PKG-INFO", "src/fue.egg-info/")
    files = {name: text for name, text in sdist.items() if not name.startswith(added)}
    return files | {
        "src/fue/_fue_engine.c": b"/* cffi generated this once, and no build uses it. */\n",
        ".gitignore": b"*.html\nbuild/\ndist/\n",
        "docs/index.md": b"# fue\n",
    }


def write_wheel(folder, *edits, python="3.11"):
    """The published wheel with edits to its Python, for tests that need not build it."""
    releases = CHECKOUT.releases()
    name, content = published_wheel(
        releases.wheels_of(releases.pinned), Target(python, "x86_64"), print
    )
    with zipfile.ZipFile(io.BytesIO(content)) as wheel:
        files = {name: wheel.read(name) for name in wheel.namelist()}
    for path, old, new in edits:
        (path,) = (name for name in files if name.endswith(path.removeprefix("src/")))
        assert files[path].count(old.encode()) == 1, old
        files[path] = files[path].replace(old.encode(), new.encode())
    with zipfile.ZipFile(folder / name, "w") as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)
    return folder / name


def git(folder, *arguments):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    command += ["-c", "core.compression=0", *arguments]
    return subprocess.check_output(command, cwd=folder, text=True, errors="replace").strip()


def commit(folder, message):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message)
    return git(folder, "rev-parse", "HEAD")


def environment(**changes):
    merged = os.environ | changes
    return {name: str(value) for name, value in merged.items() if value is not None}


class Done:
    def __init__(self, process):
        self.code, self.out, self.err = process.returncode, process.stdout, process.stderr
        self.text = self.out + self.err
        assert "Traceback" not in self.text, self.text

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} in JSON"))

    def results(self):
        return {(r["case"].rpartition("/")[2], r["build"]): r for r in self.json["results"]}

    def verdicts(self):
        return {result["verdict"] for result in self.json["results"]}


def cli(*arguments, cwd=ROOT, code=0, says="", program=None, stdin=None, prelude="", **variables):
    """Run the command as a user would, and check its exit code.

    A failure needs `says`, some words that tell which failure it is, unless the test reads the
    result itself. `program=HARNESS` starts a new Python, which only tests of starting up need.
    """
    words, settings = list(map(str, arguments)), environment(**variables)
    if program:
        streams = {"input": stdin, "capture_output": True, "text": True}
        process = subprocess.run([*program, *words], cwd=cwd, env=settings, timeout=600, **streams)
    else:
        process = fork_server.run(words, cwd, settings, stdin, SHORTCUTS + prelude)
    done = Done(process)
    assert code is None or done.code == code, done.text[-3000:]
    assert says in " ".join(done.text.split()), done.text[-3000:]
    return done


def start(*arguments, cwd=ROOT, **variables):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = [*HARNESS, *map(str, arguments)]
    return subprocess.Popen(command, cwd=cwd, env=environment(**variables), **streams)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return found


def series(name):
    return next((ROOT / "series").glob(f"*/{name}.inp"))


def model(name):
    return load_file(series(name)).model


def table(name):
    with (DATA / name).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def records(workspace):
    return sorted(Workspace(workspace).bugs.glob("BUG-*.md"))


def snapshot(folder):
    files = (file for file in folder.rglob("[!.]*") if file.is_file())
    return {file.relative_to(folder): file.read_bytes() for file in files}


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def copy_archive(folder):
    cli("mirror", folder)
    return folder


def copy_of(folder, target):
    return Path(shutil.copytree(folder, target))


@contextmanager
def serving(handler, tls=None):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()
