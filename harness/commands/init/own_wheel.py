"""A wheel of the running harness, however that was installed. It needs no network or build tool."""

import base64
import csv
import hashlib
import io
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import harness
from harness import storage
from harness.bank.workspace import SHIPPED, Workspace
from harness.errors import UsageError

_PACKAGE = Path(harness.__file__).resolve().parent
_PLUGIN = "fue_harness_pytest.py"
# An installer adds other files to these, and some name paths on this machine.
_METADATA = ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE")
_HIDDEN_BUT_OURS = (".gitattributes", ".gitignore")


def own_wheel() -> tuple[str, bytes]:
    """Its name and content. The same harness always gives the same bytes."""
    try:
        installed = metadata.distribution("fue-harness")
    except metadata.PackageNotFoundError as error:
        remedy = "Install it first: pip install ."
        raise UsageError("this copy of the harness is not installed", remedy) from error
    stem = f"fue_harness-{installed.version}"
    files = {name: path.read_bytes() for name, path in _own_files()}
    for name in _METADATA:
        text = installed.read_text(name)
        if text:
            files[f"{stem}.dist-info/{name}"] = text.encode()
    record = f"{stem}.dist-info/RECORD"
    files[record] = _record(files, record)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as wheel:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)  # with a fixed date
            member.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            wheel.writestr(member, data, zipfile.ZIP_DEFLATED)
    return f"{stem}-py3-none-any.whl", content.getvalue()


def _own_files() -> list[tuple[str, Path]]:
    """By their names in the wheel, as pyproject.toml lays it out."""
    files = {_PLUGIN: _PACKAGE.parent / _PLUGIN}
    files |= _files_below(_PACKAGE, "harness")
    for folder in Workspace(SHIPPED).folders:
        files |= _files_below(folder, f"harness/shipped/{folder.name}")
    return sorted(files.items())


def _files_below(folder: Path, place: str) -> Iterator[tuple[str, Path]]:
    hidden = (path for name in _HIDDEN_BUT_OURS for path in folder.rglob(name))
    for path in (*storage.visible_files(folder), *hidden):
        relative = path.relative_to(folder)
        if "__pycache__" not in relative.parts:
            yield f"{place}/{relative.as_posix()}", path


def _record(files: dict[str, bytes], own_name: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(data)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()
