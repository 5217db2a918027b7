"""Run a command in a container, and lose none of what it prints."""

import contextlib
import struct
from collections.abc import Iterator
from typing import Any

STDOUT = 1
_HEADER = struct.Struct(">BxxxL")


def output_of(api: Any, call: str) -> Iterator[tuple[int, bytes]]:
    """Starts an exec, and yields (stream, bytes) until it ends.

    docker-py reads the bare socket, and so loses what arrived together with the HTTP headers
    (docker-py issues 3332 and 2042). We go on with the reader that buffered it.
    """
    socket = api.exec_start(call, socket=True)
    api._disable_socket_timeout(socket)  # a fit may be silent for long
    with contextlib.closing(socket._response) as response:
        reader = response.raw._fp.fp
        while len(header := reader.read(_HEADER.size)) == _HEADER.size:
            stream, size = _HEADER.unpack(header)
            yield stream, reader.read(size)
