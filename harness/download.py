"""Downloads that are pinned by hash and bounded in size and time."""

import re
import time
from typing import TYPE_CHECKING

from harness import storage
from harness.errors import EvidenceError, NotFoundError, UnreachableError

if TYPE_CHECKING:  # slow to import, and a warm run needs none
    import requests

SILENCE_SECONDS = 15.0
DEADLINE_SECONDS = 120.0
MAX_BYTES = 256 * 2**20
RETRIES = 3
LONGEST_WAIT_SECONDS = 60
_URL = re.compile(r"://([^/\s]*@)?(?P<server>(\[[\w:.]+\]|[\w.-]*)(:\d+\b)?)(?P<rest>\S*)")


def new_session() -> "requests.Session":
    """It asks a busy server again, when that says to. Having no network fails at once."""
    import requests
    from urllib3 import Retry

    retry = Retry(
        total=RETRIES,
        connect=0,
        read=False,
        other=0,
        status_forcelist=(429, 500, 502, 503, 504),
        backoff_factor=0.25,
        retry_after_max=LONGEST_WAIT_SECONDS,
        raise_on_status=False,
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
    return session


def without_credentials(text: str) -> str:
    """Each URL is cut to its server, since a token may stand in the path or the query too."""
    return _URL.sub(lambda url: f"://{url['server']}{'/…' if url['rest'] else ''}", text)


def reason(error: Exception) -> str:
    """Only the kind of error: its text may hold a URL with credentials."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return f"HTTP {status}" if status else type(error).__name__


def fetch(url: str, what: str, session: "requests.Session | None" = None) -> bytes:
    import requests
    import urllib3

    # As pip does, take the bytes as they are: some servers call a .tar.gz "gzip-encoded".
    headers = {"Accept-Encoding": "identity"}
    content = bytearray()
    try:
        with (
            session or new_session() as client,
            client.get(url, headers=headers, stream=True, timeout=SILENCE_SECONDS) as response,
        ):
            deadline = time.monotonic() + DEADLINE_SECONDS
            if response.status_code == requests.codes.not_found:
                raise NotFoundError(f"the server does not have {what}")
            response.raise_for_status()
            # read1 returns what has arrived, so a trickle meets the deadline too.
            while chunk := response.raw.read1(2**16, decode_content=False):
                content += chunk
                if time.monotonic() > deadline:
                    raise UnreachableError(f"the download of {what} is too slow")
                if len(content) > MAX_BYTES:
                    raise UnreachableError(f"{what} is larger than {MAX_BYTES // 2**20} MiB")
    except urllib3.exceptions.ProtocolError as error:
        raise UnreachableError(f"the download of {what} was cut short") from error
    except (OSError, urllib3.exceptions.HTTPError) as error:
        raise UnreachableError(f"cannot download {what}: {reason(error)}") from error
    return bytes(content)


def verified(content: bytes, expected: str, what: str) -> bytes:
    found = storage.sha256(content)
    if found != expected:
        raise EvidenceError(
            f"the hash of {what} does not match: expected sha256 {expected}, found {found}",
            "It is not the file that was pinned. Get an unchanged copy.",
        )
    return content
