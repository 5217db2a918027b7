"""What this process runs on."""

import ctypes
import os
import platform
import re
import sys
from pathlib import Path

libc = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)


def description() -> dict[str, str]:
    return {
        "arithmetic": changed_arithmetic(),
        "cpuinfo": cpuinfo(),
        "libc": c_library(),
    }


def cpuinfo() -> str:
    try:
        return Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    except OSError:  # only Linux has it
        return f"model name : {platform.processor() or platform.machine()}"


def c_library() -> str:
    if sys.platform != "win32":
        try:
            return os.confstr("CS_GNU_LIBC_VERSION") or ""
        except (OSError, ValueError):  # musl and macOS do not tell their version
            return "not glibc"
    # The file that was really loaded. Wine's own has Microsoft's name in its version too.
    path = ctypes.create_unicode_buffer(32768)
    ctypes.windll.kernel32.GetModuleFileNameW(ctypes.c_void_p(libc._handle), path, len(path))
    content = Path(path.value).read_bytes()
    version = re.search(r"FileVersion\0+([\d.]+)", content.decode("utf-16-le", "ignore"))
    if not version or b"Wine builtin DLL" in content:
        return "Wine's own C runtime"
    return f"Microsoft UCRT {version[1]}"


def changed_arithmetic() -> str:
    """The floating-point modes that differ from those with which a process starts."""
    modes = []
    if sys.float_info.min / 4 * 4 != sys.float_info.min:
        modes.append("flush-to-zero")
    if libc.fegetround():
        modes.append("directed rounding")
    return ", ".join(modes)
