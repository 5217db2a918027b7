"""The lines of the package's Python: those that can be executed, and those that changed."""

import inspect
import io
import tokenize
from collections.abc import Iterator
from types import CodeType

_LAYOUT = (tokenize.COMMENT, tokenize.NL, tokenize.NEWLINE, tokenize.ENCODING)


def function_lines(text: bytes) -> dict[int, str]:
    """Every executable line inside a function, with that function's name."""
    return dict(_inside(compile(text, "", "exec")))


def code_lines(text: bytes) -> list[str]:
    """Each line without its comment. A long string stands whole on its first line."""
    lines = [""] * (text.count(b"\n") + 2)
    for token in tokenize.tokenize(io.BytesIO(text).readline):
        if token.type not in _LAYOUT:
            lines[token.start[0] - 1] += token.string.replace("\r\n", "\n")
    return lines


def _inside(code: CodeType) -> Iterator[tuple[int, str]]:
    """Inner ones first, so that a comprehension's line goes by the function around it."""
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _inside(inner)
    if code.co_flags & inspect.CO_OPTIMIZED:
        numbers = {number for *_, number in code.co_lines() if number} - {code.co_firstlineno}
        yield from ((number, code.co_name) for number in numbers)
