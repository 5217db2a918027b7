"""Outside Linux: each worker process answers requests until one ends it.

Windows has no fork, and the system libraries of macOS do not survive one. A worker takes seconds
to start. So it keeps its libraries, and imports only the package anew for each request. A crash or
a hang costs that request and that worker.
"""

import faulthandler
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

from batch import Batch
from job import EXTENSION, IMPORT_SECONDS, ImportedPackage, Job
from replies import IN_IMPORT, Ending, divert_output, last_words, reply

T = TypeVar("T")
READY = b"ready\n"
DONE = b"done "  # and the CPU seconds
# The harness knows a death by its signal on Linux, so that a crash is the same fault on both.
SIGALRM, SIGABRT = 14, 6
SIGNALS = {
    0xC0000005: signal.SIGSEGV,  # access violation
    0xC00000FD: signal.SIGSEGV,  # stack overflow
    0xC000001D: signal.SIGILL,
    0xC0000094: signal.SIGFPE,  # integer division by zero
    0xC0000374: SIGABRT,  # corrupt heap
    0xC0000409: SIGABRT,  # abort()
}


class WorkerAnswer(NamedTuple):
    """The parts of a reply."""

    ending: Ending
    cpu_seconds: float
    last_words: str
    sent: bytes


class Worker:
    """A process that runs `work`."""

    def __init__(self, package: Path, withhold_extension: bool, scratch: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        settings = [str(package), withhold_extension]
        starting = (
            f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!a}); "
            f"import spawning; spawning.work(*{settings!a})"
        )
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-c", starting],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin, self.process.stdout
        self.is_alive = self.answers.readline() == READY
        self.is_used = False

    def ask(self, request: bytes, seconds: float) -> WorkerAnswer:
        if not self.is_alive:
            return WorkerAnswer(self.ending(), 0.0, IN_IMPORT, b"")
        self.is_used, sent = True, b""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        self.requests.write(b"%s %r %s\n" % (folder.name.encode(), seconds, request))
        self.requests.flush()
        for line in self.answers:
            if line.startswith(DONE):
                shutil.rmtree(folder, ignore_errors=True)
                return WorkerAnswer(Ending(), float(line.removeprefix(DONE)), "", sent)
            sent += line
        self.is_alive = False
        return WorkerAnswer(self.ending(), 0.0, last_words(folder / "words"), sent)

    def ending(self) -> Ending:
        code = self.process.wait()
        if last_words(self.folder / "timed-out"):
            return Ending(signal=SIGALRM)
        if code in SIGNALS:
            return Ending(signal=SIGNALS[code])
        if code < 0:  # as POSIX reports a signal
            return Ending(signal=-code)
        return Ending(exit_code=code)

    def close(self) -> None:
        self.process.communicate()


def answer(package: Path, batches: Iterator[Batch], scratch: Path, out: BinaryIO) -> int:
    idle: deque[Worker] = deque()
    for batch in batches:
        serve(batch, partial(Worker, package, batch.withhold_extension, scratch), idle, out)
    for worker in idle:
        worker.close()
    return 0


def serve(
    batch: Batch, new_worker: Callable[[], Worker], idle: deque[Worker], out: BinaryIO
) -> None:
    """Takes the workers that earlier batches left in `idle`, and leaves its own there."""
    waiting, writing = deque(enumerate(batch.requests)), threading.Lock()

    def keep_one_busy() -> None:
        worker = take(idle) or new_worker()
        while entry := take(waiting):
            if worker.is_used and not worker.is_alive:
                worker = new_worker()
            index, request = entry
            follows_others = worker.is_used
            result = worker.ask(request, batch.seconds)
            # An earlier request may have damaged the process, so a crash must repeat in a new one.
            if follows_others and not worker.is_alive and result.ending.signal != SIGALRM:
                worker = new_worker()
                result = worker.ask(request, batch.seconds)
            with writing:
                out.write(reply(index, *result))
                out.flush()
        idle.append(worker)

    with ThreadPoolExecutor(batch.jobs) as pool:
        for thread in [pool.submit(keep_one_busy) for _ in range(batch.jobs)]:
            thread.result()


def take(waiting: deque[T]) -> T | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


# ---- In the worker ----


class ReadOnce:
    """Finds and reads each module of the package once, since files are slow under Wine."""

    def __init__(self) -> None:
        self._specs: dict[str, ModuleSpec | None] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None, _: object = None
    ) -> ModuleSpec | None:
        if not in_package(name):
            return None
        if name not in self._specs:
            spec = self._specs[name] = PathFinder.find_spec(name, path)
            if spec and isinstance(spec.loader, SourceFileLoader):
                vars(spec.loader)["get_code"] = cache(spec.loader.get_code)
        return self._specs[name]


def in_package(module: str) -> bool:
    return module.partition(".")[0] == "fue"


def work(package_folder: str, withhold_extension: bool) -> None:
    home = Path.cwd()
    sys.meta_path.insert(0, ReadOnce())
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # This timer is a thread in C, so it ends the process even while the engine holds the GIL.
    limit = partial(
        faulthandler.dump_traceback_later, exit=True, file=(home / "timed-out").open("w")
    )

    def import_package() -> ImportedPackage:
        limit(IMPORT_SECONDS)
        divert_output(home / "words")
        for name in list(sys.modules):
            if in_package(name) and name != EXTENSION:
                del sys.modules[name]
        package = ImportedPackage(Path(package_folder), withhold_extension, home / "words")
        faulthandler.cancel_dump_traceback_later()
        return package

    package = import_package()
    answers.write(READY)
    answers.flush()
    for line in requests:
        folder, seconds, request = line.split(b" ", 2)
        os.chdir(home / folder.decode())
        divert_output(Path("words"))
        started = time.process_time()
        limit(float(seconds))
        Job(package, answers).run(json.loads(request))
        cpu_seconds = time.process_time() - started
        os.chdir(home)
        package = import_package()
        answers.write(b"%s%f\n" % (DONE, cpu_seconds))
        answers.flush()
    os._exit(0)
