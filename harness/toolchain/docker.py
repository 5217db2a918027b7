"""The Docker back end: one container for each build, with no network and no mounts."""

import contextlib
import io
import os
import struct
import tarfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from docker.utils.socket import frames_iter

from harness.errors import EvidenceError
from harness.toolchain import debian, emulators
from harness.toolchain.backend import Announce, Finished, Toolchain
from harness.toolchain.docker_image import Images, daemon_errors, place_of, tar_of
from harness.values.build import Build

LABEL = "fue-harness"
MEMORY = "4g"
_STDOUT = 1
_FRAME_HEADER = struct.Struct(">BxxxL")  # the stream, and the length of what follows
_FOLDER = "/build"
_ABANDONED_SECONDS = 60
_FAILED = "failed during the run"


class DockerBackend:
    """A Docker daemon."""

    def __init__(self, dockerfile: bytes, announce: Announce) -> None:
        self.images = Images(dockerfile, announce)
        self._sweep()

    def open(self, build: Build, folders: Sequence[Path] = ()) -> "DockerSandbox":
        machine = debian.MACHINES[build.platform]
        debian.require_support(build, machine)
        tools = self.images.image_for(build)
        image = self.images.with_folders(tools, folders, build.platform) if folders else tools
        including, linking = debian.gsl_flags("/opt/gsl", build)
        if build.subject == "package":  # its GSL is installed
            including, linking = [], []
        emulated_by = emulators.name(build, machine)
        emulator = _emulator(build, machine) if emulated_by else ()
        is_foreign = f"linux/{self.images.daemon['Arch']}" != build.platform
        if is_foreign and not emulated_by:
            emulated_by = "Docker's emulator"
        toolchain = Toolchain(
            identity=str(tools.id),
            compiler=(*debian.compiler_command(build, machine), *including),
            libraries=(*linking, *debian.LIBRARIES),
            emulator=emulator,
            emulated_by=emulated_by,
            image=image.id,
            linking=debian.linking_flags(build),
        )
        return DockerSandbox(self.images.client.api, toolchain, build.platform, folders)

    def _sweep(self) -> None:
        """A run that is killed between creating and starting a container leaves it behind."""
        api = self.images.client.api
        with contextlib.suppress(EvidenceError), daemon_errors(_FAILED):
            for old in api.containers(all=True, filters={"label": LABEL, "status": "created"}):
                if time.time() - old["Created"] > _ABANDONED_SECONDS:
                    api.remove_container(old["Id"])


def _emulator(build: Build, machine: str) -> tuple[str, ...]:
    """An image has its packages installed at its root."""
    if build.system == "windows":
        return emulators.wine("")
    libc_root = "" if emulators.foreign_libc(build, machine) else None
    return (emulators.qemu_program(build), *emulators.qemu_options(build, libc_root))


