"""Run a ready-made program as `PROGRAM case eml chk`, and judge it by its reports."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from msgspec import Struct

from harness import storage
from harness.check.reference import as_differences, printed_gaps, report_gaps
from harness.check.verdict import explain
from harness.errors import EvidenceError, FileError, UsageError
from harness.formats.out import read_out
from harness.parallel import in_parallel
from harness.suite.suite import Suite
from harness.values.finding import Case, Finding, Verdict
from harness.values.fit import Fit
from harness.values.reference import Report
from harness.values.run import PROGRAM_PREFIX

_FAILURE_BYTES = 300


class Program(Struct, frozen=True):
    name: str
    command: tuple[str, ...]
    files: dict[str, str]  # the hash of each file that the command names


def find_program(text: str) -> Program:
    """A path, a name on PATH, or a command such as `wine fue.exe`."""
    try:
        words = [text] if Path(text).is_file() else shlex.split(text)
    except ValueError as error:
        raise UsageError(f"--binary {text!r} is not a command: {error}") from error
    first = words and (shutil.which(words[0]) or shutil.which(Path(".", words[0]).absolute()))
    if not first:
        raise UsageError(f"--binary {text!r} is not a program that can be run")
    # It runs in a scratch folder, where relative paths would lead nowhere.
    command = [str(Path(w).absolute()) if Path(w).is_file() else w for w in (first, *words[1:])]
    files = [path for path in map(Path, command) if path.is_file()]
    hashes = {f.name: storage.sha256(storage.read_bytes(f, storage.MAX_STORE_BYTES)) for f in files}
    return Program(files[-1].name, tuple(command), hashes)


def judge_program(suite: Suite, program: Program) -> list[Finding]:
    """On every case that has a whole report as its reference."""
    cases = [c for c in suite.cases if c.model and c.reference and c.reference.report.estimates]
    if not cases and not any(case.absence == "unavailable" for case in suite.cases):
        raise EvidenceError(f"there is no preserved report to compare {program.name} with")
    lab, running = suite.session.lab, set[subprocess.Popen[bytes]]()
    with lab.progress.task(program.name, len(cases)) as advance:

        def judged(case: Case) -> tuple[Finding, str]:
            outcome, words = _run(program, suite.bank.content(case.name), lab.timeout, running)
            advance()
            return _judge(suite, case, PROGRAM_PREFIX + program.name, outcome), words

        try:
            results = in_parallel(judged, cases, lab.jobs)
        finally:
            for process in list(running):
                _kill(process)
    # Its words may hold private paths, so they go to the terminal and not into the evidence.
    if words := next((words for _, words in results if words), None):
        lab.progress.announce(f"{program.name} failed, saying: {words}")
    return [finding for finding, _ in results]


def _run(
    program: Program, content: bytes, timeout: float, running: set[subprocess.Popen[bytes]]
) -> tuple[Report | Fit, str]:
    """Its report, or a fit that says why there is none, with its last words."""
    displays = ("DISPLAY", "WAYLAND_DISPLAY")
    environment = {name: value for name, value in os.environ.items() if name not in displays}
    with tempfile.TemporaryDirectory(prefix="fue-harness-") as folder:
        Path(folder, "case.inp").write_bytes(content)
        with tempfile.TemporaryFile(dir=folder) as errors:
            try:
                process = subprocess.Popen(
                    [*program.command, "case", "eml", "chk"],
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=errors,
                    process_group=0,
                )
            except OSError as error:
                raise EvidenceError(f"cannot run {program.name}: {error.strerror}") from error
            running.add(process)
            try:
                process.wait(timeout)  # its exit code means nothing: a good fit may give 1
                return read_out(storage.read_bytes(Path(folder, "case.out")), "case.out"), ""
            except subprocess.TimeoutExpired:
                return Fit("timeout", "no answer within the time limit"), ""
            except FileError:
                errors.seek(max(0, errors.seek(0, os.SEEK_END) - _FAILURE_BYTES))
                words = " ".join(errors.read().decode(errors="replace").split())
                return Fit("crash", f"exit {process.returncode} without a whole report"), words
            finally:
                _kill(process)
                running.discard(process)


def _kill(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _judge(suite: Suite, case: Case, build: str, outcome: Report | Fit) -> Finding:
    assert case.model and case.reference
    reference, names, note = case.reference.report, case.model.parameter_names(), ""
    if isinstance(outcome, Report):
        fit, gaps = outcome.as_fit(), report_gaps(reference, names, outcome)
        if outcome.finite_differences != reference.finite_differences:
            note = "its standard errors are of another kind, and not compared"
    else:
        fit, gaps = outcome, printed_gaps(reference, names, outcome, None)
    found = as_differences("program", reference, fit, gaps)
    known = suite.known.get((case.name, build), ())
    explained, gone, unexplained = explain(case, build, fit, {"program": found}, known)
    verdict: Verdict = (
        "regression" if unexplained else "fixed" if gone else "known" if explained else "agrees"
    )
    bugs = tuple(explained or gone)
    return Finding(
        case,
        build,
        verdict,
        fit,
        differences=found,
        unexplained=tuple(unexplained),
        bugs=bugs,
        note=note,
    )
