"""A record's reproduction: a `python` block whose last statement fails until the fault is fixed."""

import ast
import re
from typing import NamedTuple

from harness.bugs.record import Record
from harness.errors import FileError

CRASH = "crash"

_SECTION = re.compile(r"^## Reproduction\n(.*?)(?=^## |\Z)", re.DOTALL | re.MULTILINE)
_BLOCK = re.compile(r"^```python\n(.*?)^```$", re.DOTALL | re.MULTILINE)
_FAILURE = re.compile(rf"# (\w+Error|{CRASH})\b")
# The header is that of the bank's scripts, so that they all share one environment.
_SCRIPT = """\
# /// script
# dependencies = ["jinja2>=3.0", "pandas>=2.0"]
# ///
def checks():
    names = {{"__name__": "__main__"}}
    exec({steps!r}, names)
    yield "reproduction", lambda: exec({last!r}, names)
"""


class Reproduction(NamedTuple):
    """`failure` is how `last` ends while the fault is there: an exception's name, or CRASH."""

    steps: str
    last: str
    failure: str

    def script(self) -> str:
        """A script case. An error in the earlier steps is no failure of its named check."""
        return _SCRIPT.format(steps=self.steps, last=self.last)


def reproduction_of(record: Record) -> Reproduction | None:
    section = _SECTION.search(record.body)
    block = _BLOCK.search(section[1]) if section else None
    if not block:
        return None
    try:
        *_, statement = ast.parse(block[1]).body
    except (SyntaxError, ValueError) as error:
        raise FileError(record.path, None, "its reproduction is no Python program") from error
    lines = block[1].splitlines(keepends=True)
    steps = "".join(lines[: statement.lineno - 1])
    last = "".join(lines[statement.lineno - 1 :])
    named = _FAILURE.search(last)
    return Reproduction(steps, last, named[1] if named else "AssertionError")
