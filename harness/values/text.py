"""Users' text in our lines and commands, where it stays text."""

import shlex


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
