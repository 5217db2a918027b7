"""Build the engine's wheel by its own script, and no more of it than has changed."""

import base64
import csv
import hashlib
import io
import os
import shlex
import zipfile
from collections.abc import Callable, Mapping, Sequence

import msgspec

from harness import storage
from harness.errors import CompileError
from harness.toolchain.backend import COMPILE_SECONDS, Announce, Sandbox
from harness.toolchain.scripts import read_script
from harness.toolchain.source import is_module

Files = Mapping[str, bytes]
_SCRIPT = "make_wheel.py"
_KEPT_OBJECTS = 32
_SHOWN_LINES = 40


def build_wheel(
    tree: Files, sandbox: Sandbox, jobs: int, announce: Announce, *, fresh: bool = False
) -> bytes:
    """The wheel of a checkout or an sdist. It has the same bytes, cached or `fresh`."""
    # setuptools would take what an earlier build left there for up to date.
    tree = {name: tree[name] for name in sorted(tree) if not name.startswith("build/")}
    if fresh:
        return _pack(_unzip(_make(tree, {}, sandbox, jobs, announce)["wheel"]))
    tools = storage.cache_key(sandbox.toolchain.identity, read_script(_SCRIPT))
    if (wheel := _cached(tree, tools)) is None:
        with storage.locked(storage.cache_folder() / "locks" / tools[:16]):
            wheel = _cached(tree, tools) or _make_and_cache(tree, tools, sandbox, jobs, announce)
    return _pack(wheel)


def build_from_sdist(tree: Files, sandbox: Sandbox, jobs: int, announce: Announce) -> bytes:
    """As a release is made: a fresh wheel, of only the files that a checkout's sdist holds."""
    names = set(os.fsdecode(_run_script(tree, {}, sandbox)["names"]).split("\n"))
    try:
        packed = {name: tree[name] for name in tree.keys() & names}
        return build_wheel(packed, sandbox, jobs, announce, fresh=True)
    except CompileError as error:
        if not (lost := ", ".join(sorted(tree.keys() - names))):
            raise
        raise CompileError(error.cause, f"Its sdist lacks {lost}: see MANIFEST.in.") from error


def _cached(tree: Files, tools: str) -> Files | None:
    """An earlier wheel that differs only in modules that were merely copied, with the new ones."""
    if (listed := storage.cache_get("wheels", _outline(tree, tools))) is None:
        return None
    copied = msgspec.msgpack.decode(listed, type=list[str])
    if (wheel := storage.cache_get("wheels", _key(tree, tools, copied))) is None:
        return None
    return _unzip(wheel) | {_member(name): tree[name] for name in copied}


def _make_and_cache(
    tree: Files, tools: str, sandbox: Sandbox, jobs: int, announce: Announce
) -> Files:
    recent = storage.cache_get("objects", tools)
    objects = msgspec.msgpack.decode(recent, type=dict[str, bytes]) if recent else {}
    result = _make(tree, objects, sandbox, jobs, announce)
    linked = {name: made for name, made in result.items() if name.startswith("objects/")}
    newest_first = list((linked | objects).items())[: max(_KEPT_OBJECTS, len(linked))]
    storage.cache_put("objects", tools, msgspec.msgpack.encode(dict(newest_first)))

    wheel, read = _unzip(result["wheel"]), os.fsdecode(result["read"]).splitlines()
    copied = [
        name
        for name, content in tree.items()
        if is_module(name) and name not in read and wheel.get(_member(name)) == content
    ]
    storage.cache_put("wheels", _key(tree, tools, copied), result["wheel"])
    storage.cache_put("wheels", _outline(tree, tools), msgspec.msgpack.encode(copied))
    return wheel


def _member(module: str) -> str:
    return module.removeprefix("src/")


def _outline(tree: Files, tools: str) -> str:
    """A key that no edit of a module changes."""
    return storage.cache_key(
        tools, [(name, None if is_module(name) else content) for name, content in tree.items()]
    )


def _key(tree: Files, tools: str, copied: list[str]) -> str:
    return storage.cache_key(
        tools, copied, [(name, content) for name, content in tree.items() if name not in copied]
    )


def _make(tree: Files, objects: Files, sandbox: Sandbox, jobs: int, announce: Announce) -> Files:
    toolchain = sandbox.toolchain
    # Which libraries to link is for the engine's script to say; where they are, for us.
    folders = [flag for flag in toolchain.libraries if flag.startswith("-L")]
    tools = [shlex.join(toolchain.compiler), shlex.join([*toolchain.compiler, "-shared", *folders])]
    on_line = _once(announce, "compiling the package's extension")
    return _run_script(tree, objects, sandbox, [str(jobs), *tools], on_line)


def _run_script(
    tree: Files,
    objects: Files,
    sandbox: Sandbox,
    arguments: Sequence[str] = (),
    on_line: Callable[[bytes], None] | None = None,
) -> Files:
    folder = f"wheel-{os.urandom(6).hex()}"
    files = {f"tree/{name}": content for name, content in tree.items()}
    files |= {**objects, _SCRIPT: read_script(_SCRIPT)}
    sandbox.put({f"{folder}/{name}": content for name, content in files.items()})
    limited = ["timeout", "--foreground", str(COMPILE_SECONDS), "env", "--chdir", folder]
    command = [*limited, *sandbox.toolchain.python, "-W", "ignore", _SCRIPT, *arguments]
    done = sandbox.call(command, on_line)
    result = {} if done.exit_code else _unzip(sandbox.get(f"{folder}/result.zip"))
    sandbox.call(["rm", "-rf", folder])
    if done.exit_code:
        shown = _first_error(done.errors) or f"exit {done.exit_code}"
        raise CompileError(f"the package does not build:\n{shown}")
    return result


def _once(announce: Announce, message: str) -> Callable[[bytes], None]:
    pending = [message]
    return lambda _: announce(pending.pop()) if pending else None


def _first_error(words: str) -> str:
    """The engine compiles with -Wall, so the error may follow many warnings."""
    lines = words.strip().splitlines()
    first = next((number for number, line in enumerate(lines) if "error: " in line), 0)
    return "\n".join(lines[max(first - 3, 0) :][:_SHOWN_LINES])


def _unzip(packed: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _pack(members: Files) -> bytes:
    """A wheel with a true RECORD, and no times."""
    record = next(name for name in members if name.endswith(".dist-info/RECORD"))
    packed, listing = io.BytesIO(), io.StringIO()
    rows = csv.writer(listing, lineterminator="\n")
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted(members.keys() - {record}):
            archive.writestr(zipfile.ZipInfo(name), members[name])
            digest = base64.urlsafe_b64encode(hashlib.sha256(members[name]).digest())
            rows.writerow([name, f"sha256={digest.decode().rstrip('=')}", len(members[name])])
        rows.writerow([record, "", ""])
        archive.writestr(zipfile.ZipInfo(record), listing.getvalue())
    return packed.getvalue()
