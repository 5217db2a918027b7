"""The harness's driver for the fue package.  SPDX-License-Identifier: GPL-2.0-or-later

    python package_driver.py PACKAGE_DIR REQUESTS JOBS SECONDS

REQUESTS holds lines of JSON, laid out by harness/subjects/package_wire.py, and is deleted. The
package is imported once, and each request runs in a fork of that untouched state, so a crash, a
hang or a global that was left changed costs that request alone. Each answer is one line of JSON
on stdout, in the order in which they finish.
"""

import contextlib
import ctypes
import dis
import gc
import importlib
import importlib.metadata
import io
import json
import math
import os
import resource
import select
import signal
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, NoReturn

EXTENSION = "fue._fue_engine"
IMPORT_SECONDS = 120
MEMORY_BYTES = 4096 << 20
LAST_WORDS = 300
PR_SET_PDEATHSIG = 1
SCALARS = ("loglik", "sigma2", "aic", "bic", "gnorm", "sgrad")
COUNTS = ("termcode", "niter", "restarts")
FORECASTS = ("level", "diff1", "seasonal_diff")

Json = dict[str, Any]
libc = ctypes.CDLL(None)


# ---- The package's objects, as JSON ----


def number(value: Any) -> float | str:
    return float(value) if math.isfinite(value) else repr(float(value))


def numbers(values: Any) -> list[float | str]:
    plain: list[Any] = values.ravel().tolist() if hasattr(values, "ravel") else list(values)
    return plain if math.isfinite(sum(plain)) else list(map(number, plain))


def coefficients(values: Iterable[float], flags: Iterable[bool]) -> list[Json]:
    return [{"value": number(v), "free": bool(f)} for v, f in zip(values, flags, strict=True)]


def input_as_json(entry: Any) -> Json:
    return {
        "kind": {"pulse": "impulse", "custom": "regressor"}.get(entry.type, entry.type),
        "omega": coefficients(entry.omega, entry.omega_free),
        "delta": coefficients(entry.delta, entry.delta_free),
        "at": entry.at,
        "harmonic": number(entry.harmonic) if entry.type in ("cos", "sin") else 0,
        "values": numbers(entry.data) if entry.type == "custom" else [],
    }


def model_as_json(model: Any) -> Json:
    """In the shape of the harness's own Model."""

    def factors(name: str) -> list[Json]:
        values = getattr(model, name)
        flags = getattr(model, f"{name}_free") or [[True] * len(factor) for factor in values]
        return [{"coefficients": coefficients(*pair)} for pair in zip(values, flags, strict=True)]

    def fixed(name: str) -> list[Json]:
        return [
            {"coefficients": coefficients([f.coef], [f.free]), "frequency": number(f.freq)}
            for f in getattr(model, name)
        ]

    series, horizon = model.series, getattr(model, "_fuf_horizon", None)
    return {
        "data": numbers(series.data),
        "period": series.freq,
        "dated": not series.numbering,
        "first_year": series.start[0],
        "first_period": series.start[1],
        "name": series.name,
        "inputs": list(map(input_as_json, model.interventions)),
        "ar": factors("ar"),
        "yearly_ar": factors("ar_s"),
        "ma": factors("ma"),
        "yearly_ma": factors("ma_s"),
        "fixed_ar": fixed("ar_f"),
        "fixed_ma": fixed("ma_f"),
        "mean": coefficients([model.mu0], [model.estimate_mu])[0],
        "box_cox": number(model.boxlam),
        "differences": model.d,
        "yearly_differences": model.D,
        "yearly_factors": [frequency for frequency, flag in enumerate(model.ifadf) if flag],
        "bands": number(getattr(model, "cbands", 0)),
        "scale": number(model.refactor),
        "forecast": None if horizon is None else [horizon, number(model._fuf_sigma2)],
    }


