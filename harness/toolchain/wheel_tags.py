"""What a wheel's name promises: its Python, its system and its CPU."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from packaging.utils import parse_wheel_filename

_PLATFORM = re.compile(r"(?P<system>[a-z]+?)(\d*(_\d+_\d+)?_(?P<cpu>\w+)|(?P<bits>32))?")
_SAME_CPU = {"amd64": "x86_64", "arm64": "aarch64", "32": "i686"}


class Promise(NamedTuple):
    """One kind of installation for which pip takes a wheel."""

    python: str  # such as cp311
    abi: str
    system: str  # manylinux, musllinux, linux, macosx, win or any
    cpu: str


def promises(wheel: str) -> list[Promise]:
    found = set()
    for tag in parse_wheel_filename(wheel)[3]:
        system, cpu = tag.platform, ""
        parts = _PLATFORM.fullmatch(tag.platform)
        if parts:
            system, cpu = parts["system"], parts["cpu"] or parts["bits"] or ""
        cpus = ["x86_64", "aarch64"] if cpu == "universal2" else [_SAME_CPU.get(cpu, cpu)]
        found |= {Promise(tag.interpreter, tag.abi, system, cpu) for cpu in cpus}
    return sorted(found)


def short_names(wheels: Collection[str]) -> dict[str, str]:
    """Of each file, such as cp310-win-x86_64. Where two would share one, their tags follow it."""
    names = {}
    for wheel in wheels:
        promise = promises(wheel)[0]
        names[wheel] = "-".join(filter(None, (promise.python, promise.system, promise.cpu)))
    counts = Counter(names.values())
    for wheel, name in names.items():
        if counts[name] > 1:
            names[wheel] += "-" + wheel.removesuffix(".whl").split("-", 2)[2]
    return names
