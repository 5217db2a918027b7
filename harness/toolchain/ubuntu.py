"""Ubuntu keeps x86 in its main archive, and other architectures in its ports archive."""

import platform
import re
from pathlib import Path

# Ubuntu's own record of its archives, from the package python-apt-common.
ARCHIVES = Path("/usr/share/python-apt/templates/Ubuntu.info")
_KEYRING = "/usr/share/keyrings/ubuntu-archive-keyring.gpg"


def source_for(architecture: str) -> str | None:
    """The line of sources.list that serves an architecture, on Ubuntu and its derivatives."""
    try:
        codename = platform.freedesktop_os_release().get("UBUNTU_CODENAME")
        record = ARCHIVES.read_text(errors="replace")
    except OSError:
        return None
    first = dict(reversed(re.findall(r"^(BaseURI\S*): (\S+)", record, re.MULTILINE)))
    archive = first.get(f"BaseURI-{architecture}") or first.get("BaseURI")
    if not (codename and archive):
        return None
    return f"deb [arch={architecture} signed-by={_KEYRING}] {archive} {codename} main universe\n"
