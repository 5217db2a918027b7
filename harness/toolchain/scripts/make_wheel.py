"""make_wheel.py JOBS COMPILER LINKER: build tree/ by its own script, reusing objects/.

It prints `compiling` for each file that it compiles. result.zip holds the `wheel`, the list of
the files that were `read` for more than a copy, and the `objects/` that were linked.
With no arguments it packs an sdist instead, and result.zip holds the `names` in it.
"""

import hashlib
import importlib
import os
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HOME = Path.cwd()
TREE, OBJECTS = HOME / "tree", HOME / "objects"
_COPIERS = ("shutil", "distutils.file_util", "setuptools._distutils.file_util")


def watch_reads() -> set[str]:
    read: set[str] = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        opens_by_name = event == "open" and not isinstance(arguments[0], int)
        if opens_by_name and sys._getframe(1).f_globals.get("__name__") not in _COPIERS:
            read.add(os.path.relpath(os.fsdecode(arguments[0]), TREE))
        if event == "subprocess.Popen":  # what another program is given, it may read
            read.update(os.path.relpath(word or ".", TREE) for word in map(str, arguments[1]))

    sys.addaudithook(note)
    return read


def reuse_objects(jobs: int, progress: int) -> set[Path]:
    """As ccache does: an object is known by its command and its preprocessed source."""
    importlib.import_module("setuptools")  # it provides distutils
    compiler = importlib.import_module("distutils.unixccompiler").UnixCCompiler
    compile_all, spawn = compiler.compile, compiler.spawn
    linked: set[Path] = set()

    def compile_at_once(self: Any, sources: list[str], *rest: Any, **options: Any) -> list[str]:
        with ThreadPoolExecutor(jobs) as pool:
            made = pool.map(lambda source: compile_all(self, [source], *rest, **options), sources)
            return [name for (name,) in made]

    def spawn_unless_known(self: Any, command: list[str], **options: Any) -> None:
        if "-c" not in command:
            spawn(self, command, **options)
            return
        output = command.index("-o")
        neutral = ["-fno-working-directory", f"-ffile-prefix-map={TREE}=."]
        preprocess = [*command[:output], *command[output + 2 :], *neutral, "-E"]
        expanded = subprocess.run(preprocess, capture_output=True)
        known = OBJECTS / hashlib.sha256(ascii(command).encode() + expanded.stdout).hexdigest()
        if known.exists() and not expanded.returncode:
            shutil.copyfile(known, command[output + 1])
        else:
            os.write(progress, b"compiling\n")
            spawn(self, [*command, *neutral], **options)
            shutil.copyfile(command[output + 1], known)
        linked.add(known)

    compiler.compile, compiler.spawn = compile_at_once, spawn_unless_known
    return linked


def find_backend() -> Any:
    project = TREE / "pyproject.toml"
    system = tomllib.loads(project.read_text()).get("build-system", {}) if project.exists() else {}
    module, _, name = system.get("build-backend", "setuptools.build_meta:__legacy__").partition(":")
    backend = importlib.import_module(module)
    return getattr(backend, name) if name else backend


def list_sdist() -> None:
    with tarfile.open(HOME / find_backend().build_sdist(str(HOME))) as sdist:
        names = [name.partition("/")[2] for name in sdist.getnames()]
    with zipfile.ZipFile(HOME / "result.zip", "w") as result:
        result.writestr("names", os.fsencode("\n".join(names)))


def build(out: int, jobs: str, compiler: str, linker: str) -> None:
    os.environ.update(CC=compiler, LDSHARED=linker)
    OBJECTS.mkdir(exist_ok=True)
    linked = reuse_objects(int(jobs), out)
    read = watch_reads()
    wheel = find_backend().build_wheel(str(HOME))
    with zipfile.ZipFile(HOME / "result.zip", "w", strict_timestamps=False) as result:
        result.writestr("read", os.fsencode("\n".join(read)))
        result.write(HOME / wheel, "wheel")
        for path in linked:
            result.write(path, f"objects/{path.name}")


if __name__ == "__main__":
    ours = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    # HOME, or distutils would obey the user's ~/.pydistutils.cfg.
    os.environ.update(HOME=str(HOME), SOURCE_DATE_EPOCH="315532800")
    os.chdir(TREE)
    try:
        if sys.argv[1:]:
            build(ours, *sys.argv[1:])
        else:
            list_sdist()
    except Exception as error:
        sys.exit(f"error: {type(error).__name__}: {error}")
