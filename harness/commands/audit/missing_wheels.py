"""The base's wheels that a dist folder has nothing in place of."""

from collections.abc import Iterable

from packaging.metadata import parse_email
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from harness.commands.audit.distribution import is_dist_folder
from harness.suite.session import Session
from harness.toolchain.source import Source
from harness.toolchain.wheel_tags import Promise, promises


def missing_wheels(session: Session) -> list[str]:
    """By their names in the base. A Python that the sdist no longer allows needs no wheel."""
    if not is_dist_folder(session):
        return []
    releases, source = session.workspace.releases(), session.source
    of_base = session.base.published if session.against else {}
    offered = [promise for name in source.unpublished for promise in promises(name)]

    def is_lost(old: Promise) -> bool:
        return _allows(source, old) and not any(_replaces(new, old) for new in offered)

    expected = of_base or releases.wheels_of(releases.pinned)
    return [name for name in sorted(expected) if any(map(is_lost, promises(name)))]


def tags_of(wheels: Iterable[str]) -> str:
    """Without the project and the version, with which every name starts."""
    return ", ".join(name.removesuffix(".whl").split("-", 2)[2] for name in wheels)


def _replaces(new: Promise, old: Promise) -> bool:
    if (new.system, new.cpu) != (old.system, old.cpu):
        return False
    if new.abi == "abi3":
        return _minor(new) <= _minor(old)
    return (new.python, new.abi) == (old.python, old.abi)


def _allows(source: Source, promise: Promise) -> bool:
    declared = parse_email(source.package.get("PKG-INFO", b""))[0].get("requires_python", "")
    try:
        allowed = SpecifierSet(declared)
    except InvalidSpecifier:
        return True
    minor = _minor(promise)
    return not minor or any(f"3.{minor}.{patch}" in allowed for patch in (0, 99))


def _minor(promise: Promise) -> int:
    """11 for cp311, and 0 for py3."""
    digits = promise.python[3:]
    return int(digits) if digits.isdecimal() else 0
