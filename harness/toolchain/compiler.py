"""Compile the engine with the driver. Everything is cached under a key of its content."""

import os
import re

from harness import storage
from harness.errors import CompileError, UsageError
from harness.parallel import in_parallel
from harness.toolchain.backend import COMPILE_SECONDS, Announce, Sandbox
from harness.toolchain.debian import SHARED_LIBRARIES
from harness.toolchain.source import API_HEADER, Source
from harness.values.build import Build

DRIVER = "harness_driver.c"
_HERE = "/proc/self/cwd"  # as PWD, it keeps the folder's name out of the debug data
_SANITIZING = (
    *("-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-fno-omit-frame-pointer"),
    *("-g1", f"-fdebug-prefix-map={_HERE}=."),
)
_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_NUMERIC = re.compile(r"\b(int|long|short|unsigned|double|float|real|_?[bB]ool|\w+_t)\b")
_INCLUDED = re.compile(rb'#\s*include\s*["<](?:[^">\n]*/)?([^">/\n]+\.c)[">]')


class Compilation:
    """One source, one driver and one build, in one sandbox."""

    def __init__(self, source: Source, driver: bytes, build: Build, sandbox: Sandbox) -> None:
        if source.wheel:
            raise UsageError(
                f"{source.label} has no C source for {build.name}", "Use --build wheel."
            )
        self.source, self.build, self.sandbox = source, build, sandbox
        self._flags = (*build.flags, *(_SANITIZING if build.sanitize else ()))
        self.units = [*source.units(), DRIVER]
        self.files = source.edited(build.edits, build.name).files | {
            DRIVER: driver,
        }
        self.files["engine_features.h"] = describe_api(self.files[API_HEADER])
        included = {name for text in self.files.values() for name in _INCLUDED.findall(text)}
        headers = [
            (name, text)
            for name, text in sorted(self.files.items())
            if name not in self.units or name.rpartition("/")[2].encode() in included
        ]
        shared = storage.cache_key(sandbox.toolchain.identity, build.target, self._flags, headers)
        self._keys = {
            unit: storage.cache_key(shared, unit, self.files[unit]) for unit in self.units
        }
        self.key = storage.cache_key(self._keys)

    def cached(self, jobs: int, announce: Announce) -> bytes:
        """The binary, compiling only the files that changed. Two runs at once compile once."""
        binary = storage.cache_get("binaries", self.key)
        if binary is not None:
            return binary
        with storage.locked(storage.cache_folder() / "locks" / self.key[:2]):
            binary = storage.cache_get("binaries", self.key)
            if binary is None:
                known = self.cached_objects()
                stale = [unit for unit in self.units if unit not in known]
                work = f"compiling {len(stale)} of {len(self.units)} files" if stale else "linking"
                announce(f"{work} for {self.build.name}")
                folder = self.make(jobs, known)
                if self._reads_outside(folder, stale):
                    return self._collect(folder)
                for unit in stale:
                    made = self.sandbox.get(f"{folder}/{object_name(unit)}")
                    storage.cache_put("objects", self._keys[unit], made)
                binary = self._collect(folder)
                storage.cache_put("binaries", self.key, binary)
        return binary

    def fresh(self, jobs: int) -> bytes:
        """The binary, compiled from nothing in a new folder."""
        return self._collect(self.make(jobs, {}))

    def transient(self, jobs: int) -> bytes:
        """The binary of a trial edit, which uses the cache and adds nothing to it."""
        return self._collect(self.make(jobs, self.cached_objects()))

    def make(self, jobs: int, objects: dict[str, bytes], *, shared: bool = False) -> str:
        """Compile what `objects` lacks and link `driver`, as a library if `shared`.

        Returns the folder.
        """
        folder = f"build-{os.urandom(6).hex()}"
        files = self.files | {object_name(unit): made for unit, made in objects.items()}
        self.sandbox.put({f"{folder}/{name}": content for name, content in files.items()})

        def compile_unit(unit: str) -> None:
            self._run(
                folder, ["-I.", "-Iinternal", "-MMD", "-c", unit, "-o", object_name(unit)], unit
            )

        in_parallel(compile_unit, [unit for unit in self.units if unit not in objects], jobs)
        linking, libraries = self.sandbox.toolchain.linking, self.sandbox.toolchain.libraries
        if shared:
            folders = [flag for flag in libraries if flag.startswith("-L")]
            linking, libraries = ("-shared",), (*folders, *SHARED_LIBRARIES)
        objects_named = map(object_name, self.units)
        self._run(folder, [*linking, "-o", "driver", *objects_named, *libraries], "the link")
        return folder

    def cached_objects(self) -> dict[str, bytes]:
        found = {unit: storage.cache_get("objects", key) for unit, key in self._keys.items()}
        return {unit: made for unit, made in found.items() if made}

    def _reads_outside(self, folder: str, units: list[str]) -> bool:
        """Whether a header that no key covers was included, so that nothing may be cached."""
        lines: list[bytes] = []
        self.sandbox.call(["cat", *(f"{folder}/{unit[:-2]}.d" for unit in units)], lines.append)
        ours = tuple(flag[2:] for flag in self.sandbox.toolchain.compiler if flag.startswith("-I"))
        words = re.findall(r"(?:\\ |[^\s\\])+", os.fsdecode(b"\n".join(lines)))
        paths = (os.path.normpath(word.replace("\\ ", " ")) for word in words)
        return any(path.startswith(("/", "../")) and not path.startswith(ours) for path in paths)

    def _collect(self, folder: str) -> bytes:
        binary = self.sandbox.get(f"{folder}/driver")
        self.sandbox.call(["rm", "-rf", folder])
        return binary

    def _run(self, folder: str, arguments: list[str], what: str) -> None:
        command = [*self.sandbox.toolchain.compiler, *self._flags, *arguments]
        # Relative paths keep the folder's name out of the binary.
        limited = ["timeout", "--foreground", str(COMPILE_SECONDS), "env", "--chdir", folder]
        if self.build.sanitize:
            limited.append(f"PWD={_HERE}")
        done = self.sandbox.call([*limited, *command])
        if done.exit_code:
            shown = "\n".join(done.errors.strip().splitlines()[:40]) or f"exit {done.exit_code}"
            raise CompileError(
                f"engine {self.source.label} does not compile for {self.build.name} "
                f"({what}):\n{shown}"
            )


