"""What the runner asks, and which wheel of a dist folder gave each file of its replies."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from harness import drivers
from harness.bank.cases import Bank
from harness.bank.workspace import SECOND_ENGINE
from harness.errors import EvidenceError, UsageError
from harness.subjects import package_protocol
from harness.subjects.protocol import DriverReply
from harness.subjects.replied import Replies, read_replies, runner_can_ask, runner_line
from harness.suite.stored import has_baselines
from harness.toolchain.published import is_pure
from harness.toolchain.source import directory_hash
from harness.toolchain.wheel_files import installed_hashes, is_wheels_own
from harness.toolchain.wheel_tags import short_names
from harness.values.package import Engine

if TYPE_CHECKING:
    from harness.suite.session import Session

# The build whose cases and baselines hold for a wheel with each engine.
BUILD_OF: dict[Engine, str] = {"c": "wheel", "python": SECOND_ENGINE}


class RepliedWheel(NamedTuple):
    """A wheel whose replies are whole and current."""

    file: str
    replies: Replies
    answers: dict[bytes, DriverReply]  # by request


def runner_requests(session: "Session") -> dict[Engine, list[bytes]]:
    """The probe, and then each case that the engine's build takes and the runner can ask."""
    announce = session.factory.progress.announce
    bank = Bank(session.workspace, (), announce)
    cases = [bank.load(name) for name in sorted(bank.select(()))]
    gap = next((case.gap for case in cases if case.gap), None)
    if gap:
        raise EvidenceError(f"the runner needs every case: {gap.reason}", gap.remedy)
    requests = {}
    for engine, name in BUILD_OF.items():
        build, lines = session.workspace.build(name), [package_protocol.encode_probe()]
        for case in cases:
            is_taken = case.model and (case.script or build.takes(case.name))
            if is_taken and runner_can_ask(case.request()):
                lines.append(runner_line(case.request(), announce))
        requests[engine] = lines
    return requests


def replied_wheels(session: "Session", folder: Path) -> dict[str, RepliedWheel]:
    """By each wheel's short name. One file that is stale or partial is an error."""
    wheels = session.source.unpublished
    if not wheels:
        raise UsageError("--replies needs the wheels that gave them", "Give --engine dist.")
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder")
    files = sorted(folder.glob("*.jsonl"))
    if not files:
        raise UsageError(f"{folder} holds no replies", "Give the runner's --out folder.")
    driver, requests = directory_hash(drivers.package_driver()), runner_requests(session)
    contents = {wheel: installed_hashes(content) for wheel, content in wheels.items()}
    names, found = short_names(wheels), dict[str, RepliedWheel]()
    for replies in map(read_replies, files):
        if replies.heading.driver_sha256 != driver:
            raise replies.refusal("are stale: another version of the harness wrote their runner")
        wheel = _installed(replies, contents)
        other = found.get(names[wheel])
        if other:
            both = f"{other.replies.file} and {replies.file}"
            raise UsageError(f"{both} are both of {wheel}", "Remove one.")
        engine: Engine = "python" if is_pure(wheel) else "c"
        _require_baselines(session, wheel, BUILD_OF[engine])
        answers = replies.by_request(requests[engine], engine)
        found[names[wheel]] = RepliedWheel(wheel, replies, answers)
    return found


def _installed(replies: Replies, contents: Mapping[str, Mapping[str, str]]) -> str:
    """The wheel that holds the very files that were installed."""
    found = replies.heading.installed
    installed = {name: found[name] for name in found if is_wheels_own(name)}
    for wheel, hashes in contents.items():
        if hashes and hashes == installed:
            return wheel
    raise replies.refusal("are stale: no wheel in the folder has the files that gave them")


def _require_baselines(session: "Session", wheel: str, build: str) -> None:
    if not has_baselines(session.workspace, build):
        raise EvidenceError(
            f"the replies of {wheel} are held to the baselines of {build}, which has none",
            f"To add them: fue-harness accept --build {build} --reason TEXT",
        )
