"""Match the runner's replies to the wheels of a dist folder, and judge them like any build."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness import storage
from harness.commands.audit.distribution import installed_hashes, is_dist_folder, is_wheels_own
from harness.commands.audit.other_wheels import BUILD_OF_PLATFORM, OtherWheel, c_engine, judged
from harness.commands.audit.runner import BUILD_OF, runner_requests
from harness.commands.audit.wheel_tags import promises
from harness.errors import EvidenceError, UsageError
from harness.subjects import package_protocol
from harness.subjects.core import cpu_name
from harness.subjects.replied import Replied, Replies, read_replies, runner_can_ask
from harness.suite.session import Session
from harness.suite.stored import has_baselines
from harness.suite.suite import Suite
from harness.toolchain.published import is_pure
from harness.toolchain.source import directory_hash
from harness.values.build import Build, Provenance
from harness.values.fit import Fit
from harness.values.outcome import Gap
from harness.values.package import Engine, Probe


class RepliedWheel(NamedTuple):
    """A wheel whose replies are whole and current."""

    replies: Replies
    subject: Replied
    suite: Suite


def replied_wheels(session: Session, folder: Path) -> list[RepliedWheel]:
    """One file that is stale or partial stops the audit, before its long work."""
    if not is_dist_folder(session):
        raise UsageError("--replies needs the wheels that gave them", "Give --engine dist.")
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder")
    if not (files := sorted(folder.glob("*.jsonl"))):
        raise UsageError(f"{folder} holds no replies", "Give the runner's --out folder.")
    matcher, wheels = _Matcher(session), dict[str, RepliedWheel]()
    for file in files:
        wheel = matcher.wheel_of(read_replies(file))
        name = wheel.subject.provenance.artifact
        if other := wheels.get(name):
            raise UsageError(f"{other.replies.file} and {file} are both of {name}", "Remove one.")
        wheels[name] = wheel
    return list(wheels.values())


def judge_replies(wheels: list[RepliedWheel]) -> tuple[list[OtherWheel], list[Gap]]:
    if not wheels:
        return [], []
    results = []
    for replies, subject, suite in wheels:
        result = judged(suite, subject, suite.cases)
        results.append(result._replace(replies_sha256=replies.sha256))
    reason = "whether a fit depends on earlier fits"
    scripts = [case for case in wheels[0].suite.cases if case.script]
    if count := sum(not runner_can_ask(case.request()) for case in scripts):
        reason += f", and {count} script case(s) that need more libraries"
    return results, [Gap("Not checked by the runner", reason, weight="stated")]


class _Matcher:
    """Finds the wheel of each file of replies, and the build that it is held to."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._suites: dict[Build, Suite] = {}

    @cached_property
    def _contents(self) -> dict[str, Mapping[str, str]]:
        wheels = self._session.source.unpublished
        return {name: installed_hashes(content) for name, content in wheels.items()}

    def wheel_of(self, replies: Replies) -> RepliedWheel:
        session, heading = self._session, replies.heading
        if heading.driver_sha256 != directory_hash(session.factory.package_driver()):
            raise replies.refusal("are stale: another version of the harness wrote their runner")
        wheel = self._installed(replies)
        engine: Engine = "python" if is_pure(wheel) else "c"
        build = self._build(wheel, engine)
        if build not in self._suites:
            self._suites[build] = Suite(session, [build])
        suite = self._suites[build]
        requests = runner_requests(session, build, suite.cases)
        answers = replies.by_request(requests, engine)
        probe = package_protocol.read_probe(answers[requests[0]])
        death = probe if isinstance(probe, Fit) else None
        probe = Probe(engine) if isinstance(probe, Fit) else probe
        provenance = Provenance(
            build=build.name,
            engine=session.source.label,
            engine_sha256=session.source.package_digest(),
            driver_sha256=heading.driver_sha256,
            binary_sha256=storage.sha256(session.source.unpublished[wheel]),
            artifact=wheel,
            backend="runner",
            compiler=f"replied wheel, {probe.engine} engine, Python {heading.python}",
            target=heading.platform,
            libc=probe.libc.removeprefix("glibc "),
            cpu=cpu_name(probe.cpuinfo),
            arithmetic=build.proves,
        )
        beside = c_engine(session) if engine == "python" else None
        subject = Replied(provenance, session.factory.pace, probe, answers, beside, death=death)
        return RepliedWheel(replies, subject, suite)

    def _installed(self, replies: Replies) -> str:
        """The wheel that holds the very files that were installed."""
        found = replies.heading.installed
        installed = {name: found[name] for name in found if is_wheels_own(name)}
        for wheel, hashes in self._contents.items():
            if hashes and hashes == installed:
                return wheel
        raise replies.refusal("are stale: no wheel in the folder has the files that gave them")

    def _build(self, wheel: str, engine: Engine) -> Build:
        workspace, promise, shared = self._session.workspace, promises(wheel)[0], BUILD_OF[engine]
        if not has_baselines(workspace, shared):
            raise EvidenceError(
                f"the replies of {wheel} are held to the baselines of {shared}, which has none",
                f"To add them: fue-harness accept --build {shared} --reason TEXT",
            )
        name = BUILD_OF_PLATFORM.get((promise.system, promise.cpu))
        if name and workspace.build(name).baselines == shared:
            return replace(workspace.build(name), cases=workspace.build(shared).cases)
        return replace(workspace.build(shared), name=f"replies-{shared}", baselines=shared)
