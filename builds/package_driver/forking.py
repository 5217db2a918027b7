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
import traceback
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple, NoReturn

from batch import Batch
from job import IMPORT_SECONDS, Job, Package
from machine import libc
from replies import IN_IMPORT, Ending, divert_output, last_words, reply

MEMORY_BYTES = 4096 << 20
PR_SET_PDEATHSIG = 1


class Worker(NamedTuple):
    number: int
    pid: int
    folder: Path
    received: bytearray


def answer(batch: Batch, out: BinaryIO) -> int:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # a lower limit is in force already
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    gc.disable()  # until it is frozen: a collection would copy every page of a fork
    errors = os.dup(2)
    to_parent = imported_in_child(len(batch.requests), out)
    divert_output(words := batch.scratch / "words")
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(IMPORT_SECONDS)
    package = Package(batch.package, batch.withhold_extension, words)
    signal.alarm(0)
    os.write(to_parent, b".")
    sys.stdout.flush()
    os.dup2(errors, 2)
    gc.freeze()
    gc.enable()
    return serve(package, batch, out)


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


def reap(worker: Worker) -> bytes:
    _, status, usage = os.wait4(worker.pid, 0)
    words = last_words(worker.folder / "words")
    shutil.rmtree(worker.folder, ignore_errors=True)
    seconds = usage.ru_utime + usage.ru_stime
    return reply(worker.number, ending(status), seconds, words, bytes(worker.received))


def ending(status: int) -> Ending:
    return Ending(os.WTERMSIG(status) if os.WIFSIGNALED(status) else 0, os.WEXITSTATUS(status))


def serve(package: Package, batch: Batch, out: BinaryIO) -> int:
    start_timer = partial(signal.setitimer, signal.ITIMER_REAL, batch.seconds)
    workers: dict[int, Worker] = {}
    waiting, parent, events = list(enumerate(batch.requests))[::-1], os.getpid(), select.poll()
    events.register(out, 0)  # reports an error once the harness is gone
    while waiting or workers:
        while waiting and len(workers) < batch.jobs:
            index, request = waiting.pop()
            (folder := batch.scratch / str(index)).mkdir()
            reader, writer = os.pipe()
            if not (pid := os.fork()):
                out.close()
                work(Job(package, os.fdopen(writer, "wb"), start_timer), request, folder, parent)
            os.close(writer)
            workers[reader] = Worker(index, pid, folder, bytearray())
            events.register(reader, select.POLLIN)
        for reader, _ in events.poll():
            if reader not in workers:
                return 70
            if chunk := os.read(reader, 1 << 16):
                workers[reader].received.extend(chunk)
                continue
            events.unregister(reader)
            os.close(reader)
            out.write(reap(workers.pop(reader)))
            out.flush()
    return 0


def imported_in_child(count: int, out: BinaryIO) -> int:
    """Returns in a child, which writes to the pipe that is returned once it has the package.

    The parent stays behind, to answer for it if the import ends the process.
    """
    reader, writer = os.pipe()
    if not (pid := os.fork()):
        libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        return writer
    os.close(writer)
    survived = os.read(reader, 1)
    _, status = os.waitpid(pid, 0)
    if survived:
        os._exit(os.waitstatus_to_exitcode(status) % 256)
    for index in range(count):
        out.write(reply(index, ending(status), 0.0, IN_IMPORT, b""))
    out.flush()
    os._exit(0)
