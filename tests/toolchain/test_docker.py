import contextlib
import socket
import socketserver
import threading

import pytest

from harness.bank.workspace import RECIPES
from harness.subjects.lab import Lab
from tests.support import CHECKOUT, WHOLE_BANK, cli, start, wait_for, when_fitting


def test_docker_and_the_host_give_the_same_numbers(docker_client):
    def results(backend):
        done = cli("run", *WHOLE_BANK, "--no-file", "--json", "--backend", backend)
        assert {result["backend"] for result in done.json["results"]} == {backend}
        return [result | {"backend": None} for result in done.json["results"]]

    assert results("docker") == results("host")


def test_the_container_is_confined_and_then_gone(docker_client):
    with Lab(RECIPES, "docker") as lab:
        sandbox = lab.sandbox(CHECKOUT.builds(["sse2"])[0])
        container = docker_client.containers.get(sandbox._container)
        lines = []
        sandbox.call(["sh", "-c", "id -u; ls /sys/class/net"], lines.append)
    assert lines[0] == b"65534"
    assert b"eth0" not in lines
    assert container.attrs["HostConfig"]["NetworkMode"] == "none"
    assert container.attrs["HostConfig"]["Memory"] == 4 * 2**30
    assert container.attrs["Mounts"] == []
    wait_for(lambda: not docker_client.containers.list(all=True, filters={"id": container.id}))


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
                self.fitting |= b'"estimates"' in data and b'{"index":' in data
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
