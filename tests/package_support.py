"""Run the package's driver on the installed fue, or on a copy of it with edits."""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.bank.cases import load_file
from harness.subjects import package_protocol, protocol
from harness.values.fit import Request
from tests.support import ROOT

DRIVER = ROOT / "harness/drivers/package-driver"
INSTALLED = Path(importlib.util.find_spec("fue").origin).parents[1]


def request_for(name):
    path = ROOT / "series" / f"{name}.inp"
    return Request(load_file(path).model, content=path.read_bytes())


def edited_package(folder, **endings):
    """A copy whose modules, by name, have these lines added at their ends."""
    shutil.copytree(INSTALLED / "fue", folder / "fue")
    for entry in INSTALLED.glob("fue[-.]*"):
        (folder / entry.name).symlink_to(entry)
    for module, lines in endings.items():
        with (folder / "fue" / f"{module}.py").open("a") as file:
            file.write(f"\n{lines}\n")
    return folder


def started_driver(folder, lines, package=INSTALLED, seconds=60, **options):
    """At work on one batch, after which it ends."""
    (folder / "requests").write_bytes(package_protocol.batch(lines, **options))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, DRIVER, package]
    driver = subprocess.Popen(command, cwd=folder, process_group=0, **pipes)
    with driver.stdin:
        driver.stdin.write(f"requests 2 {seconds}\n".encode())
    return driver


def replies(lines, *arguments, **options):
    with (
        tempfile.TemporaryDirectory() as folder,
        started_driver(Path(folder), lines, *arguments, **options) as driver,
    ):
        printed = driver.stdout.read().strip()
    assert driver.returncode == 0
    return sorted(map(protocol.decode_reply, printed.splitlines()), key=lambda reply: reply.index)


def package_calls(names, *arguments, **options):
    """By name: the model, the fit and the package's calls."""
    requests = list(map(request_for, names))
    answers = replies(map(package_protocol.encode, requests), *arguments, **options)
    return {
        name: (request.model, *package_protocol.read_calls(reply, request.model))
        for name, request, reply in zip(names, requests, answers, strict=True)
    }
