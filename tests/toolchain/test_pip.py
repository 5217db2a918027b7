"""The package index, played by a loopback server or a folder, and reached by the real pip."""

import base64
import datetime
import io
import ipaddress
import os
import ssl
import sys
import tarfile
import zipfile
from http.server import BaseHTTPRequestHandler

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from harness import storage
from harness.errors import EvidenceError, NotFoundError, UnreachableError
from harness.toolchain import pip, published
from harness.toolchain.environment import environment_for
from harness.toolchain.pip import Target
from tests.support import serving

PASSWORD = "Basic " + base64.b64encode(b"ana:s@cret").decode()
LINUX, PURE = "fue-2.0-cp311-cp311-manylinux2014_x86_64.whl", "fue-2.0-py3-none-any.whl"
HERE = Target("3.11", "x86_64")


def wheel(name, requires=""):
    project, version, *_ = name.split("-")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        info = f"{project}-{version}.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: {project}\nVersion: {version}\n{requires}"
        archive.writestr(f"{info}/METADATA", metadata)
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
    return packed.getvalue()


def sdist(files):
    files = {"PKG-INFO": b"Metadata-Version: 2.1\nName: fue\nVersion: 2.0\n"} | files
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"fue-2.0/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


FILES = {"fue-2.0.tar.gz": sdist({"setup.py": b""}), LINUX: wheel(LINUX), PURE: wheel(PURE)}
FILES |= {n: wheel(n) for v in ("1.0", "1.5", "2.0") for n in [f"low-{v}-py3-none-any.whl"]}
FILES["top-1.0-py3-none-any.whl"] = wheel("top-1.0", "Requires-Dist: low\n")
FILES["low-3.0a1-py3-none-any.whl"] = wheel("low-3.0a1")
CONDITIONS = {
    "backport": "python_version < '3.11'",
    "modern": "python_version >= '3.11'",
    "colours": "sys_platform == 'win32'",
    "unix": "os_name == 'posix'",
    "arm": "platform_machine == 'aarch64'",
}
FILES["outer-1.0-py3-none-any.whl"] = wheel("outer-1.0", "Requires-Dist: inner[more]\n")
FILES["inner-1.0-py3-none-any.whl"] = wheel(
    "inner-1.0",
    "Provides-Extra: more\n"
    + "".join(f"Requires-Dist: {n}; {c} and extra == 'more'\n" for n, c in CONDITIONS.items()),
)
FILES |= {f"{n}-1.0-py3-none-any.whl": wheel(f"{n}-1.0") for n in CONDITIONS.keys() - {"unix"}}
FILES["unix-1.0-py3-none-manylinux2014_x86_64.manylinux2014_aarch64.whl"] = wheel("unix-1.0")
BY_GLIBC = [
    f"fue-{version}-cp311-cp311-manylinux_2_{glibc}_x86_64.whl"
    for version, glibc in [("2.1", 28), ("2.1", 34), ("2.2", 34), ("2.3", 39)]
]
FILES |= {name: wheel(name) for name in BY_GLIBC}


def links(base):
    return "".join(f'<a href="{base}/{name}">{name}</a>' for name in FILES)


def repository(password=None):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = FILES.get(self.path[1:]) or links("").encode()
            self.send_response(200 if self.headers["Authorization"] == password else 401)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    return Handler


