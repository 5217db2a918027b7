"""A mirror of conda-forge, played by a loopback server, and reached by the real py-rattler."""

import base64
import io
import json
import platform
import sys
import tarfile
from http.server import BaseHTTPRequestHandler

import pytest

from harness import storage
from harness.errors import EvidenceError, UsageError
from harness.toolchain import pythons
from harness.toolchain.pip import Target
from tests.support import serving

NATIVE = Target("3.11", platform.machine())
PASSWORD = "Basic " + base64.b64encode(b"ana:sesame").decode()
RECORD = {
    "name": "python",
    "version": pythons.PINNED["3.11"],
    "build": "0",
    "build_number": 0,
    "depends": [],
}
ARCHIVE = f"python-{RECORD['version']}-0.tar.bz2"


def package():
    program = b"from the mirror"
    entry = {"_path": "bin/python3.11", "path_type": "hardlink", "size_in_bytes": len(program)}
    paths = {"paths_version": 1, "paths": [entry | {"sha256": storage.sha256(program)}]}
    files = {
        "info/index.json": json.dumps(RECORD).encode(),
        "info/paths.json": json.dumps(paths).encode(),
        "bin/python3.11": program,
    }
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:bz2") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        listed = {ARCHIVE: RECORD | {"sha256": storage.sha256(package())}}
        files = {
            "/sesame/linux-64/repodata.json": json.dumps({"packages": listed}).encode(),
            "/sesame/noarch/repodata.json": b'{"packages": {}}',
            f"/sesame/linux-64/{ARCHIVE}": package(),
        }
        if self.headers["Authorization"] != PASSWORD:
            self.send_error(401)
        elif self.path not in files:
            self.send_error(404)
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(files[self.path])))
            self.end_headers()
            self.wfile.write(files[self.path] if self.command == "GET" else b"")

    do_HEAD = do_GET


@pytest.fixture(scope="module")
def own_cache(tmp_path_factory):
    """The tests share it, so py-rattler is installed once."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def mirror(own_cache, monkeypatch):
    monkeypatch.setenv("FUE_HARNESS_CACHE", str(own_cache))
    monkeypatch.setattr(pythons, "_described", lambda *_: None)
    with serving(Mirror) as url:
        yield url.replace("//", "//ana:sesame@")


def test_a_python_comes_from_the_mirror_and_keeps_no_secret(mirror, monkeypatch):
    monkeypatch.setenv("FUE_HARNESS_CONDA_MIRROR", f"{mirror}/sesame")
    python = pythons.find_python(Target("3.11", "x86_64"), print, local=False)
    assert python.program.read_bytes() == b"from the mirror"
    files = [path for path in python.folders[0].parent.rglob("*") if path.is_file()]
    assert not [path for path in files if b"sesame" in path.read_bytes()]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can use a Python of its own")
@pytest.mark.parametrize(
    ("target", "local", "last_advice"),
    [
        (NATIVE._replace(python="3.12"), True, "python3.12, with its headers, on the PATH."),
        (NATIVE._replace(python="3.12"), False, "on the PATH, and give --backend host."),
        (Target("3.12", "x86_64", "windows"), True, "a mirror of conda-forge."),
    ],
)
def test_a_failure_gives_only_advice_that_can_work(mirror, monkeypatch, target, local, last_advice):
    monkeypatch.setenv("FUE_HARNESS_CONDA_MIRROR", f"{mirror}/sesame/absent")
    with pytest.raises(EvidenceError, match=r"cannot fetch Python 3\.12") as raised:
        pythons.find_python(target, print, local=local)
    assert "FUE_HARNESS_CONDA_MIRROR" in raised.value.remedy
    assert raised.value.remedy.endswith(last_advice)
    assert "sesame" not in str(raised.value)


def test_a_mirror_must_be_a_url(mirror, monkeypatch, tmp_path):
    monkeypatch.setenv("FUE_HARNESS_CONDA_MIRROR", str(tmp_path))
    with pytest.raises(UsageError, match="FUE_HARNESS_CONDA_MIRROR must be a URL"):
        pythons.find_python(Target("3.12", "x86_64"), print, local=False)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can use a Python of its own")
def test_a_python_that_is_never_fetched_needs_the_host():
    with pytest.raises(EvidenceError, match=r"(?s)fetches only.*python3\.9.*--backend host"):
        pythons.find_python(NATIVE._replace(python="3.9"), print, local=False)
