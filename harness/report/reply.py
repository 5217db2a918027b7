"""What a command hands back: its result in two forms, and its outcome."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from harness.errors import HarnessError
from harness.report.console import say
from harness.values.outcome import Outcome

Document = dict[str, object]


class Reply(NamedTuple):
    """Only the form that was asked for is made. A study has no outcome unless it has a gap."""

    document: Callable[[], Document]
    show: Callable[[], None]
    outcome: Outcome | None = None
    error: HarnessError | None = None  # raised once the result is shown


def telling(document: Document, lines: Iterable[str], outcome: Outcome | None = None) -> Reply:
    def show() -> None:
        for line in lines:
            say(line)

    return Reply(lambda: document, show, outcome)
