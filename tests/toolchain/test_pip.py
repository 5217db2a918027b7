"""The package index, played by a loopback server or a folder, and reached by the real pip."""

import base64
import datetime
import io
import ipaddress
import os
import ssl
import tarfile
import zipfile
from http.server import BaseHTTPRequestHandler

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from harness import storage
from harness.errors import EvidenceError, NotFoundError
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


def sdist():
    files = {
        "PKG-INFO": b"Metadata-Version: 2.1\nName: fue\nVersion: 2.0\n",
        "pyproject.toml": b"[build-system]\nrequires = []\nbuild-backend = 'setuptools.build_meta'",
        "setup.py": b"raise SystemExit('its code must not run')",
    }
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"fue-2.0/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


FILES = {"fue-2.0.tar.gz": sdist(), LINUX: wheel(LINUX), PURE: wheel(PURE)}
FILES |= {n: wheel(n) for v in ("1.0", "1.5", "2.0") for n in [f"low-{v}-py3-none-any.whl"]}
FILES["top-1.0-py3-none-any.whl"] = wheel("top-1.0", "Requires-Dist: low\n")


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


def test_an_sdist_is_verified_and_none_of_its_code_runs(in_a_folder):
    assert downloaded(storage.sha256(FILES["fue-2.0.tar.gz"]))
    with pytest.raises(EvidenceError, match="does not match"):
        downloaded("0" * 64)
    with pytest.raises(NotFoundError):
        pip.download_sdist("3.0")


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
