"""Build the engine's wheel as its users do: by PEP 517, with only its own build requirements."""

import datetime
import io
import json
import os
import re
import tomllib
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pyproject_hooks
from packaging.metadata import RawMetadata, parse_email

from harness import storage
from harness.errors import CompileError, UsageError
from harness.toolchain.backend import COMPILE_SECONDS
from harness.toolchain.scripts import read_script
from harness.toolchain.source import Source, unpack
from harness.toolchain.venvs import Venvs
from harness.values.build import Dependencies

Files = Mapping[str, bytes]
_SCRIPTS = ("build.py", "cc.py")
_KEPT_OBJECTS = 32
_SHOWN_LINES = 40
_NAMES_A_PATH = re.compile(r"-(I|L|B|o$|c$|isystem|f\w+-prefix-map)|.*/")
_TOP_LEVEL = re.compile(r"fue|fue\.libs|fue-[^-]+\.dist-info")


class Wheel(NamedTuple):
    """A wheel, and the flags that compiled it where they are known."""

    name: str
    content: bytes
    flags: tuple[str, ...] = ()

    def files(self) -> list[str]:
        with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
            return archive.namelist()

    def metadata(self) -> RawMetadata:
        try:
            with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
                (name,) = (n for n in archive.namelist() if n.partition("/")[2] == "METADATA")
                with archive.open(name) as file:
                    return parse_email(file.read(storage.MAX_INPUT_BYTES))[0]
        except (zipfile.BadZipFile, ValueError) as error:
            raise UsageError(f"{self.name} is not a readable wheel") from error


class Builder(NamedTuple):
    """Builds wheels with one Python and one compiler, which `identity` names."""

    venvs: Venvs
    identity: str
    choice: Dependencies  # of the build requirements

    def wheel(self, source: Source) -> Wheel:
        """From the cache, where this very tree was built before."""
        tree = source.tree()
        key = storage.cache_key(self._tools(), sorted(tree.items()))
        with storage.locked(storage.cache_folder() / "locks" / key[:2]):
            cached = storage.cache_get("wheels", key)
            if cached is None:
                cached = msgspec.msgpack.encode(self._wheel_of(tree, reuse=True))
                storage.cache_put("wheels", key, cached)
        return msgspec.msgpack.decode(cached, type=Wheel)

    def as_released(self, source: Source, *, reuse: bool) -> Wheel:
        """The sdist, and the wheel from that. Without `reuse`, every C file is compiled."""
        tree = packed = source.tree()
        if not source.sdist_sha256:
            _, sdist = _made(self._run("sdist", tree, {}))
            packed = unpack(sdist, "the sdist")
        try:
            return self._wheel_of(packed, reuse=reuse)
        except CompileError as error:
            lost = ", ".join(sorted(source.shipped().keys() - packed.keys()))
            if not lost:
                raise
            raise CompileError(error.cause, f"Its sdist lacks {lost}: see MANIFEST.in.") from error

    def _tools(self) -> str:
        python, scripts = self.venvs.python, list(map(read_script, _SCRIPTS))
        today = datetime.date.today() if self.choice == "newest" else None
        return storage.cache_key(self.identity, python.version, str(python.program), scripts, today)

    def _wheel_of(self, tree: Files, *, reuse: bool) -> Wheel:
        recent = storage.cache_get("objects", self._tools()) if reuse else None
        objects = msgspec.msgpack.decode(recent, type=dict[str, bytes]) if recent else {}
        self.venvs.announce(f"building the package's wheel for Python {self.venvs.python.version}")
        result = self._run("wheel", tree, objects)
        used = {name: made for name, made in result.items() if name.startswith("objects/")}
        if reuse:
            newest_first = list((used | objects).items())[: max(_KEPT_OBJECTS, len(used))]
            storage.cache_put("objects", self._tools(), msgspec.msgpack.encode(dict(newest_first)))
        compiles = [json.loads(line) for line in result["compiles"].splitlines()]
        count = sum(entry["compiled"] for entry in compiles)
        if count:
            self.venvs.announce(f"compiled {count} of {len(compiles)} files for the wheel")
        return Wheel(*_made(result), _flags([entry["arguments"] for entry in compiles]))

    def _run(self, kind: str, tree: Files, objects: Files, wanted: Sequence[str] = ()) -> Files:
        system, folder = project_table(tree, "build-system"), f"wheel-{os.urandom(6).hex()}"
        requires = [*system.get("requires", ["setuptools>=40.8.0"]), *wanted]
        sandbox = self.venvs.make(requires, self.choice, f"{folder}/venv", emulated=False).sandbox
        job = {
            "kind": kind,
            "requires": requires,
            "backend": system.get("build-backend", "setuptools.build_meta:__legacy__"),
            "backend_path": system.get("backend-path"),
            "compiler": sandbox.toolchain.compiler,
            # Which libraries to link is for the engine's script to say; where they are, for us.
            "linking": [flag for flag in sandbox.toolchain.libraries if flag.startswith("-L")],
        }
        files = {f"tree/{name}": content for name, content in tree.items()}
        files |= {**objects, **_frontend(), "job.json": json.dumps(job).encode()}
        sandbox.put({f"{folder}/{name}": content for name, content in files.items()})
        limited = ["timeout", "--foreground", str(COMPILE_SECONDS), "env", "--chdir", folder]
        done = sandbox.call([*limited, "venv/bin/python", "-I", "build.py"])
        packed = b"" if done.exit_code else sandbox.get(f"{folder}/result.zip")
        sandbox.call(["rm", "-rf", folder])
        if done.exit_code:
            shown = _first_error(done.errors) or f"exit {done.exit_code}"
            raise CompileError(f"the package does not build:\n{shown}")
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            result = {name: archive.read(name) for name in archive.namelist()}
        if "wanted" in result:
            return self._run(kind, tree, objects, [*wanted, *json.loads(result["wanted"])])
        return result


