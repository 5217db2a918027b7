"""Inspect each wheel of a dist folder, and compare it with the sdist beside it. Nothing is run."""

import configparser
import io
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from installer.records import parse_record_file
from installer.sources import WheelFile
from packaging.metadata import parse_email
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, canonicalize_version, parse_wheel_filename

from harness.commands.audit.extension import extension_faults
from harness.suite.session import Session
from harness.toolchain.source import Source, is_distribution
from harness.toolchain.wheel_files import UNREADABLE, Files, unpacked
from harness.toolchain.wheels import project_table, top_level_faults


def is_dist_folder(session: Session) -> bool:
    """Whether the engine is a folder of files to upload. It may have lost all its wheels."""
    choice = session.engine_choice
    return isinstance(choice, str) and Path(choice).is_dir() and is_distribution(Path(choice))


def wheel_faults(source: Source) -> list[str]:
    """One line for each way in which a wheel is broken, or is not what its sdist says."""
    return [
        f"{name}: {fault}"
        for name, content in source.unpublished.items()
        for fault in _faults(name, content, source)
    ]


def _faults(name: str, content: bytes, source: Source) -> Iterator[str]:
    try:
        files = unpacked(content)
        yield from _metadata_faults(name, files, source)
        yield from _file_faults(files, source)
        yield from top_level_faults(files).values()
        yield from _record_faults(name, content, files)
        yield from extension_faults(name, files)
    except UNREADABLE as error:
        yield f"it cannot be read: {error}"


def _record_faults(name: str, content: bytes, files: Files) -> list[str]:
    """RECORD must give the hash of each file, and name no other."""
    faults = []
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        archive.filename = name
        try:
            WheelFile(archive).validate_record()
        except WheelFile.validation_error as error:
            if error.__cause__:  # so RECORD itself is absent or malformed
                raise ValueError(f"RECORD: {error.__cause__}") from error
            faults = [issue.removeprefix(f"In {name}, ") for issue in error.issues]
    rows = parse_record_file(_dist_info(files, "RECORD").decode().splitlines())
    lost = [path for path, _, _ in rows if path not in files and not path.endswith("/")]
    return faults + [f"RECORD lists {path}, which is not there" for path in lost]


def _metadata_faults(name: str, files: Files, source: Source) -> Iterator[str]:
    scripts = project_table(source.package, "project").get("scripts", {})
    expected = _what_pip_reads(source.package.get("PKG-INFO", b""), scripts)
    points = configparser.ConfigParser(interpolation=None)
    points.read_string(_dist_info(files, "entry_points.txt").decode())
    commands: Mapping[str, str] = dict(points).get("console_scripts", {})
    found = _what_pip_reads(_dist_info(files, "METADATA"), commands)
    project, version, _, _ = parse_wheel_filename(name)
    if ({project}, {canonicalize_version(version)}) != (expected["Name"], expected["Version"]):
        yield f"its name is not that of the sdist, {source.sdist_name}"
    for field in expected:
        if found[field] != expected[field]:
            ours = ", ".join(sorted(found[field] - expected[field])) or "nothing"
            theirs = ", ".join(sorted(expected[field] - found[field])) or "nothing"
            yield f"its metadata has {ours} for {field}, where the sdist has {theirs}"


def _what_pip_reads(metadata: bytes, commands: Mapping[str, str]) -> dict[str, set[str]]:
    """The metadata that decides an install, in one order and spelling for all build tools."""
    fields, _ = parse_email(metadata)
    return {
        "Name": {canonicalize_name(fields.get("name", ""))},
        "Version": {canonicalize_version(fields.get("version", ""))},
        "Requires-Python": set(fields.get("requires_python", "").replace(" ", "").split(",")),
        "Requires-Dist": {str(Requirement(text)) for text in fields.get("requires_dist", [])},
        "Provides-Extra": set(map(canonicalize_name, fields.get("provides_extra", []))),
        "console_scripts": {f"{name} = {target}" for name, target in commands.items()},
    }


def _dist_info(files: Files, wanted: str) -> bytes:
    found = (files[name] for name in files if name.endswith(f".dist-info/{wanted}"))
    return next(found, b"")


def _file_faults(files: Files, source: Source) -> Iterator[str]:
    in_sdist = {n.removeprefix("src/"): c for n, c in source.package.items() if n[:4] == "src/"}
    for name in sorted(in_sdist.keys() | files.keys()):
        if name in in_sdist and name in files:
            # git gives a Windows builder its files with CRLF.
            if files[name].splitlines() != in_sdist[name].splitlines():
                yield f"{name} differs from the sdist's"
        elif name.endswith((".py", ".pth")):
            yield f"{name} is missing" if name in in_sdist else f"{name} is not in the sdist"
