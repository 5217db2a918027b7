"""Just enough of C to tell code from comments, and a function from the next."""

import re

_SKIPPED = re.compile(
    r"""/\*.*?\*/|//[^\n]*|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')""", re.DOTALL
)
_STRUCTURE = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|^\s*#.*|(\w+)\s*\(|[{};]""")


def code_lines(content: bytes) -> list[str]:
    """Each line without its comments, and with its spaces evened out."""
    text = _SKIPPED.sub(
        lambda found: found[1] or " " + "\n" * found[0].count("\n"), content.decode("latin-1")
    )
    return [" ".join(line.split()) for line in text.split("\n")]


def function_at(content: bytes, line: int) -> str | None:
    """The function whose head or body holds this line, counted from 1."""
    depth, name = 0, None
    for number, text in enumerate(code_lines(content), 1):
        holder = name
        for token in _STRUCTURE.finditer(text):
            depth += (token[0] == "{") - (token[0] == "}")
            if not depth and token[1]:
                holder = name = name or token[1]
            elif not depth and token[0] in ";}":
                name = None
        if number == line:
            return holder
    return None


def statement_around(lines: list[str], line: int) -> range:
    """The lines, from 1, of the statement that runs over this one."""

    def ends(number: int) -> bool:
        return lines[number - 1].endswith((";", "{", "}", ":")) or lines[number - 1].startswith("#")

    first = next((n for n in range(line - 1, 0, -1) if ends(n)), 0) + 1
    last = next((n for n in range(line, len(lines) + 1) if ends(n)), len(lines))
    return range(first, last + 1)
