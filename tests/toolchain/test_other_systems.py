"""The host back end on Ubuntu, by the real apt against a loopback archive, and on Windows."""

import platform
import subprocess
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from harness import storage
from harness.errors import EvidenceError
from harness.toolchain import sysroots, ubuntu
from tests.support import serving

CONTROL = "Package: sample\nVersion: 1\nArchitecture: riscv64\nMaintainer: a\nDescription: a\n"


@pytest.fixture
def archives(tmp_path):
    """An empty main archive, and one package in the ports."""
    storage.write_atomically(tmp_path / "sample/DEBIAN/control", CONTROL)
    storage.write_atomically(tmp_path / "sample/usr/lib/libsample.a", "ported")
    package = tmp_path / "ports/sample.deb"
    package.parent.mkdir()
    subprocess.run(["dpkg-deb", "--build", tmp_path / "sample", package], check=True)
    content = package.read_bytes()
    entry = f"Filename: sample.deb\nSize: {len(content)}\nSHA256: {storage.sha256(content)}\n"
    for component, listing in {"main": "", "universe": CONTROL + entry}.items():
        folder = tmp_path / "ports/dists/noble" / component / "binary-riscv64"
        storage.write_atomically(folder / "Packages", listing)
    with serving(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as url:
        yield url


@pytest.mark.skipif(not sysroots.can_fetch(), reason="needs Debian or Ubuntu")
def test_ubuntu_has_other_architectures_in_its_ports(request, tmp_path, monkeypatch):
    url = request.getfixturevalue("archives")
    storage.write_atomically(tmp_path / "etc/sources.list", f"deb {url}/main noble main\n")
    (tmp_path / "apt.conf").write_text(
        f'Dir::Etc "{tmp_path}/etc"; Acquire::AllowInsecureRepositories "true";'
        'APT::Get::AllowUnauthenticated "true";'
    )
    (tmp_path / "record").write_text(f"BaseURI: {url}/ports/\nBaseURI-amd64: {url}/main\n")
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    monkeypatch.setenv("FUE_HARNESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(ubuntu, "ARCHIVES", tmp_path / "record")

    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": "debian"})
    with pytest.raises(EvidenceError, match="cannot fetch sample:riscv64"):
        sysroots.fetch_sysroot(["sample:riscv64"], print)
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"UBUNTU_CODENAME": "noble"})
    sysroot = sysroots.fetch_sysroot(["sample:riscv64"], print)
    assert (sysroot / "usr/lib/libsample.a").read_text() == "ported"
    assert f"{url}/main noble" in ubuntu.source_for("amd64")


def test_windows_is_refused(open_sandbox, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    monkeypatch.delattr("os.killpg")
    with pytest.raises(EvidenceError, match=r"(?s)needs Linux.*Install Docker"):
        open_sandbox("host")