def top_level_faults(files: Iterable[str]) -> dict[str, str]:
    """Each name that a wheel should leave to other packages, with that fault in words."""
    tops = sorted({name.partition("/")[0] for name in files})
    strays = [top for top in tops if not _TOP_LEVEL.fullmatch(top)]
    return {top: f"it installs {top} at the top level, beside the package" for top in strays}


def project_table(tree: Files, name: str) -> dict[str, Any]:
    try:
        table: dict[str, Any] = tomllib.loads(tree.get("pyproject.toml", b"").decode()).get(
            name, {}
        )
    except ValueError as error:
        raise CompileError(f"the package does not build: pyproject.toml: {error}") from error
    return table


def _frontend() -> Files:
    """Our scripts, and the library that calls the hooks. The backend can import neither."""
    library = Path(pyproject_hooks.__file__).parent
    modules = library.rglob("*.py")
    files = {path.relative_to(library.parent).as_posix(): path.read_bytes() for path in modules}
    return files | {name: read_script(name) for name in _SCRIPTS}


def _made(result: Files) -> tuple[str, bytes]:
    name = next(name for name in result if name.startswith("made/"))
    return name.removeprefix("made/"), result[name]


def _flags(commands: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """The compiler's flags in the order of their last use, which is the one that counts."""
    options = [word for command in commands for word in command if word.startswith("-")]
    words = [option for option in options if not _NAMES_A_PATH.match(option)]
    return tuple(reversed(dict.fromkeys(reversed(words))))


def _first_error(words: str) -> str:
    """The engine compiles with -Wall, so the error may follow many warnings."""
    lines = [
        line for line in words.strip().splitlines() if not line.startswith(("Traceback", "  "))
    ]
    first = next((n for n, line in enumerate(lines) if re.search("[eE]rror: ", line)), 0)
    return "\n".join(lines[max(first - 1, 0) :][:_SHOWN_LINES])