@pytest.fixture(autouse=True)
def configure(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("PIP_", "SSL_CERT", "REQUESTS_CA", "CURL_CA")):
            monkeypatch.delenv(name)
    for name in ("HOME", "XDG_CACHE_HOME", "FUE_HARNESS_CACHE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("PIP_CONFIG_FILE", str(file := tmp_path / "pip.conf"))
    return lambda url, more="": file.write_text(f"[global]\nretries = 0\nindex-url = {url}\n{more}")


@pytest.fixture
def in_a_folder(configure, tmp_path):
    for name, content in FILES.items():
        (folder := tmp_path / "index" / name.partition("-")[0]).mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        (folder / "index.html").write_text(links("."))
    configure((tmp_path / "index").as_uri())


def downloaded(sha256=""):
    return pip.download_sdist("2.0", sha256).files == {"fue-2.0.tar.gz": FILES["fue-2.0.tar.gz"]}


def test_an_sdist_is_verified(in_a_folder):
    assert downloaded(storage.sha256(FILES["fue-2.0.tar.gz"]))
    with pytest.raises(EvidenceError, match="does not match"):
        downloaded("0" * 64)
    with pytest.raises(NotFoundError):
        pip.download_sdist("3.0")


@pytest.fixture
def offer(configure, tmp_path):
    """offer(content) makes that the only sdist of fue 2.0, and returns its path."""

    def offered(content, settings=""):
        storage.write_atomically(path := tmp_path / "links/fue-2.0.tar.gz", content)
        configure("", f"no-index = true\nfind-links = {path.parent}\n{settings}")
        return path

    return offered


@pytest.mark.parametrize(
    "project",
    [
        {},
        {"pyproject.toml": b"[build-system]\nrequires = []\nbuild-backend = 'absent.backend'"},
        {
            "pyproject.toml": b"[build-system]\nrequires = ['absent']\n"
            b"build-backend = 'setup'\nbackend-path = ['.']"
        },
    ],
    ids=["setup.py", "another backend", "in-tree backend"],
)
def test_no_code_of_an_sdist_runs(offer, tmp_path, project):
    content = sdist(project | {"setup.py": f"open({str(tmp_path / 'ran')!r}, 'w')".encode()})
    offer(content, f"python = {sys.executable}\ncheck-build-dependencies = true\n")
    assert pip.download_sdist("2.0").files == {"fue-2.0.tar.gz": content}
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("replacement", "words"),
    [
        (b"caller.prepare_metadata_for_build_wheel =", "stopped from running a program"),
        (b"markers.default_environment =", "cannot choose libraries for another Python"),
    ],
)
def test_a_pip_that_gets_round_our_script_is_stopped(in_a_folder, monkeypatch, replacement, words):
    """A later pip is staged by a replacement that has no effect."""
    script = pip.read_script("run_pip.py").replace(replacement, b"_ =")
    monkeypatch.setattr(pip, "read_script", lambda _: script)
    markers = Target("3.10", "x86_64").markers()
    with pytest.raises(EvidenceError, match=words):
        pip.download("fue", ["fue==2.0"], ["--no-deps", "--no-binary=fue"], markers=markers)


@pytest.mark.parametrize(
    "settings",
    [{"quiet": "3", "pre": "1"}, {"verbose": "2", "debug": "1", "requirement": "absent.txt"}],
    ids=["quiet", "verbose"],
)
def test_settings_change_neither_what_pip_says_nor_what_it_takes(
    in_a_folder, configure, monkeypatch, tmp_path, settings
):
    lines = "".join(f"{name} = {value}\n" for name, value in settings.items())
    configure((tmp_path / "index").as_uri(), lines)
    for name, value in settings.items():
        monkeypatch.setenv(f"PIP_{name.upper()}", value)
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert pip.versions("low", HERE) == ["2.0", "1.5", "1.0"]
    with pytest.raises(NotFoundError, match="No matching distribution") as raised:
        pip.download_sdist("3.0")
    assert "\x1b" not in str(raised.value)
    assert "Traceback" not in str(raised.value)


@pytest.mark.parametrize("fault", ["refuses the file", "hangs up on the file", "hangs up"])
def test_a_token_in_the_path_is_never_shown(configure, monkeypatch, fault):
    class Failing(repository()):
        def do_GET(self):
            if self.path.endswith("/fue/") and fault != "hangs up":
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n")
                self.wfile.write(links("/sesame").encode())
            elif fault == "refuses the file":
                self.send_error(403)

    monkeypatch.setenv("PIP_RETRIES", "1")
    with serving(Failing) as url, pytest.raises(UnreachableError) as raised:
        configure(f"{url}/sesame/simple")
        pip.download_sdist("2.0")
    assert ("403" if fault == "refuses the file" else "onnection") in raised.value.cause
    assert "sesame" not in str(raised.value)


def test_credentials_are_used_and_never_shown(configure):
    with serving(repository(PASSWORD)) as url:
        configure(url.replace("//", "//ana:s%40cret@"))
        assert downloaded()
        configure(url.replace("//", "//ana:wrong@"))
        with pytest.raises(EvidenceError) as raised:
            downloaded()
    assert "wrong" not in str(raised.value)


