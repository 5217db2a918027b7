"""On Linux: import the package once, and answer each request in a fork of that state.

So a crash, a hang or a global that was left changed costs that request alone.
"""

import contextlib
import gc
import json
import os
import resource
import select
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NoReturn

from batch import Batch
from job import IMPORT_SECONDS, ImportedPackage, Job
from machine import libc
from replies import IN_IMPORT, Ending, divert_output, last_words, reply

MEMORY_BYTES = 4096 << 20
COLLECT_AFTER = 500_000  # new objects; at the usual 700, importing a library is slower
POLL_MILLISECONDS = 100
PR_SET_PDEATHSIG = 1


@dataclass
class Fork:
    """A process that answers one request."""

    number: int
    pid: int
    folder: Path
    deadline: float
    answers: BinaryIO  # a file, since each write to a pipe would wake the driver
    is_overdue: bool = False

    def has_ended(self) -> bool:
        """We keep its time, since the package could disable a timer in its own process."""
        if time.monotonic() > self.deadline:
            self.is_overdue = True
            os.kill(self.pid, signal.SIGKILL)
        return bool(os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))


def answer(folder: Path, batches: Iterator[Batch], scratch: Path, out: BinaryIO) -> int:
    first = next(batches, None)
    if not first:
        return 0
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # a lower limit is in force already
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    gc.disable()  # until it is frozen: a collection would copy every page of a fork
    errors = os.dup(2)
    to_parent = imported_in_child(len(first.requests), out)
    words = scratch / "words"
    divert_output(words)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(IMPORT_SECONDS)
    package = ImportedPackage(folder, first.withhold_extension, words)
    signal.alarm(0)
    os.write(to_parent, b".")
    sys.stdout.flush()
    os.dup2(errors, 2)
    gc.freeze()
    gc.set_threshold(COLLECT_AFTER)
    gc.enable()
    for batch in chain([first], batches):
        if not serve(package, batch, scratch, out):
            return 70
    return 0


def work(job: Job, request: bytes, folder: Path, parent: int) -> NoReturn:
    code = 1
    try:
        libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() == parent:
            os.chdir(folder)
            divert_output(folder / "words")
            job.run(json.loads(request))
            code = 0
    except SystemExit as leaving:
        code = leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def reap(worker: Fork) -> bytes:
    _, status, usage = os.wait4(worker.pid, 0)
    words = last_words(worker.folder / "words")
    shutil.rmtree(worker.folder, ignore_errors=True)
    seconds = usage.ru_utime + usage.ru_stime
    how = Ending(signal.SIGALRM) if worker.is_overdue and status else ending(status)
    with worker.answers:
        worker.answers.seek(0)
        return reply(worker.number, how, seconds, words, worker.answers.read())


def ending(status: int) -> Ending:
    return Ending(os.WTERMSIG(status) if os.WIFSIGNALED(status) else 0, os.WEXITSTATUS(status))


def serve(package: ImportedPackage, batch: Batch, scratch: Path, out: BinaryIO) -> bool:
    """Returns whether the harness is still there."""
    workers: dict[int, Fork] = {}
    waiting, events = list(enumerate(batch.requests))[::-1], select.poll()
    events.register(out, 0)  # reports an error once the harness is gone
    while waiting or workers:
        while waiting and len(workers) < batch.jobs:
            reader, worker = start(package, batch, scratch, out, *waiting.pop())
            workers[reader] = worker
            events.register(reader, select.POLLHUP)
        # A process that the package started may hold a worker's pipe open after that has ended.
        ended = {reader for reader, worker in workers.items() if worker.has_ended()}
        for reader, _ in events.poll(0 if ended else POLL_MILLISECONDS):
            if reader not in workers:
                return False
            ended.add(reader)
        for reader in ended:
            events.unregister(reader)
            os.close(reader)
            out.write(reap(workers.pop(reader)))
            out.flush()
    return True


def start(
    package: ImportedPackage, batch: Batch, scratch: Path, out: BinaryIO, index: int, request: bytes
) -> tuple[int, Fork]:
    """Returns the worker, with a pipe that is closed when it ends."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    answers = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115 (`reap` closes it)
    deadline = time.monotonic() + batch.seconds
    parent, (reader, writer) = os.getpid(), os.pipe()
    pid = os.fork()
    if not pid:
        out.close()
        os.register_at_fork(after_in_child=lambda: silence(answers.fileno(), writer))
        work(Job(package, answers), request, folder, parent)
    os.close(writer)
    return reader, Fork(index, pid, folder, deadline, answers)


def silence(*descriptors: int) -> None:
    """A process that the package forks must not answer in the worker's place."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(nowhere, descriptor)


def imported_in_child(count: int, out: BinaryIO) -> int:
    """Returns in a child, which writes to the pipe that is returned once it has the package.

    The parent stays behind, to answer for it if the import ends the process.
    """
    reader, writer = os.pipe()
    pid = os.fork()
    if not pid:
        libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        return writer
    os.close(writer)
    survived = os.read(reader, 1)
    _, status = os.waitpid(pid, 0)
    if os.getpgrp() == os.getpid():  # end any process that the package started and left running
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.killpg(0, signal.SIGTERM)
    if survived:
        os._exit(os.waitstatus_to_exitcode(status) % 256)
    for index in range(count):
        out.write(reply(index, ending(status), 0.0, IN_IMPORT, b""))
    out.flush()
    os._exit(0)
