"""The files in a wheel, and which of them an installer copies unchanged."""

import configparser
import csv
import io
import zipfile
import zlib
from collections.abc import Mapping

from harness import storage
from harness.toolchain.environment import MAX_UNPACKED_BYTES

Files = Mapping[str, bytes]
UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    configparser.Error,
    csv.Error,
    EOFError,
    RuntimeError,  # zipfile's, for encryption and for unknown compression
    ValueError,
)


def installed_hashes(wheel: bytes) -> dict[str, str]:
    """Of the files that an installer copies unchanged. A wheel that cannot be read has none."""
    try:
        files = unpacked(wheel)
    except UNREADABLE:
        return {}
    return {name: storage.sha256(files[name]) for name in files if is_wheels_own(name)}


def is_wheels_own(file: str) -> bool:
    """An installer rewrites RECORD, adds notes of its own beside it, and compiles the modules."""
    top, _, rest = file.partition("/")
    if top.endswith(".dist-info"):
        return rest in ("METADATA", "WHEEL", "entry_points.txt")
    return "__pycache__" not in file.split("/")


def unpacked(wheel: bytes) -> Files:
    with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise ValueError("it unpacks to more than the limit of 1 GiB")
        return {member.filename: archive.read(member) for member in members}