def self_signed(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=index"), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, False).sign(key, hashes.SHA256())
    pem, private = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    secret = key.private_bytes(pem, private, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(path)
    return context


@pytest.mark.parametrize("way", ["SSL_CERT_FILE", "PIP_CERT", "PIP_TRUSTED_HOST"])
def test_an_index_with_its_own_certificate(configure, tmp_path, monkeypatch, way):
    values = {"PIP_CERT": "~/c.pem", "PIP_TRUSTED_HOST": "127.0.0.1"}
    with serving(repository(), self_signed(tmp_path / "c.pem")) as url:
        configure(url, "cert =\n" if way == "SSL_CERT_FILE" else "")
        monkeypatch.setenv(way, values.get(way, str(tmp_path / "c.pem")))
        assert downloaded()


def test_a_pure_wheel_counts_only_where_it_is_alone(in_a_folder):
    pinned = {name: storage.sha256(FILES[name]) for name in (LINUX, PURE)}
    assert published.published_wheel(pinned, Target("3.12", "x86_64"), print) is None
    alone = published.published_wheel({PURE: pinned[PURE]}, Target("3.12", "x86_64"), print)
    assert alone == (PURE, FILES[PURE])


def test_a_wheel_is_verified_and_then_needs_no_index(in_a_folder, configure):
    pinned, said = {LINUX: storage.sha256(FILES[LINUX])}, []
    with pytest.raises(EvidenceError, match="does not match"):
        published.published_wheel({LINUX: "0" * 64}, HERE, print)
    first = published.published_wheel(pinned, HERE, said.append)
    configure("file:///nowhere")
    assert first == published.published_wheel(pinned, HERE, said.append) == (LINUX, FILES[LINUX])
    assert len(said) == 1


@pytest.mark.parametrize(
    ("declared", "choice", "libraries"),
    [
        (
            ["low>=1.2", "absent; python_version < '3.11'", "absent; extra == 'x'"],
            "oldest",
            ["low 1.5"],
        ),
        (["top; python_version == '3.11'"], "newest", ["low 2.0", "top 1.0"]),
    ],
)
def test_an_environment_holds_what_is_declared(
    in_a_folder, monkeypatch, tmp_path, declared, choice, libraries
):
    (tmp_path / "mine").write_text("low==1.0")
    monkeypatch.setenv("PIP_CONSTRAINT", str(tmp_path / "mine"))  # as tox sets it
    assert environment_for(declared, HERE, choice, print).libraries() == libraries


@pytest.mark.parametrize(
    ("target", "conditional"),
    [
        (Target("3.10", "x86_64"), {"backport", "unix"}),
        (Target("3.11", "x86_64", "windows"), {"modern", "colours"}),
        (Target("3.13", "aarch64"), {"modern", "unix", "arm"}),
    ],
)
def test_the_markers_of_indirect_requirements_are_the_targets(in_a_folder, target, conditional):
    libraries = environment_for(["outer"], target, "newest", print).libraries()
    assert {library.split()[0] for library in libraries} == {"outer", "inner"} | conditional


@pytest.mark.parametrize(("glibc", "version"), [(31, "2.1"), (36, "2.2"), (39, "2.3")])
def test_a_library_is_the_newest_that_the_glibc_can_run(in_a_folder, glibc, version):
    target = HERE._replace(glibc=glibc)
    assert environment_for(["fue"], target, "newest", print).libraries() == [f"fue {version}"]


def test_a_wheel_for_a_later_glibc_is_pinned_and_fetched(in_a_folder, monkeypatch):
    monkeypatch.setattr(published.pythons, "PINNED", {"3.11": ""})
    monkeypatch.setattr(published, "_PLATFORMS", [("x86_64", "linux")])
    common, later, _, latest = BY_GLIBC
    assert list(published.hashes_of_wheels("2.3")) == [latest]
    assert list(published.hashes_of_wheels("2.1")) == [common]
    pinned = {later: storage.sha256(FILES[later])}
    assert published.published_wheel(pinned, HERE._replace(glibc=33), print) is None
    assert published.published_wheel(pinned, HERE._replace(glibc=34), print)[0] == later