def result_as_json(fields: Json) -> Json:
    """Old releases lack some fields."""
    given = {name: value for name, value in fields.items() if value is not None}
    return {
        **{name: number(given[name]) for name in SCALARS if name in given},
        **{name: int(given[name]) for name in COUNTS if name in given},
        "converged": bool(given.get("converged")),
        "se_method": given.get("se_method", ""),
        "estimates": numbers(given["params"]),
        "std_errors": numbers(given["std_errors"]),
        "covariance": numbers(given["cov_matrix"]),
        "residuals": numbers(given["residuals"]),
    }


def forecast_as_json(forecast: Any) -> Json:
    names = (name + suffix for name in FORECASTS for suffix in ("", "_std"))
    return {name: numbers(getattr(forecast, name)) for name in names}


def failure_as_json(error: BaseException) -> Json:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    inside = [f for f in frames if f.f_globals.get("__name__", "").partition(".")[0] == "fue"]
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    raising = last and dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return {
        "own_words": bool(raising and frames[-1] in inside),
        "kind": type(error).__name__,
        "function": inside[-1].f_code.co_name if inside else "",
        "message": " ".join(str(error).split())[:LAST_WORDS],
    }


# ---- One request ----


def arithmetic() -> str:
    """The floating-point modes that differ from those with which a process starts."""
    flushes = sys.float_info.min / 4 * 4 != sys.float_info.min
    return ", ".join(["flush-to-zero"] * flushes + ["directed rounding"] * bool(libc.fegetround()))


class Package:
    """The imported package, and what importing it did."""

    def __init__(self, folder: Path, withhold: bool, words: Path) -> None:
        self.folder, self.words = folder, words
        self.failure: Json | None = None
        sys.path[0] = str(folder)
        if withhold:
            sys.modules[EXTENSION] = None  # type: ignore[assignment]
        try:
            self.fue = importlib.import_module("fue")
            if not Path(self.fue.__file__ or "").is_relative_to(folder):
                raise ImportError("the folder does not hold the package fue")
        except (Exception, SystemExit) as error:
            self.failure = failure_as_json(error)
            return
        # The package imports these at its first fit, which would be once for every fork. If one
        # fails, it fails again there.
        for name in (EXTENSION, "fue._engine", "fue.cast_us"):
            with contextlib.suppress(Exception):
                importlib.import_module(name)


def joined(sent: bytes) -> bytes:
    """A job's lines as one object, with the last of each name."""
    lines = sent.split(b"\n")[:-1]  # the last is empty, or was cut off
    return b"{%s}" % b",".join({line.partition(b":")[0]: line for line in lines}.values())


