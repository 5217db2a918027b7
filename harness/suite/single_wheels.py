"""Each wheel of an engine is also a build, under a short name such as cp310-win-x86_64.

It shares the baselines and records of `wheel`, or of `python` if it is pure, and has its own
where it is known to differ. Its twin, if there is one, is our build for the same system and CPU.
"""

import dataclasses
from typing import TYPE_CHECKING

from msgspec.structs import replace

from harness import storage
from harness.errors import EvidenceError
from harness.subjects import package_protocol
from harness.subjects.core import cpu_name
from harness.subjects.driver import Driver
from harness.subjects.package import Package
from harness.subjects.replied import Replied
from harness.subjects.subject import Subject
from harness.suite.replies import BUILD_OF, RepliedWheel
from harness.toolchain.published import is_pure
from harness.toolchain.wheel_tags import short_names
from harness.values.build import Build, Provenance
from harness.values.fit import Fit
from harness.values.package import Probe

if TYPE_CHECKING:
    from harness.suite.session import Session

_TWINS = {
    "manylinux-x86_64": "wheel-newest",
    "manylinux-aarch64": "wheel-aarch64",
    "win-x86_64": "wheel-windows",
}
_GIVE_REPLIES = "Give its folder with --engine, and the runner's replies with --replies DIR."


def build_named(session: "Session", name: str) -> Build:
    python, system, *_ = name.split("-")
    shared = session.workspace.build(BUILD_OF["python" if system == "any" else "c"])
    twin = twin_of(session, name)
    build = session.workspace.build(twin) if twin else shared
    if twin and python.startswith("cp3"):
        build = replace(build, python=f"3.{python.removeprefix('cp3')}")
    return replace(build, name=name, baselines=shared.name, cases=shared.cases)


def twin_of(session: "Session", name: str) -> str:
    """The build that can run that wheel. Its own baselines and records hold for the wheel too."""
    twin = _TWINS.get("-".join(name.split("-")[1:3]), "")
    return twin if twin and session.workspace.build(twin).baselines == BUILD_OF["c"] else ""


def subject_for(session: "Session", build: Build) -> Subject:
    """Its replies, if the session has them. Otherwise it is run here."""
    if build.name in session.replied:
        return _replied(session, build, session.replied[build.name])
    source = session.source
    wheels = {name: wheel for wheel, name in short_names(source.published).items()}
    wheel = wheels.get(build.name)
    if not wheel:
        raise EvidenceError(f"engine {source.label} has no wheel {build.name}", _GIVE_REPLIES)
    if not (is_pure(wheel) or twin_of(session, build.name)):
        raise EvidenceError(f"no build can run the wheel {build.name} here", _GIVE_REPLIES)
    alone = replace(source, published={wheel: source.published[wheel]})
    package = session.factory.subject(session.with_libraries(alone), session.settled(build))
    if not isinstance(package, Package) or package.provenance.artifact != wheel:
        raise EvidenceError(f"{wheel} does not fit this system")
    return dataclasses.replace(package, c_engine=_c_engine(session)) if is_pure(wheel) else package


def _replied(session: "Session", build: Build, wheel: RepliedWheel) -> Replied:
    heading, pure = wheel.replies.heading, is_pure(wheel.file)
    probe = package_protocol.read_probe(wheel.answers[package_protocol.encode_probe()])
    death = probe if isinstance(probe, Fit) else None
    if isinstance(probe, Fit):
        probe = Probe("python" if pure else "c")
    provenance = Provenance(
        build=build.name,
        engine=session.source.label,
        engine_sha256=session.source.package_digest(),
        driver_sha256=heading.driver_sha256,
        binary_sha256=storage.sha256(session.source.unpublished[wheel.file]),
        artifact=wheel.file,
        backend="runner",
        compiler=f"replied wheel, {probe.engine} engine, Python {heading.python}",
        target=heading.platform,
        libc=probe.libc.removeprefix("glibc "),
        cpu=cpu_name(probe.cpuinfo),
        arithmetic=build.proves,
    )
    beside = _c_engine(session) if pure else None
    return Replied(provenance, session.factory.pace, probe, wheel.answers, beside, death=death)


def _c_engine(session: "Session") -> Driver:
    """The pure wheel has none of its own, to set its fits beside."""
    package = session.subject("wheel")
    if not isinstance(package, Package):
        raise EvidenceError("the pure wheel is set beside the build `wheel`, which is no package")
    return package.driver
