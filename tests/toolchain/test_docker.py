import contextlib
import hashlib
import json
import os
import shutil
import socket
import socketserver
import threading
from http.server import BaseHTTPRequestHandler

import pytest
from msgspec.structs import replace

from harness.bank.workspace import RECIPES
from harness.errors import EvidenceError
from harness.subjects.factory import SubjectFactory
from harness.toolchain import docker_builders
from harness.toolchain.backend import ImageError
from harness.toolchain.docker import DockerBackend
from harness.toolchain.docker_image import tar_of
from tests.support import (
    CHECKOUT,
    SSE2_AND_X87,
    WHOLE_BANK,
    cli,
    serving,
    start,
    wait_for,
    when_fitting,
)


def test_docker_and_the_host_give_the_same_numbers(docker_client):
    def results(backend):
        done = cli("run", *WHOLE_BANK, *SSE2_AND_X87, "--no-file", "--json", "--backend", backend)
        assert {result["backend"] for result in done.json["results"]} == {backend}
        return [result | {"backend": None} for result in done.json["results"]]

    assert results("docker") == results("host")


def test_the_container_is_confined_and_then_gone(docker_client):
    with SubjectFactory(RECIPES, "docker") as factory:
        sandbox = factory.sandbox(CHECKOUT.builds(["sse2"])[0])
        container = docker_client.containers.get(sandbox._container)
        lines = []
        sandbox.call(["sh", "-c", "id -u; ls /sys/class/net"], lines.append)
    assert lines[0] == b"65534"
    assert b"eth0" not in lines
    assert container.attrs["HostConfig"]["NetworkMode"] == "none"
    assert container.attrs["HostConfig"]["Memory"] == 4 * 2**30
    assert container.attrs["Mounts"] == []
    wait_for(lambda: not docker_client.containers.list(all=True, filters={"id": container.id}))


