"""The terminal. Whatever is printed is text: never markup, never an escape sequence."""

import shutil
import sys
import textwrap
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING

import msgspec

from harness import storage
from harness.subjects.subject import Progress
from harness.values.outcome import Outcome
from harness.values.text import visible

if TYPE_CHECKING:
    from rich.console import Console

STYLES = {
    "PASSED": "bold green",
    "agrees": "green",
    "INCOMPLETE": "bold yellow",
    "known": "yellow",
    "unavailable": "yellow",
}


@cache
def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    # Long lines stay whole, so that a command can be copied.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(text: str = "", style: str | None = None, *, stderr: bool = False) -> None:
    stream = sys.stderr if stderr else sys.stdout
    if style and stream.isatty():
        console(stderr).print(visible(text), style=style)
    else:
        stream.write(f"{visible(text)}\n")  # in one piece, since builds run side by side
        stream.flush()


def paragraph(text: str, style: str | None = None, *, stderr: bool = False) -> None:
    """Broken between words, in a terminal. A command stays one to the shell."""
    stream, text = sys.stderr if stderr else sys.stdout, visible(text)
    if not stream.isatty():
        return say(text, style, stderr=stderr)
    indent = " " * (len(text) - len(text.lstrip()) + 2)
    prose, program, words = text.partition("fue-harness ")
    width = shutil.get_terminal_size().columns - 2
    whole = partial(
        textwrap.wrap,
        width=width,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    lines = whole(text)
    if program and len(lines) > 1 and not prose.endswith("`"):
        # A break inside quotes would change the word.
        pieces = [program + words] if "'" in words else whole(indent + program + words)
        lines = [*whole(prose), *(f"{piece} \\" for piece in pieces[:-1]), pieces[-1]]
    for line in lines:
        say(line, style, stderr=stderr)
    return None


def outline(lines: Iterable[str]) -> None:
    """Headings are bold, and the lines of a diff are coloured and never wrapped."""
    for line in lines:
        sign = line.lstrip()[:1]
        if sign in ("-", "+"):
            say(line, "red" if sign == "-" else "green")
        else:
            paragraph(line, None if line.startswith(" ") else "bold")


def warn(text: str) -> None:
    for line in text.split("\n"):
        paragraph(line, stderr=True)


def conclude(outcome: Outcome, *, stderr: bool = False) -> None:
    for line in outcome.conclusion():
        verdict = line.startswith(f"{outcome.status}:")
        paragraph(line, STYLES.get(outcome.status, "bold red") if verdict else None, stderr=stderr)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Columns are never cut or wrapped: every digit matters."""
    from tabulate import tabulate

    cells = [list(map(_cell, row)) for row in (header, *rows)]
    heading, *lines = tabulate(cells, tablefmt="plain", disable_numparse=True).split("\n")
    say(indent + heading, "bold")
    for line in lines:
        say(indent + line)


def _cell(value: object) -> str:
    return "" if value is None else visible(str(value))


def number(value: float | None, form: str = ".10f") -> str:
    return "-" if value is None else format(value, form)


def json_text(document: dict[str, object]) -> bytes:
    """Strict JSON: msgspec writes null for NaN."""
    return msgspec.json.encode({"format": storage.FORMAT} | document, enc_hook=str) + b"\n"


def print_json(document: dict[str, object]) -> None:
    sys.stdout.buffer.write(json_text(document))
    sys.stdout.flush()


class TerminalProgress(Progress):
    """Progress on stderr."""

    def __init__(self) -> None:
        self._bar = threading.Lock()  # one at a time
        self._quiet = self._muted = False

    def announce(self, message: str) -> None:
        if not (self._quiet or self._muted):
            paragraph(message, "dim", stderr=True)

    def mute(self) -> None:
        self._muted = True

    @contextmanager
    def task(
        self, title: str, total: int | None, *, quiet: bool = False
    ) -> Iterator[Callable[[], None]]:
        if self._muted or not self._bar.acquire(blocking=False):
            yield lambda: None
            return
        self._quiet = quiet
        display = _bar if sys.stderr.isatty() else _milestones
        try:
            with display(title, total) as advance:
                yield advance
        finally:
            self._quiet = False
            self._bar.release()


@contextmanager
def _bar(title: str, total: int | None) -> Iterator[Callable[[], None]]:
    from rich import progress

    columns = (progress.TextColumn(title), progress.BarColumn(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=total)
        yield lambda: bar.advance(task)


@contextmanager
def _milestones(title: str, total: int | None) -> Iterator[Callable[[], None]]:
    """A log gets a line now and then instead of a bar."""
    done, last = 0, time.monotonic()

    def advance() -> None:
        nonlocal done, last
        done += 1
        if time.monotonic() - last > 10:
            last = time.monotonic()
            say(f"{title}: {done} of {total}" if total else f"{title}: {done}", stderr=True)

    yield advance
