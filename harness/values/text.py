"""Users' text in our lines and commands, where it stays text."""

import difflib
import re
import shlex
from itertools import zip_longest

FOREIGN_WORDS = " [not the engine's words]"  # follows the message of Python's own exception
_LINE_WIDTH = 200
_NUMBER = re.compile(r"-?\d+(\.\d*)?(e[-+]?\d+)?")
_WORD = re.compile(r"[^\W\d]+")


def is_same_answer(one: str, other: str) -> bool:
    """Python rewords its exceptions, so only their class is the engine's."""
    if one.endswith(FOREIGN_WORDS) and other.endswith(FOREIGN_WORDS):
        return one.partition(":")[0] == other.partition(":")[0]
    return one == other


def without_numbers(line: str) -> str:
    return _NUMBER.sub("#", line)


def wording(line: str) -> str:
    """The words of a line, without its numbers and without what is drawn."""
    return " ".join(_WORD.findall(without_numbers(line)))


def has_same_wording(one: str, other: str) -> bool:
    """Whether rounding alone could explain how two texts differ."""
    return set(map(wording, one.split("\n"))) == set(map(wording, other.split("\n")))


def first_other_line(before: str, now: str) -> tuple[int, str | None, str | None]:
    """Its number and both its versions, of two texts that differ."""
    pairs = enumerate(zip_longest(before.split("\n"), now.split("\n")), 1)
    number, (old, new) = next((number, pair) for number, pair in pairs if pair[0] != pair[1])
    return number, old and old[:_LINE_WIDTH], new and new[:_LINE_WIDTH]


def unified_diff(before: str, now: str) -> tuple[str, ...]:
    """Every line that differs, with no context."""
    old_lines = before.split("\n") if before else []
    new_lines = now.split("\n") if now else []
    return tuple(difflib.unified_diff(old_lines, new_lines, "old", "new", lineterm="", n=0))


def command(verb: str, case: str | None, *options: str) -> str:
    """A shell command on one line, in which the case's name stays a name."""
    named = [] if case is None else [case]
    words = [*options, "--", *named] if case and case.startswith("-") else [*named, *options]
    return " ".join(["fue-harness", verb, *map(_quoted, words)])


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def visible(text: str) -> str:
    """Text on one line, with control characters spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + visible(word.replace("\\", "\\\\").replace("'", "\\'")) + "'"
