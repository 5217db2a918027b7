"""Full disks, damaged files, bad downloads, and machines unlike the developer's."""

import contextlib
import ntpath
import os
import shutil
import subprocess
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler

import pytest

from harness import download, storage
from harness.errors import EvidenceError
from tests.support import (
    ARCHIVE,
    HARNESS,
    LOOSER_STEPTOL,
    LOWER,
    cli,
    copy_of,
    needs_archive,
    records,
    replace_in,
    serving,
    snapshot,
)

BASELINE = "reference_runs/baselines/sse2/f.json"
# A real full disk needs a mount, and so root.
FULL_WORKSPACE = """
import errno, os
def full(descriptor):
    if os.readlink(f"/proc/self/fd/{descriptor}").startswith(os.getcwd()):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
os.fsync = full
"""


def test_a_full_disk_loses_nothing(workspace, engine):
    before = snapshot(workspace)
    options = ("-b", "x87", "--engine", engine(LOOSER_STEPTOL))
    done = cli("run", *options, prelude=FULL_WORKSPACE, cwd=workspace, code=1)
    assert "Nothing was filed" in done.out
    for arguments in (("accept", *options, "--reason", "x"), ("run", "--record")):
        assert "No space left" in cli(*arguments, prelude=FULL_WORKSPACE, cwd=workspace, code=3).err
    assert "No space left" in cli("run", "--junit", "/dev/full", cwd=workspace, code=3).err
    assert snapshot(workspace) == before
    assert not list(workspace.rglob("*.tmp"))


def test_a_cache_with_no_room(workspace):
    limited = ["sh", "-c", 'ulimit -f 8; exec "$@"', "sh", *HARNESS]
    assert "too large" in cli("run", program=limited, cwd=workspace, code=3).err


def test_a_damaged_cache_is_made_again(workspace, private_cache):
    cli("run", "-b", "x87", cwd=workspace, FUE_HARNESS_CACHE=private_cache)
    for shelf in ("binaries", "objects", "downloads", "probes"):
        for entry in (private_cache / shelf).iterdir():
            entry.write_bytes(entry.read_bytes()[:-1] + b"?")
    done = cli("run", "-b", "x87", cwd=workspace, FUE_HARNESS_CACHE=private_cache)
    assert "compiling 8 of 8" in done.err


def test_another_user_with_a_read_only_workspace(workspace, engine, private_cache):
    options = ("-b", "sse2", "--engine", engine(LOOSER_STEPTOL))
    cli("run", *options, cwd=workspace, code=1, says="Changed tolerances or defaults")
    folder = copy_of(workspace, workspace.with_name("mis cálculos"))
    program = HARNESS
    if os.geteuid() == 0:  # nobody, who may still read root's Python
        subprocess.run(["chown", "-hR", "65534", private_cache], check=True)
        reading = [f"--{kind}-caps=+dac_read_search" for kind in ("inh", "ambient")]
        program = [
            "setpriv",
            "--reuid=65534",
            "--regid=65534",
            "--clear-groups",
            *reading,
            *HARNESS,
        ]
        if subprocess.run([*program, "--version"], capture_output=True).returncode:
            pytest.skip("root cannot become another user here")
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    run = partial(cli, program=program, cwd=folder, FUE_HARNESS_CACHE=private_cache)
    try:
        run("run", "-b", "sse2")
        assert "Nothing was filed: cannot write" in run("run", *options, code=1).out
        assert "Permission denied" in run("accept", *options, "--reason", "x", code=3).err
        shown = run("bisect", *options).out
        assert "1.5 * pow(" in shown
        assert "No bug record was updated: cannot write" in shown
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1"])
def test_a_decimal_comma_locale(workspace, tmp_path, encoding):
    name = f"de_DE.{encoding}"
    command = ["localedef", "-i", "de_DE", "-f", encoding, tmp_path / name]
    if not shutil.which("localedef") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("needs the locales package")
    locale = {"LOCPATH": tmp_path, "LC_ALL": name}
    done = cli("run", "-v", "--html", "x.html", program=HARNESS, cwd=workspace, **locale)
    assert "logL -53.5086902793" in done.out


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        (BASELINE, '"fit": {', '"fit":', "f.json: is damaged"),
        (BASELINE, '"status": "ok"', '"status": 1', "f.json: is not a valid baseline"),
        (BASELINE, '"format": 2', '"format": 3', "newer"),
        (BASELINE, '\n "fit"', '\n<<<<<<< HEAD\n "fit"', "f.json: is damaged"),
        ("builds/x87.yaml", "format: 1", "format: 9", "newer"),
        ("builds/x87.yaml", "flags", "flagz", "unknown field"),
        ("builds/x87.yaml", "[-m32, -O0]", "[" * 99 + "]" * 99, "nests deeper"),
        ("record", "format: 2", "format: 3", "newer"),
        ("record", "status: open", "<<<<<<< HEAD\nstatus: open", "conflict markers"),
        ("record", "---", "", "no front matter"),
    ],
    ids=lambda value: value[-16:],
)
def test_a_damaged_file_is_named_and_left_alone(workspace, engine, name, old, new, cause):
    if name == "record":
        cli("run", "--engine", engine(LOWER), cwd=workspace, code=1, says="A lower optimum")
    replace_in(records(workspace)[0] if name == "record" else workspace / name, old, new)
    before = snapshot(workspace)
    for arguments in (["run"], ["accept", "-b", "sse2", "-b", "x87", "--reason", "x"]):
        assert cause in cli(*arguments, cwd=workspace, code=2).err
    assert snapshot(workspace) == before


def answering(head, body, pause=0.0):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.1 " + head + b"\r\nConnection: close\r\n\r\n")
            with contextlib.suppress(ConnectionError):
                for byte in body:
                    time.sleep(pause)
                    self.request.send(bytes([byte]))

    return Handler


@pytest.mark.parametrize(
    ("handler", "cause"),
    [
        (answering(b"200 OK\r\nContent-Length: 99", b"cut"), "cut short"),
        (answering(b"200 OK\r\nContent-Length: 5", b"other"), "does not match"),
        (answering(b"503 Busy\r\nContent-Length: 0", b""), "HTTP 503"),
    ],
)
def test_a_bad_download_never_passes(handler, cause, private_cache):
    with serving(handler) as url:
        variables = {"FUE_HARNESS_ARCHIVE": url, "FUE_HARNESS_CACHE": private_cache}
        assert cause in cli("run", "RIPC.1", "-b", "x87", code=3, **variables).text


def test_a_slow_download_ends(monkeypatch):
    monkeypatch.setattr(download, "DEADLINE_SECONDS", 0.1)
    trickle = answering(b"200 OK\r\nContent-Length: 20", b"." * 20, pause=0.05)
    with serving(trickle) as url, pytest.raises(EvidenceError, match="too slow"):
        download.fetch(url, "a file")


@needs_archive
def test_a_served_mirror_is_downloaded_once(tmp_path):
    with serving(partial(SimpleHTTPRequestHandler, directory=ARCHIVE)) as url:
        variables = {"FUE_HARNESS_ARCHIVE": url, "FUE_HARNESS_CACHE": tmp_path / "cache"}
        cli("mirror", tmp_path / "first", **variables)
    cli("mirror", tmp_path / "second", **variables)
    assert len(snapshot(tmp_path / "second")) == 56


def test_a_path_on_another_drive(monkeypatch):
    monkeypatch.setattr(os.path, "relpath", ntpath.relpath)
    assert storage.relative_path("D:\\fue", "C:\\cases").endswith("D:\\fue")
