"""Downloads that are pinned by hash and bounded in size and time."""

import time

from harness import storage
from harness.errors import EvidenceError, NotFoundError, UnreachableError

SILENCE_SECONDS = 15.0
DEADLINE_SECONDS = 120.0
MAX_BYTES = 256 * 2**20


def fetch(url: str, what: str) -> bytes:
    import requests
    import urllib3

    deadline = time.monotonic() + DEADLINE_SECONDS
    content = bytearray()
    try:
        with requests.get(url, stream=True, timeout=SILENCE_SECONDS) as response:
            if response.status_code == requests.codes.not_found:
                raise NotFoundError(f"the server does not have {what}")
            if not response.ok:
                raise UnreachableError(f"cannot download {what}: HTTP {response.status_code}")
            # read1 returns what has arrived, so a trickle meets the deadline too.
            while chunk := response.raw.read1(2**16, decode_content=True):
                content += chunk
                if time.monotonic() > deadline:
                    raise UnreachableError(f"the download of {what} is too slow")
                if len(content) > MAX_BYTES:
                    raise UnreachableError(f"{what} is larger than {MAX_BYTES // 2**20} MiB")
    except urllib3.exceptions.ProtocolError as error:
        raise UnreachableError(f"the download of {what} was cut short") from error
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        # Only the kind of error: its text may hold a URL with credentials.
        raise UnreachableError(f"cannot download {what}: {type(error).__name__}") from error
    return bytes(content)


def verified(content: bytes, expected: str, what: str) -> bytes:
    if (found := storage.sha256(content)) != expected:
        raise EvidenceError(
            f"the hash of {what} does not match: expected sha256 {expected}, found {found}",
            "It is not the file that was pinned. Get an unchanged copy.",
        )
    return content
