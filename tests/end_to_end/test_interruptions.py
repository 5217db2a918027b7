"""Ctrl-C and kill -9: nothing is left running, nothing is torn, and the next run works."""

import contextlib
import os
import signal
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from tests.support import (
    COUNTED_FROM_1,
    LOWER,
    ROOT,
    SSE2_AND_X87,
    cli,
    records,
    serving,
    start,
    wait_for,
    when_fitting,
)

pytestmark = pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL], ids=["int", "kill"])
# No outside observer could hit the moment between writing a file and renaming it.
SIGNALLED_WHILE_WRITING = """
import os
sent, left, fsync = {sent:d}, {write}, os.fsync
def counting(descriptor):
    global left
    left -= os.readlink(f"/proc/self/fd/{{descriptor}}").startswith(os.getcwd())
    if not left:
        os.kill(os.getpid(), sent)
    fsync(descriptor)
os.fsync = counting
"""


def processes(mark):
    """The names of the live processes that inherited a marked PATH."""
    names = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if mark.encode() in (folder / "environ").read_bytes():
                names.append((folder / "comm").read_text().strip())
    return names


def interrupt(run, sent):
    run.send_signal(sent)
    text = run.communicate()[0]
    assert run.returncode == (130 if sent == signal.SIGINT else -sent), text
    assert "Traceback" not in text
    assert "PASSED" not in text


@pytest.mark.parametrize("busy", ["cc1", "driver"])
def test_during_a_compile_or_a_fit(workspace, engine, sent, busy):
    mark = f"/{os.urandom(8).hex()}"
    edit = ("fue_api.c", "spec->chkma       = 1;", f"spec->chkma = 1; /* {mark[1:]} */")
    folder = engine(edit if busy == "cc1" else when_fitting(70, "for (;;);"))
    options = ("run", "-b", "sse2", "--engine", folder)
    run = start(*options, cwd=workspace, PATH=f"{os.environ['PATH']}:{mark}")
    wait_for(lambda: sum(name.startswith(busy) for name in processes(mark)) > (busy == "driver"))
    interrupt(run, sent)
    wait_for(lambda: not processes(mark), seconds=20)
    cli(*(options if busy == "cc1" else options[:3]), cwd=workspace)


def test_during_a_fit_in_docker(workspace, engine, sent, docker_client):
    seconds = 10_000 + os.getpid() % 100_000  # marks this run's driver
    folder = engine(when_fitting(70, "for (;;);"))
    run = start(
        "run",
        "-b",
        "x87",
        "--backend",
        "docker",
        "--engine",
        folder,
        "--timeout",
        seconds,
        cwd=workspace,
    )

    def fitting():
        for container in docker_client.api.containers(filters={"label": "fue-harness"}):
            with contextlib.suppress(OSError):
                if f" {seconds}.0" in str(docker_client.api.top(container["Id"])):
                    return container["Id"]
        return None

    container = wait_for(fitting, seconds=300)
    interrupt(run, sent)
    wait_for(lambda: not docker_client.api.containers(all=True, filters={"id": container}))


def test_during_a_download(sent, tmp_path):
    asked, done = threading.Event(), threading.Event()

    class Stalling(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n** half a file")
            asked.set()
            done.wait(60)

    with serving(Stalling) as url:
        variables = {"FUE_HARNESS_ARCHIVE": url, "FUE_HARNESS_CACHE": tmp_path / "cache"}
        run = start("mirror", tmp_path / "copy", cwd=ROOT, **variables)
        assert asked.wait(60)
        interrupt(run, sent)
        done.set()
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("write", [1, 2])
def test_during_a_filing_or_an_accept(workspace, engine, sent, write):
    def cut_short(*arguments):
        prelude = SIGNALLED_WHILE_WRITING.format(sent=sent, write=write)
        assert cli(*arguments, prelude=prelude, cwd=workspace, code=None).code in (130, -9)

    cut_short("run", "-b", "x87", "--engine", engine(LOWER))
    cli("bugs", "check", cwd=workspace)
    cli(
        "run", "-b", "x87", "--engine", engine(LOWER), cwd=workspace, code=1, says="A lower optimum"
    )
    assert len(records(workspace)) == 1

    options = (*SSE2_AND_X87, "--engine", engine(COUNTED_FROM_1))
    cut_short("accept", *options, "--reason", "counted from 1")
    verdicts = [
        r["verdict"] for r in cli("run", *options, "--json", cwd=workspace, code=1).json["results"]
    ]
    assert verdicts == ["regression"] * 6
    cli("accept", *options, "--reason", "counted from 1", cwd=workspace)
    cli("run", *options, cwd=workspace)