def test_a_proxy_serves_only_to_make_images(docker_client, open_sandbox, tmp_path, monkeypatch):
    open_sandbox("docker")  # so that its image is made without this proxy
    proxies = {"default": {"httpProxy": "http://ana:sesame@127.0.0.1:1"}}
    (tmp_path / "config.json").write_text(json.dumps({"proxies": proxies}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    variables = []
    open_sandbox("docker").call(["env"], variables.append)
    assert b"LC_ALL=C" in variables
    assert b"sesame" not in b"".join(variables)
    showing = FAILING.replace(b"no such compiler", b"by $http_proxy")
    with pytest.raises(ImageError, match=r"\nby http://127\.0\.0\.1:1\n"):
        DockerBackend(showing, print).open(CHECKOUT.build("sse2"))


def test_builds_with_one_toolchain_share_its_image(docker_client):
    images = SubjectFactory(RECIPES, "docker").backend.images
    sse2, typx, x87 = (images.image_for(b) for b in CHECKOUT.builds(["sse2", "typx", "x87"]))
    assert sse2.id == typx.id != x87.id


def test_auto_says_what_it_took_and_why(docker_client, workspace, tmp_path):
    assert "back end: docker, because" in cli("run", "--backend", "auto", cwd=workspace).err
    absent = {"DOCKER_HOST": f"unix://{tmp_path}/none"}
    done = cli("run", "--backend", "auto", cwd=workspace, **absent)
    assert "back end: host, because Docker does not answer" in done.err
    assert (
        "does not answer" in cli("run", "--backend", "docker", cwd=workspace, code=3, **absent).err
    )


def test_a_daemon_that_refuses(workspace):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        done = cli("run", "--backend", "docker", cwd=workspace, code=3, DOCKER_HOST=address)
    assert "refused" in done.err


class Relay(socketserver.ThreadingTCPServer):
    """The real daemon behind a loopback port, as a remote one would be. It can be cut."""

    daemon_threads = True

    def __init__(self, path):
        super().__init__(("127.0.0.1", 0), None)
        self.path, self.links, self.dead, self.fitting = path, [], False, False
        self.holds_headers = False
        self.address = f"tcp://127.0.0.1:{self.server_address[1]}"

    def finish_request(self, client, _):
        if self.dead:
            return
        with socket.socket(socket.AF_UNIX) as daemon:
            daemon.connect(self.path)
            self.links += [client, daemon]
            threading.Thread(target=self.pump, args=(client, daemon), daemon=True).start()
            self.pump(daemon, client)

    def pump(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                self.fitting |= b'"params"' in data and b'{"index":' in data
                if self.holds_headers and data.startswith(b"HTTP/1.1 101") and data[-1] == 10:
                    data += source.recv(65536)
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def cut(self):
        self.dead = True
        for link in self.links:
            with contextlib.suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def relay(docker_client):
    path = getattr(getattr(docker_client.api, "_custom_adapter", None), "socket_path", None)
    if not path:
        pytest.skip("the daemon is not on a local socket")
    with Relay(path) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_remote_daemon(relay, workspace):
    done = cli("run", "--backend", "docker", "--json", cwd=workspace, DOCKER_HOST=relay.address)
    assert done.verdicts() == {"agrees"}
    assert relay.fitting


def test_a_daemon_that_dies_midway(relay, workspace, engine):
    options = (
        "-b",
        "x87",
        "--backend",
        "docker",
        "--engine",
        engine(when_fitting(70, "for (;;);")),
    )
    run = start("run", *options, cwd=workspace, DOCKER_HOST=relay.address)
    wait_for(lambda: relay.fitting)
    relay.cut()
    text = run.communicate()[0]
    assert run.returncode == 3, text
    assert "Docker failed during the run" in text


def test_output_that_arrives_with_the_headers(relay, open_sandbox, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", relay.address)
    sandbox, lines = open_sandbox("docker"), []
    relay.holds_headers = True
    assert sandbox.call(["echo", "first"], lines.append) == (0, "")
    assert lines == [b"first"]


def test_a_daemon_behind_ssh(docker_client, open_sandbox, tmp_path, monkeypatch):
    """Our `ssh` runs here the command that the real one would run on the daemon's machine."""
    pytest.importorskip("paramiko")
    if not shutil.which("docker"):
        pytest.skip("needs the docker command")
    local = os.environ.get("DOCKER_HOST", "")
    (tmp_path / "ssh").write_text(
        f"#!/bin/sh\nfor last; do :; done\nDOCKER_HOST={local} exec $last"
    )
    (tmp_path / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("DOCKER_HOST", "ssh://ana@127.0.0.1")
    sandbox, lines = open_sandbox("docker"), []
    sandbox.put({"file": b"sent\n"})
    assert sandbox.call(["cp", "-v", "file", "copy"], lines.append) == (0, "")
    assert (lines, sandbox.get("copy")) == ([b"'file' -> 'copy'"], b"sent\n")
    (tmp_path / "ssh").write_text("#!/bin/sh\nexit 255")
    with pytest.raises(EvidenceError, match="does not answer"):
        open_sandbox("docker")


FAILING = b"ARG BASE\nFROM ${BASE} AS toolchain\nRUN echo no such compiler; false"


def test_an_image_that_cannot_be_made(docker_client):
    said = []
    with pytest.raises(ImageError, match="\nno such compiler"):
        DockerBackend(FAILING, said.append).open(CHECKOUT.build("sse2"))
    assert "making the image" in said[0]


def test_a_missing_credential_helper(docker_client, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"credsStore": "absent"}')
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    with pytest.raises(ImageError, match=r"(?s)docker-credential-absent.*config\.json"):
        DockerBackend(FAILING, print).open(CHECKOUT.build("sse2"))


class DamagedRegistry(BaseHTTPRequestHandler):
    """Its manifest is sound, so the pull fails only after the daemon has said 200."""

    def do_GET(self):
        kind = "application/vnd.docker.distribution.manifest.v2+json"
        config = {"size": 2, "digest": f"sha256:{hashlib.sha256(b'{}').hexdigest()}"}
        config["mediaType"] = "application/vnd.docker.container.image.v1+json"
        manifest = {"schemaVersion": 2, "mediaType": kind, "config": config, "layers": []}
        body = b"??" if "/blobs/" in self.path else json.dumps(manifest).encode()
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET


@pytest.mark.usefixtures("relay")  # which skips unless the daemon is on this machine
def test_a_pull_that_fails_midway_says_why(monkeypatch):
    said = []
    with serving(DamagedRegistry) as url:
        monkeypatch.setenv("FUE_HARNESS_BASE_IMAGE", f"{url.removeprefix('http://')}/base")
        with pytest.raises(EvidenceError, match=r"cannot pull it: .*digest"):
            DockerBackend(FAILING, said.append)
    assert "pulling" in said[0]


def test_a_foreign_platform_in_containerds_store_goes_to_buildkit(docker_client, monkeypatch):
    """What such a daemon reports is staged: it cannot be had beside ours."""
    backend = DockerBackend(FAILING, print)
    status = {"DriverStatus": [["driver-type", "io.containerd.snapshotter.v1"]]}
    monkeypatch.setattr(backend.images.client, "info", lambda: status)
    monkeypatch.setattr(backend.images.client, "version", lambda: {"Arch": "arm64"})
    monkeypatch.setenv("PATH", "")
    assert not docker_builders.needs_buildkit(backend.images.client, "linux/arm64")
    with pytest.raises(ImageError, match="linux/amd64 only by the command docker"):
        backend.open(replace(CHECKOUT.build("sse2"), platform="linux/amd64"))


def test_buildkit_makes_a_stage(docker_client):
    if not shutil.which("docker") or os.system("docker buildx version"):
        pytest.skip("needs docker buildx")
    dockerfile = b"FROM scratch AS a\nARG A\nLABEL a=$A\nCOPY Dockerfile /\nFROM a\nCOPY absent /"
    context, tag = tar_of({"Dockerfile": dockerfile}), f"fue-harness/test:{os.urandom(6).hex()}"
    recipe = docker_builders.Recipe(context, "a", {"A": "b c"}, "linux/arm64", tag)
    assert docker_builders.build_with_buildkit(recipe, "default") is None
    made = docker_client.images.get(tag)
    docker_client.images.remove(tag)
    assert (made.attrs["Architecture"], made.labels) == ("arm64", {"a": "b c"})
    assert "absent" in docker_builders.build_with_buildkit(recipe._replace(stage=""), "host")