class DockerSandbox:
    """One container."""

    def __init__(
        self, api: Any, toolchain: Toolchain, platform: str, folders: Sequence[Path]
    ) -> None:
        self.toolchain = toolchain
        self._folders = folders
        self._api = api
        self._lifeline: Any = None
        self._container = ""
        self._closed = False
        self._copying = threading.Lock()
        try:
            self._start(platform)
        except BaseException:
            self.close()
            raise

    def _start(self, platform: str) -> None:
        limits = self._api.create_host_config(
            network_mode="none",
            mem_limit=MEMORY,
            memswap_limit=MEMORY,
            pids_limit=2048,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            auto_remove=True,
        )
        with daemon_errors("cannot start a container"):
            # `cat` ends when our end of its input closes, so not even kill -9 leaves a container.
            self._container = self._api.create_container(
                self.toolchain.image,
                platform=platform,
                entrypoint=["cat"],
                stdin_open=True,
                environment={"LC_ALL": "C"},
                use_config_proxy=False,  # a proxy's URL may hold a password
                labels=[LABEL],
                host_config=limits,
            )["Id"]
            self._lifeline = self._api.attach_socket(self._container, {"stdin": 1, "stream": 1})
            self._api.start(self._container)

    def path_of(self, path: Path) -> str:
        folder = next(folder for folder in self._folders if path.is_relative_to(folder))
        return f"/{place_of(folder)}/{path.relative_to(folder).as_posix()}"

    def put(self, files: Mapping[str, bytes]) -> None:
        with self._copying, daemon_errors(_FAILED):
            self._api.put_archive(self._container, _FOLDER, tar_of(files))

    def put_program(self, name: str, binary: bytes) -> None:
        self.put({name: binary})

    def get(self, name: str) -> bytes:
        with self._copying, daemon_errors(_FAILED):
            chunks, _ = self._api.get_archive(self._container, f"{_FOLDER}/{name}")
            packed = io.BytesIO(b"".join(chunks))
        with tarfile.open(fileobj=packed) as archive:
            file = archive.extractfile(archive.getmembers()[0])
            return file.read() if file else b""

    def call(
        self, command: Sequence[str], on_line: Callable[[bytes], None] | None = None
    ) -> Finished:
        with daemon_errors(_FAILED):
            call = self._api.exec_create(self._container, list(command))["Id"]
        output = _Output(self._output_of(call))
        for line in output.lines():
            if on_line:
                on_line(line)
        return self.ending_of(call, output)

    def start(self, command: Sequence[str]) -> "DockerProcess":
        # Docker cannot signal an exec, so the command notes its process id for `kill`.
        pid_file = f"{os.urandom(6).hex()}.pid"
        noting_pid = ["sh", "-c", f'echo $$ >{pid_file} && exec "$@"', "sh", *command]
        with daemon_errors(_FAILED):
            call = self._api.exec_create(self._container, noting_pid, stdin=True)["Id"]
            return DockerProcess(self, call, self._api.exec_start(call, socket=True), pid_file)

    def ending_of(self, call: str, output: "_Output") -> Finished:
        with daemon_errors(_FAILED):
            exit_code = self._api.exec_inspect(call)["ExitCode"]
        if exit_code is None or self._closed:
            raise EvidenceError(f"Docker {_FAILED}: the connection was cut")
        return Finished(exit_code, output.errors.decode(errors="replace"))

    def _output_of(self, call: str) -> Iterator[tuple[int, bytes]]:
        """Starts an exec, and yields (stream, bytes) until it ends.

        `exec_start` reads the bare socket, and so loses what arrived together with the HTTP
        headers (docker-py issues 3332 and 2042). Its client is a requests session, which does not.
        """
        url = f"{self._api.base_url}/v{self._api.api_version}/exec/{call}/start"
        with self._api.post(url, json={}, stream=True, timeout=None) as response:
            response.raise_for_status()
            while len(header := response.raw.read(_FRAME_HEADER.size)) == _FRAME_HEADER.size:
                stream, size = _FRAME_HEADER.unpack(header)
                yield stream, response.raw.read(size)

    def close(self) -> None:
        self._closed = True
        if self._container:
            # If this fails, the container still ends with its lifeline.
            with contextlib.suppress(EvidenceError), daemon_errors(_FAILED):
                self._api.remove_container(self._container, force=True)
        if self._lifeline:
            self._lifeline.close()


class _Output:
    """The frames of an exec, parted into its lines and its errors."""

    def __init__(self, frames: Iterator[tuple[int, bytes]]) -> None:
        self._frames = frames
        self.errors = bytearray()

    def lines(self) -> Iterator[bytes]:
        pending = bytearray()
        with daemon_errors(_FAILED):
            for stream, chunk in self._frames:
                if stream != _STDOUT:
                    self.errors += chunk[: 2**16 - len(self.errors)]
                    continue
                pending += chunk
                if b"\n" in chunk:
                    *lines, pending = pending.split(b"\n")
                    yield from map(bytes, lines)


class DockerProcess:
    """An exec whose input we hold."""

    def __init__(self, sandbox: DockerSandbox, call: str, connection: Any, pid_file: str) -> None:
        self._sandbox, self._call, self._pid_file = sandbox, call, pid_file
        self._connection = connection
        # On a plain socket, docker-py gives a wrapper that can only read.
        self._socket = getattr(connection, "_sock", connection)
        self._output = _Output(frames_iter(connection, tty=False))  # type: ignore[no-untyped-call]
        self.lines = self._output.lines()

    def send(self, line: bytes) -> None:
        with contextlib.suppress(OSError):
            self._socket.sendall(line)

    def finish(self) -> Finished:
        for _ in self.lines:
            pass
        self._connection.close()
        self._socket.close()
        return self._sandbox.ending_of(self._call, self._output)

    def kill(self) -> None:
        with contextlib.suppress(EvidenceError):  # it has then ended with its container
            self._sandbox.call(["sh", "-c", f"kill -KILL $(cat {self._pid_file})"])