class Job:
    """Each step is sent as it ends, so that a death leaves the earlier ones."""

    def __init__(self, package: Package, pipe: BinaryIO, seconds: float) -> None:
        self.package, self.pipe, self.seconds = package, pipe, seconds
        self.models: dict[str, Any] = {}

    def send(self, name: str, value: object) -> None:
        self.pipe.write(f'"{name}":{json.dumps(value, separators=(",", ":"))}\n'.encode())
        self.pipe.flush()

    def step(self, name: str, call: Callable[..., object], *arguments: object) -> bool:
        self.send("running", name)
        try:
            self.send(name, {"value": call(*arguments)})
        except Exception as error:
            self.send(name, {"failure": failure_as_json(error)})
            return False
        return True

    def run(self, request: Json) -> None:
        if request["task"] == "in turn":  # as users fit them: one after another, in one process
            turns = b",".join(map(self.turn, request["requests"]))
            self.pipe.write(b'"turns":[%s]\n' % turns)
            self.pipe.flush()
            return
        signal.setitimer(signal.ITIMER_REAL, self.seconds)
        Path("case.inp").write_bytes(request["content"].encode("latin-1"))
        lines = self.watch(request.get("watch", ()))
        if self.package.failure:
            self.send("import_failure", self.package.failure)
        elif request["task"] == "probe":
            self.step("probe", self.probe)
        elif self.step("load", self.load, "case.inp"):
            if self.step("fit", self.fit, "case.inp") and request["task"] != "fit":
                self.deliver(self.models["case.inp"], request["horizon"])
            elif result := self.models["case.inp"]._result:
                self.send("ifault", int(result.ifault))
        self.send("lines", [*lines])
        self.send("running", "")

    def turn(self, request: Json) -> bytes:
        Job(self.package, sent := io.BytesIO(), self.seconds).run(request)
        return joined(sent.getvalue())

    def watch(self, modules: Iterable[str]) -> set[tuple[str, int]]:
        """The set gains each line of these modules as it is executed."""
        names = {str(self.package.folder / name): name for name in modules}
        lines: set[tuple[str, int]] = set()

        def note(frame: Any, *_: object) -> Any:
            if name := names.get(frame.f_code.co_filename):
                lines.add((name, frame.f_lineno))
            return name and note

        sys.settrace(note if names else None)
        return lines

    def deliver(self, model: Any, horizon: int) -> None:
        errors = numbers(model._result.std_errors)
        self.step("forecast", lambda: forecast_as_json(model.forecast(horizon)))
        self.step("write_out", self.write, model.write_out, "case.out")
        written = self.step("write_pre", self.write, model.write_pre, "case.pre")
        # After the writers, since it replaces the model's result.
        if self.step("forecast_fuf", lambda: forecast_as_json(model.forecast_fuf(horizon))):
            self.step("kept_fit", lambda: numbers(model.std_errors) == errors)
        if written and self.step("reload", self.load, "case.pre"):
            self.step("refit", lambda: number(self.models["case.pre"].fit()._result.loglik))

    def load(self, name: str) -> Json:
        _, self.models[name] = self.package.fue.load(name)
        return model_as_json(self.models[name])

    def write(self, writer: Callable[[str], object], name: str) -> str:
        writer(name)
        return Path(name).read_text(errors="replace")

    def fit(self, name: str) -> Json:
        """The result, and each search behind it as the engine returned it."""
        model, binding, searches = self.models[name], importlib.import_module("fue._engine"), []
        estimate = binding.estimate

        def watched(*arguments: Any, **options: Any) -> Any:
            raw = estimate(*arguments, **options)
            if not raw["ifault"]:
                searches.append(result_as_json({**raw, "residuals": ()}))
            return raw

        vars(binding)["estimate"] = watched
        try:
            with warnings.catch_warnings(record=True) as said:
                model.fit()
        finally:
            vars(binding)["estimate"] = estimate
        return result_as_json(vars(model._result)) | {
            "searches": searches,
            "warned": bool(said),
            "extension_loaded": bool(sys.modules.get(EXTENSION)),
        }

    def probe(self) -> Json:
        fue, called = self.package.fue, set()

        def watch(_: object, event: str, function: Any) -> None:
            if event == "c_call":
                called.add(function.__name__)

        _, model = fue.load("case.inp")
        sys.setprofile(watch)
        try:
            model.fit()
        finally:
            sys.setprofile(None)
        sys.stdout.flush()
        found = [*importlib.metadata.distributions(name="fue", path=[str(self.package.folder)])]
        return {
            "engine": "c" if "fue_estimate" in called else "python",
            "claimed_engine": fue.engine_backend() if hasattr(fue, "engine_backend") else "",
            "version": str(getattr(fue, "__version__", "")),
            "metadata_version": next((entry.version for entry in found), ""),
            "said": "".join(
                path.read_text(errors="replace") for path in (self.package.words, Path("words"))
            ),
            "arithmetic": arithmetic(),
            "cpuinfo": Path("/proc/cpuinfo").read_text().partition("\n\n")[0],
            "libc": os.confstr("CS_GNU_LIBC_VERSION") or "",
            "broken": self.broken(point for entry in found for point in entry.entry_points),
        }

    def broken(self, commands: Iterable[importlib.metadata.EntryPoint]) -> dict[str, str]:
        """Of what ships and no fit loads, the modules must compile and the commands load."""
        folder, errors = self.package.folder, {}
        loaded = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
        checks: dict[str, Callable[[], object]] = {
            name: partial(compile, (folder / name).read_bytes(), name, "exec")
            for name in sorted(str(path.relative_to(folder)) for path in folder.glob("fue/**/*.py"))
            if str(folder / name) not in loaded
        }
        for name, check in (checks | {f"command {c.name}": c.load for c in commands}).items():
            try:
                check()
            except Exception as error:
                errors[name] = "{kind}: {message}".format(**failure_as_json(error))
        return errors