def object_name(unit: str) -> str:
    return unit.removesuffix(".c") + ".o"


def describe_api(header: bytes) -> bytes:
    """Macros that list the fields of this engine's API, so one driver fits every release."""
    text = _COMMENT.sub(" ", header.decode(errors="replace"))
    lines = []
    for prefix, struct in (("SPEC", "FueModelSpec"), ("RESULT", "FueResult")):
        fields = _fields(text, struct)
        scalars = " ".join(f"X({name})" for name, scalar in fields.items() if scalar)
        lines.append(f"#define {prefix}_SCALARS(X) {scalars}")
        lines.append(f'#define {prefix}_FIELDS "{" ".join(sorted(fields))}"')
        lines += [f"#define {prefix}_HAS_{name}" for name in fields]
    return "\n".join([*lines, ""]).encode()


def _fields(header: str, struct: str) -> dict[str, bool]:
    """Each field, and whether it is a single number."""
    body = re.search(
        rf"\{{([^{{}}]*)\}}\s*{struct}\s*;|struct\s+{struct}\s*\{{([^{{}}]*)\}}", header
    )
    if not body:
        raise CompileError(f"{API_HEADER} does not declare {struct} as the driver expects")
    fields = {}
    for declaration in (body[1] or body[2]).split(";"):
        for pointer, name, array in re.findall(
            r"(\*?)\s*(\w+)\s*(\[.*?\])?\s*(?:,|$)", declaration
        ):
            fields[name] = bool(_NUMERIC.search(declaration)) and not (pointer or array)
    return fields
