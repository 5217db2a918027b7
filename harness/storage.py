"""Reading and writing files so that a kill, a full disk or a second run loses nothing."""

import hashlib
import json
import os
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec
import platformdirs
import yaml

from harness.errors import EvidenceError, FileError

T = TypeVar("T")

FORMAT = 1  # of builds, references, history and JSON output
RESULT_FORMAT = 2  # of what holds or names results: baselines, records and audit bundles
MAX_INPUT_BYTES = 32 * 2**20
MAX_STORE_BYTES = 1024 * 2**20
MAX_YAML_DEPTH = 20
PRIVATE_PREFIX = ".fue-harness."

_CONFLICT = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)
_RESTORE = "Mend it, or restore it from version control."


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_bytes(path: Path, limit: int = MAX_INPUT_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            return read_stream(file, path, limit)
    except OSError as error:
        raise FileError(path, None, f"cannot be read: {error.strerror}") from error


def read_stream(file: BinaryIO, name: str | Path, limit: int = MAX_INPUT_BYTES) -> bytes:
    # Pipes and devices have no size, so the read itself is bounded.
    status = os.fstat(file.fileno())
    size = status.st_size if stat.S_ISREG(status.st_mode) else 0
    content = file.read(size or limit + 1) if size <= limit else b""
    if max(size, len(content)) > limit:
        raise FileError(name, None, f"is larger than the limit of {limit // 2**20} MiB")
    return content


def visible_files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Sorted, files before folders. Links are followed, except back into a folder above."""
    if not folder.is_dir() or (real := folder.resolve()) in above:
        return
    try:
        entries = sorted((e.is_dir(), e.name) for e in os.scandir(folder) if e.name[0] != ".")
    except OSError as error:
        raise FileError(error.filename, None, f"cannot be read: {error.strerror}") from error
    for is_folder, name in entries:
        if is_folder:
            yield from visible_files(folder / name, (*(above or real.parents), real))
        else:
            yield folder / name


def relative_path(path: str | Path, start: str | Path) -> str:
    """On Windows, a path on another drive can only be absolute."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return str(Path(path).absolute())


def decode(content: bytes) -> str:
    """Text with plain line ends. All that carries meaning is ASCII, and other bytes are kept."""
    try:
        text = content.decode(json.detect_encoding(content), "surrogateescape")
    except UnicodeError:  # it only starts like UTF-16 or UTF-32; each reader will say what is wrong
        text = content.decode(errors="surrogateescape")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_stored(path: Path) -> str:
    """The text of a file that the harness keeps in a workspace."""
    text = decode(read_bytes(path, MAX_STORE_BYTES))
    if "\0" in text:
        raise FileError(path, None, "is damaged: it is not text", _RESTORE)
    if ("<<<<<<<" in text or ">>>>>>>" in text) and (marker := _CONFLICT.search(text)):
        line = text.count("\n", 0, marker.start()) + 1
        raise FileError(path, line, "has git conflict markers", "Resolve the merge first.")
    return text


def write_atomically(path: Path, content: bytes | str) -> None:
    write_together({path: content})


def write_together(files: Mapping[Path, bytes | str]) -> None:
    """None of the files is replaced until all are on the disk."""
    with drafted(files) as drafts:
        for path, draft in drafts.items():
            move_into_place(draft, path)


@contextmanager
def drafted(files: Mapping[Path, bytes | str]) -> Iterator[dict[Path, Path]]:
    """Each file's new content, on the disk beside it. What stays listed is removed."""
    drafts: dict[Path, Path] = {}
    try:
        for path, text in files.items():
            _draft(path, text, drafts)
        yield drafts
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _draft(path: Path, text: bytes | str, drafts: dict[Path, Path]) -> None:
    content = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)  # /dev/stdout and its kind must not be replaced
            return
        folder = path.resolve().parent
        folder.mkdir(parents=True, exist_ok=True)
        drafts[path] = folder / f"{PRIVATE_PREFIX}{os.urandom(8).hex()}.tmp"
        with drafts[path].open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise EvidenceError(f"cannot write {path}: {error.strerror}") from error


