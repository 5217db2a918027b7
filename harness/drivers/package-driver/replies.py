"""The line of JSON that says how one request ended, and what it answered."""

import json
import os
from pathlib import Path
from typing import NamedTuple

LAST_WORDS = 300
IN_IMPORT = "while the package was imported"


class Ending(NamedTuple):
    """How a process ended, in Linux's terms. One that lives on has neither."""

    signal: int = 0
    exit_code: int = 0


def joined(sent: bytes) -> bytes:
    """A job's lines as one object, with the last of each name."""
    lines = sent.split(b"\n")[:-1]  # the last is empty, or was cut off
    return b"{%s}" % b",".join({line.partition(b":")[0]: line for line in lines}.values())


def reply(index: int, ending: Ending, cpu_seconds: float, last_words: str, sent: bytes) -> bytes:
    head = {
        "index": index,
        **ending._asdict(),
        "cpu_seconds": cpu_seconds,
        "last_words": last_words,
    }
    return b'%s,"answer":%s}\n' % (json.dumps(head)[:-1].encode(), joined(sent))


def divert_output(path: Path) -> None:
    words = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(words, 1)
    os.dup2(words, 2)
    os.close(words)


def last_words(path: Path) -> str:
    """The end of the output that was diverted there."""
    with path.open("a+b") as file:
        file.seek(max(0, file.tell() - LAST_WORDS))
        return file.read().decode(errors="replace")
