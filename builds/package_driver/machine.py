"""What this process runs on."""

import ctypes
import os
import sys
from pathlib import Path

libc = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)


def description() -> dict[str, str]:
    return {
        "arithmetic": changed_arithmetic(),
        "cpuinfo": Path("/proc/cpuinfo").read_text().partition("\n\n")[0],
        "libc": os.confstr("CS_GNU_LIBC_VERSION") or "",
    }


def changed_arithmetic() -> str:
    """The floating-point modes that differ from those with which a process starts."""
    modes = []
    if sys.float_info.min / 4 * 4 != sys.float_info.min:
        modes.append("flush-to-zero")
    if libc.fegetround():
        modes.append("directed rounding")
    return ", ".join(modes)
