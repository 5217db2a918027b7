"""A wheel that the runner ran on another machine. All that we have of it is its replies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from harness import storage
from harness.errors import EvidenceError
from harness.subjects import package_protocol, protocol
from harness.subjects.driver import Driver
from harness.subjects.package import beside_c_engine, read_fit, with_wheels
from harness.subjects.subject import Subject
from harness.values.fit import Fit, Request, Settings
from harness.values.package import Engine, Probe

RUN_AGAIN = "Write a new runner in this workspace, and run it on the wheel that is to ship."


class Heading(msgspec.Struct, frozen=True):
    """The first line that harness/drivers/runner.py writes."""

    format: Literal[1]
    driver_sha256: str
    requests_sha256: str
    python: str
    platform: str
    installed: dict[str, str]  # the hash of each file, by its path in the wheel


class Replies(NamedTuple):
    """One file of the runner's."""

    file: Path
    sha256: str
    heading: Heading
    lines: list[protocol.DriverReply]

    def refusal(self, cause: str) -> EvidenceError:
        return EvidenceError(f"the replies in {self.file} {cause}", RUN_AGAIN)

    def by_request(
        self, requests: Sequence[bytes], engine: Engine
    ) -> dict[bytes, protocol.DriverReply]:
        """They must answer these very requests, and each of them once."""
        if self.heading.requests_sha256 != storage.sha256(runner_batch(requests, engine)):
            raise self.refusal("are stale: they answer other cases than this workspace has")
        if sorted(line.index for line in self.lines) != list(range(len(requests))):
            count = f"{len(self.lines)} for {len(requests)} requests"
            raise self.refusal(f"are partial: there is not one for each request ({count})")
        return {requests[line.index]: line for line in self.lines}


def read_replies(file: Path) -> Replies:
    content = storage.read_bytes(file, storage.MAX_STORE_BYTES)
    first, *rest = content.splitlines() or [b""]
    try:
        heading = msgspec.json.decode(first, type=Heading)
        lines = list(map(protocol.decode_reply, rest))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        cause = f"the replies in {file} are cut off, or are not the runner's: {error}"
        raise EvidenceError(cause, RUN_AGAIN) from error
    return Replies(file, storage.sha256(content), heading, lines)


def runner_batch(requests: Sequence[bytes], engine: Engine) -> bytes:
    """The pure wheel has no extension to withhold, but its warning then reads as the baselines'."""
    return package_protocol.batch(requests, withhold_extension=engine == "python")


def runner_can_ask(request: Request) -> bool:
    """The runner installs nothing, so a script that needs more libraries is left out."""
    needs_libraries = request.script and request.script.dependencies
    return request.settings == Settings() and not needs_libraries


def runner_line(request: Request, announce: Callable[[str], None]) -> bytes:
    return package_protocol.encode(with_wheels(request, announce))


@dataclass(frozen=True)
class Replied(Subject):
    """It answers only the requests that the runner held."""

    probe: Probe
    replies: Mapping[bytes, protocol.DriverReply]
    c_engine: Driver | None  # for the pure wheel, whose fits are set beside the C engine's
    nudges = 0  # it cannot fit a case again with other rounding

    def supports(self, request: Request) -> bool:
        return runner_can_ask(request)

    def answer(self, requests: Sequence[Request], advance: Callable[[], None]) -> list[Fit]:
        meant: Engine = "python" if self.c_engine else "c"
        fits = []
        for request in requests:
            reply = self.replies[runner_line(request, self.pace.progress.announce)]
            fits.append(read_fit(reply, request, self.probe, meant))
            advance()
        return beside_c_engine(self.c_engine, self.pace, requests, fits) if self.c_engine else fits