# ---- Processes ----


class Worker(NamedTuple):
    number: int
    pid: int
    folder: Path
    received: bytearray


def divert_output(path: Path) -> None:
    words = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(words, 1)
    os.dup2(words, 2)
    os.close(words)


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
    words = worker.folder / "words"
    with words.open("a+b") as file:
        file.seek(max(0, file.tell() - LAST_WORDS))
        last_words = file.read().decode(errors="replace")
    for path in worker.folder.iterdir():
        with contextlib.suppress(OSError):
            path.unlink()
    seconds = usage.ru_utime + usage.ru_stime
    return reply(worker.number, status, seconds, last_words, joined(bytes(worker.received)))


def reply(index: int, status: int, cpu_seconds: float, last_words: str, answer: bytes) -> bytes:
    head = {
        "index": index,
        "signal": os.WTERMSIG(status) if os.WIFSIGNALED(status) else 0,
        "exit_code": os.WEXITSTATUS(status),
        "cpu_seconds": cpu_seconds,
        "last_words": last_words,
    }
    return b'%s,"answer":%s}\n' % (json.dumps(head)[:-1].encode(), answer)


def serve(
    package: Package, requests: list[bytes], jobs: int, seconds: float, scratch: Path, out: BinaryIO
) -> int:
    workers: dict[int, Worker] = {}
    waiting, parent, events = list(enumerate(requests))[::-1], os.getpid(), select.poll()
    events.register(out, 0)  # reports an error once the harness is gone
    while waiting or workers:
        while waiting and len(workers) < jobs:
            index, request = waiting.pop()
            (folder := scratch / str(index)).mkdir()
            reader, writer = os.pipe()
            if not (pid := os.fork()):
                out.close()
                work(Job(package, os.fdopen(writer, "wb"), seconds), request, folder, parent)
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
        out.write(reply(index, status, 0.0, "while the package was imported", b"{}"))
    out.flush()
    os._exit(0)


def main(arguments: list[str]) -> int:
    if len(arguments) != 4:
        print("usage: package_driver.py PACKAGE_DIR REQUESTS JOBS SECONDS", file=sys.stderr)
        return 64
    folder, file = Path(arguments[0]).resolve(), Path(arguments[1]).resolve()
    options, *requests = file.read_bytes().splitlines()
    file.unlink()
    os.environ.update(OPENBLAS_NUM_THREADS="1", MPLBACKEND="Agg")  # threads do not survive a fork
    os.environ["MPLCONFIGDIR"] = str(file.parent / "matplotlib")  # and not the user's
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # a lower limit is in force already
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    vars(warnings)["formatwarning"] = lambda message, *_: f"{message}\n"  # without a path
    gc.disable()  # until it is frozen: a collection would copy every page of a fork
    out, errors = os.fdopen(os.dup(1), "wb"), os.dup(2)
    to_parent = imported_in_child(len(requests), out)
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        divert_output(words := Path(scratch, "words"))
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(IMPORT_SECONDS)
        package = Package(folder, json.loads(options)["withhold_extension"], words)
        signal.alarm(0)
        os.write(to_parent, b".")
        sys.stdout.flush()
        os.dup2(errors, 2)
        gc.freeze()
        gc.enable()
        jobs, seconds = max(1, int(arguments[2])), float(arguments[3])
        return serve(package, requests, jobs, seconds, Path(scratch), out)


if __name__ == "__main__":
    os._exit(main(sys.argv[1:]))  # unloading numpy and scipy takes as long as several fits
