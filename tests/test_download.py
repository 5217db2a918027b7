import gzip
from http.server import BaseHTTPRequestHandler

import pytest
from urllib3.util import retry

from harness import download
from harness.errors import UnreachableError
from tests.support import serving


def answering(*answers):
    """Each (status, headers, body) in turn, and then the last for ever."""
    pending = list(answers)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = pending.pop(0) if len(pending) > 1 else pending[0]
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    return Handler


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(retry.time, "sleep", asked.append)
    return asked


def test_a_busy_server_is_asked_again_when_it_says(waits):
    busy = [(429, {"Retry-After": 7}, b""), (503, {"Retry-After": 3600}, b"")]
    with serving(answering(*busy, (200, {}, b"file"))) as url:
        assert download.fetch(url, "a file") == b"file"
    assert waits == [7, download.LONGEST_WAIT_SECONDS]


def test_a_server_that_stays_busy_is_given_up_without_its_password(waits):
    busy = answering((429, {"Retry-After": 1}, b""))
    with serving(busy) as url, pytest.raises(UnreachableError) as raised:
        download.fetch(url.replace("//", "//ana:secret@"), "a file")
    assert str(raised.value) == "cannot download a file: HTTP 429"
    assert len(waits) == download.RETRIES


def test_a_server_that_is_gone_costs_no_wait(waits):
    with serving(answering()) as url:
        pass
    with pytest.raises(UnreachableError, match="ConnectionError"):
        download.fetch(url, "a file")
    assert waits == []


def test_an_archive_that_is_called_encoded_stays_packed():
    packed = gzip.compress(b"a tar")
    with serving(answering((200, {"Content-Encoding": "gzip"}, packed))) as url:
        assert download.fetch(url, "an sdist") == packed


def test_a_server_that_would_compress_is_asked_not_to():
    class Echoing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + self.headers["Accept-Encoding"].encode())

    with serving(Echoing) as url:
        assert download.fetch(url, "a file") == b"identity"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://ana:s@cret@index.test:8443", "https://index.test:8443"),
        ("https://index.test/secret/simple/", "https://index.test/…"),
        ("https://index.test?token=secret", "https://index.test/…"),
        ("https://index.test/feed@view/secret", "https://index.test/…"),
        ("http://[::1]:80/secret", "http://[::1]:80/…"),
    ],
)
def test_a_message_keeps_only_the_server_of_a_url(url, shown):
    assert download.without_credentials(f"at {url} and {url}") == f"at {shown} and {shown}"