def move_into_place(draft: Path, path: Path) -> None:
    try:
        draft.replace(path.resolve())
    except OSError as error:
        raise EvidenceError(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Exclude other runs from a folder. The lock dies with its process."""
    from filelock import FileLock  # slow to import, and a passing run needs none

    lock = FileLock(folder / f"{PRIVATE_PREFIX}lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except OSError as error:
        raise EvidenceError(f"cannot write in {folder}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()


def check_format(found: object, path: Path, line: int | None = None, newest: int = FORMAT) -> None:
    if type(found) is int and found > newest:
        raise FileError(
            path,
            line,
            f"has format {found}, which is newer than this fue-harness reads ({newest})",
            "Upgrade fue-harness.",
        )
    if found not in range(1, newest + 1):
        raise FileError(path, line, f"does not state a format version ({newest})", _RESTORE)


def convert(document: object, shape: type[T], path: Path, line: int | None = None) -> T:
    try:
        # Not strict, because YAML reads 1e-7 as a string.
        return msgspec.convert(document, shape, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise FileError(path, line, f"is not valid: {error}") from error


@lru_cache(maxsize=1024)
def parse_yaml(text: str, path: Path, first_line: int = 1) -> Any:
    """A command asks for some files many times. They share the result, so do not change it."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        depth = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_YAML_DEPTH:
                raise FileError(path, None, f"nests deeper than the limit of {MAX_YAML_DEPTH}")
            if isinstance(event, yaml.AliasEvent):
                raise FileError(path, None, "uses a YAML alias", "Write the value out.")
        return yaml.load(text, loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + first_line if error.problem_mark else None
        raise FileError(path, line, f"is not valid YAML: {error.problem}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise FileError(path, None, f"is not valid YAML: {error}") from error


def load_yaml(path: Path, shape: type[T], **implied: object) -> T:
    """A versioned YAML mapping, validated. `implied` gives the fields that the path decides."""
    document = parse_yaml(read_stored(path), path)
    if not isinstance(document, dict):
        raise FileError(path, None, "is not a YAML mapping", _RESTORE)
    fields = document | implied
    check_format(fields.pop("format", None), path)
    return convert(fields, shape, path)


class _Dumper(yaml.SafeDumper):
    """Writes each entry of a list on one line, so that git can merge two branches' additions."""

    def represent_sequence(
        self, tag: str, sequence: Any, flow_style: bool | None = None
    ) -> yaml.SequenceNode:
        node = super().represent_sequence(tag, sequence, flow_style)
        for entry in node.value:
            entry.flow_style = True
        return node


def yaml_text(value: msgspec.Struct) -> str:
    document = {"format": FORMAT} | json.loads(msgspec.json.encode(value))
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)


def save_yaml(path: Path, value: msgspec.Struct) -> None:
    write_atomically(path, yaml_text(value))


class _Versioned(msgspec.Struct):
    format: Any = None


def parse_json(
    text: str | bytes, shape: type[T], path: Path, line: int | None = None, newest: int = FORMAT
) -> T:
    """A versioned JSON object, validated."""
    try:
        check_format(msgspec.json.decode(text, type=_Versioned).format, path, line, newest)
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise FileError(path, line, f"is damaged: {error}", _RESTORE) from error


def load_lines(path: Path, shape: type[T]) -> list[T]:
    """JSON Lines in which every line states its format, so that git can merge them."""
    if not path.exists():
        return []
    lines = enumerate(read_stored(path).split("\n"), 1)
    return [parse_json(text, shape, path, number) for number, text in lines if text.strip()]


def cache_folder() -> Path:
    chosen = os.environ.get("FUE_HARNESS_CACHE")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("fue-harness")


def cache_key(*parts: object) -> str:
    return sha256(msgspec.msgpack.encode(parts))


def cache_get(shelf: str, key: str) -> bytes | None:
    """A cached entry, or None where it is absent or damaged."""
    try:
        entry = (cache_folder() / shelf / key).read_bytes()
    except OSError:
        return None
    return entry[64:] if entry[:64] == _seal(key, entry[64:]) else None


def cache_put(shelf: str, key: str, content: bytes) -> None:
    write_atomically(cache_folder() / shelf / key, _seal(key, content) + content)


def _seal(key: str, content: bytes) -> bytes:
    return sha256(key.encode() + content).encode()
