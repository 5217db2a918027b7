"""The package index, played by a loopback server."""

import base64
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler

import pytest

from harness import storage
from harness.errors import EvidenceError, FileError, UsageError
from harness.toolchain import index
from harness.toolchain.backend import Interpreter, Toolchain
from harness.toolchain.pip_settings import pip_setting
from tests.support import serving

LINUX = "fue-2.0-cp311-cp311-manylinux2014_x86_64.manylinux_2_17_x86_64.whl"
PURE, ONLY_PURE = "fue-2.0-py3-none-any.whl", "fue-1.0-py3-none-any.whl"
YANKED = {"fue-1.0.tar.gz": "broken", ONLY_PURE: "broken", PURE: ""}
NAMES = [*YANKED, "fue-2.0.tar.gz", LINUX, "fue-2.0-cp311-cp311-win_amd64.whl"]
PASSWORD = "Basic " + base64.b64encode(b"ana:s@cret").decode()


def digest(name):
    return storage.sha256(name.encode())


def repository(password=None, files_at=None):
    """Each file holds its own name. It refuses any credentials but `password`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            base = files_at or f"http://{self.headers['Host']}"
            links = (
                f'<a href="{base}/{name}#sha256={digest(name)}"'
                + (f' data-yanked="{YANKED[name]}"' if name in YANKED else "")
                + f">{name}</a>"
                for name in NAMES
            )
            self.send_response(200 if self.headers["Authorization"] == password else 401)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(("".join(links) if self.path[-1] == "/" else self.path[1:]).encode())

    return Handler


@pytest.fixture(autouse=True)
def configure(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    for name in ("HOME", "XDG_CONFIG_HOME", "FUE_HARNESS_CACHE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "pip").mkdir()
    return lambda url: (tmp_path / "pip/pip.conf").write_text(f"[global]\nindex-url = {url}\n")


@pytest.fixture
def served(configure):
    with serving(repository()) as url:
        configure(url)
        yield


def python(version="3.11.2", glibc="2.36"):
    return Toolchain("", (), (), interpreter=Interpreter(version, "", "x86_64", glibc))


def test_an_sdist_comes_from_the_index_in_pip_conf(served):
    assert index.download_sdist("2.0") == b"fue-2.0.tar.gz"
    with pytest.raises(UsageError, match=r"no sdist of fue 3\.0"):
        index.download_sdist("3.0")


def test_credentials_go_to_the_files_of_the_index_and_nowhere_else(configure):
    with serving(repository()) as elsewhere:
        for files_at in (None, elsewhere):
            with serving(repository(PASSWORD, files_at)) as url:
                configure(url.replace("//", "//ana:s%40cret@"))
                assert index.download_sdist("2.0") == b"fue-2.0.tar.gz"


@pytest.mark.parametrize("address", ["{}", "{}x"], ids=["refused", "malformed"])
def test_an_error_shows_no_password(configure, address):
    with serving(repository(PASSWORD)) as url, pytest.raises(EvidenceError) as raised:
        configure(address.format(url.replace("//", "//ana:wrong@")))
        index.download_sdist("2.0")
    assert "wrong" not in str(raised.value)
    assert ("HTTP 401" in str(raised.value)) == (address == "{}")


def test_a_release_is_yanked_when_all_its_files_are(served):
    assert index.yanked_releases() == {"1.0": "broken"}


def test_a_pure_wheel_counts_only_where_it_is_alone(served):
    assert index.list_wheels("2.0") == {LINUX: digest(LINUX)}
    assert index.list_wheels("1.0") == {ONLY_PURE: digest(ONLY_PURE)}
    pinned = {name: digest(name) for name in (LINUX, PURE, ONLY_PURE)}
    assert index.published_wheel("1.0", pinned, python()) == (ONLY_PURE, ONLY_PURE.encode())
    assert index.published_wheel("2.0", pinned, python("3.12.1")) is None
    assert index.published_wheel("2.0", pinned, python(glibc="2.12")) is None


def test_a_wheel_is_verified_and_then_needs_no_index(configure):
    pinned, said = {LINUX: digest(LINUX)}, []
    with serving(repository()) as url:
        configure(url)
        with pytest.raises(EvidenceError, match="does not match"):
            index.published_wheel("2.0", {LINUX: digest("another")}, python())
        first = index.published_wheel("2.0", pinned, python(), said.append)
    assert first == index.published_wheel("2.0", pinned, python(), said.append)
    assert (first, said) == ((LINUX, LINUX.encode()), ["downloading fue 2.0"])


def test_settings_rank_as_in_pip(tmp_path, monkeypatch):
    pytest.importorskip("pip")
    asking = (
        "from pip._internal.commands import create_command\n"
        "print(create_command('install').parse_args([])[0].index_url)"
    )

    def check(expected):
        theirs = subprocess.check_output([sys.executable, "-c", asking], text=True).strip()
        assert pip_setting("index-url") == theirs == expected

    (tmp_path / ".pip").mkdir()
    (tmp_path / ".pip/pip.conf").write_text("[install]\nindex_url = old\n")
    (tmp_path / "pip/pip.conf").write_text("[global]\nindex-url = user\n")
    check("old")
    (tmp_path / "chosen").write_text("[global]\nindex-url = chosen\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "chosen"))
    check("chosen")
    monkeypatch.setenv("PIP_INDEX_URL", "variable")
    check("variable")


def test_a_damaged_pip_conf_is_named_and_not_quoted(tmp_path):
    (tmp_path / "pip/pip.conf").write_text("index-url = secret")
    with pytest.raises(FileError, match=r"pip\.conf: is not a valid configuration of pip$"):
        pip_setting("index-url")
