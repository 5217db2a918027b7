"""A ready-made program, run as `PROGRAM case eml chk` and known by the reports that it writes."""

import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from harness import storage
from harness.errors import FileError, UsageError
from harness.formats.inp_writer import write_for_program
from harness.formats.out import read_out
from harness.parallel import in_parallel
from harness.subjects import protocol
from harness.subjects.core import cpu_name
from harness.subjects.hangs import GIVEN_UP, Hangs
from harness.subjects.subject import Pace, Subject
from harness.values.build import Arithmetic, Provenance
from harness.values.fit import REPORT, Fit, Request, Settings

# The program's whole group is killed when our end of its input closes, even by kill -9.
_WATCHED = 'exec 3<&0 </dev/null; ( (read _ <&3; kill -KILL 0) & ); exec "$@" 3<&-'
_LAST_BYTES = 300
PROGRAM = "program:"  # starts its name as a build, and its command as an engine of `diff`


class Program(Struct, frozen=True):
    """What `--binary` names."""

    name: str
    command: tuple[str, ...]
    files: dict[str, str]  # the hash of each file that the command names
    made_by: str | None = None

    def options(self, spell: Callable[[str], str]) -> tuple[str, ...]:
        words = (spell(word) if Path(word).is_absolute() else word for word in self.command)
        made_by = ("--made-by", self.made_by) if self.made_by else ()
        return ("--binary", shlex.join(words), *made_by)


def find_program(text: str, made_by: str | None = None, option: str = "--binary") -> Program:
    """A path, a name on PATH, or a command such as `wine fue.exe`."""
    if os.name != "posix":
        raise UsageError(f"{option} needs Linux or macOS", "On Windows, use WSL.")
    try:
        words = [text] if Path(text).is_file() else shlex.split(text)
    except ValueError as error:
        raise UsageError(f"{option} {text!r} is not a command: {error}") from error
    first = words and (shutil.which(words[0]) or shutil.which(Path(".", words[0]).absolute()))
    if not first:
        raise UsageError(f"{option} {text!r} is not a program that can be run")
    # It runs in a scratch folder, where relative paths would lead nowhere.
    command = [str(Path(w).absolute()) if Path(w).is_file() else w for w in (first, *words[1:])]
    files = [path for path in map(Path, command) if path.is_file()]
    hashes = {f.name: storage.sha256(storage.read_bytes(f, storage.MAX_STORE_BYTES)) for f in files}
    return Program(PROGRAM + files[-1].name, tuple(command), hashes, made_by)


@dataclass(frozen=True)
class ReadyMade(Subject):
    """A program on this machine."""

    program: Program
    nudges = 0  # with no source there is no control, so a band would pass nothing

    @property
    def arithmetic(self) -> str | None:
        return self.program.made_by

    def supports(self, request: Request) -> bool:
        others = replace(request.settings, likelihood=None, invertible=None)
        return others == Settings() and super().supports(request)

    def answer(self, requests: Sequence[Request], advance: Callable[[], None]) -> list[Fit]:
        last_words, hangs = [], Hangs()

        def one(place: int) -> Fit:
            if hangs.too_many:
                return GIVEN_UP
            with tempfile.TemporaryDirectory(prefix="fue-harness-") as name:
                fit = self._fit(requests[place], folder := Path(name))
                if fit.status == "crash":
                    last_words.append((folder / "errors").read_bytes()[-_LAST_BYTES:])
            if fit.status == "timeout":
                hangs.add(place)
            advance()
            return fit

        fits = in_parallel(one, range(len(requests)), self.pace.jobs)
        # Its words may hold private paths, so they go to the terminal and not into the evidence.
        words = next(filter(None, last_words), b"").decode(errors="replace").split()
        if words:
            self.pace.progress.announce(f"{self.name} failed, saying: {' '.join(words)}")
        return fits

    def _fit(self, request: Request, folder: Path) -> Fit:
        (folder / "case.inp").write_text(write_for_program(request.model))
        likelihood = "aml" if request.settings.likelihood == "approximate" else "eml"
        check = "nochk" if request.settings.invertible is False else "chk"
        displays = ("DISPLAY", "WAYLAND_DISPLAY")
        with (
            (folder / "errors").open("wb") as errors,
            subprocess.Popen(
                ["sh", "-c", _WATCHED, "sh", *self.program.command, "case", likelihood, check],
                cwd=folder,
                env={name: value for name, value in os.environ.items() if name not in displays},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                process_group=0,
            ) as process,
        ):
            try:
                code = process.wait(self.pace.timeout)
            except subprocess.TimeoutExpired:
                return Fit("timeout", "no answer within the time limit")
        # Without a display, the C program exits 1 after a good report.
        if code not in (0, 1):
            return Fit("crash", protocol.ending(-code, code))
        try:
            content = storage.read_bytes(folder / "case.out")
            fit = read_out(content, "case.out").as_fit()
        except FileError:
            return Fit("refused" if code else "crash", f"exit({code}) without a whole report")
        names = request.model.parameter_names() if fit.estimates else ()
        text = storage.decode(content).replace("\r\n", "\n")
        return replace(
            fit, parameters=names, outputs={"fit.exit_code": (float(code),), REPORT: text}
        )


def ready_made(program: Program, pace: Pace) -> ReadyMade:
    cpuinfo = Path("/proc/cpuinfo")
    provenance = Provenance(
        build=program.name,
        engine=list(program.files)[-1],
        engine_sha256="",  # its files need not hold its engine, so no source is known
        binary_sha256=list(program.files.values())[-1],
        backend="host",
        target=platform.machine(),
        libc=platform.libc_ver()[1],
        cpu=cpu_name(cpuinfo.read_text()[:2048] if cpuinfo.exists() else ""),
        arithmetic=Arithmetic(0, 0.0),
    )
    return ReadyMade(provenance, pace, program)
