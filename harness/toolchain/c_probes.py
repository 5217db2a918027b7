"""A copy of the engine whose C logs that some statements ran, as the driver does for Python."""

import re
from collections import defaultdict
from collections.abc import Iterable

from harness.toolchain.ctext import code_lines, statement_around
from harness.toolchain.source import Source
from harness.values.run import Place

# The variable and the form of a line are those of builds/package_driver/tracing.py.
_LOGGER = """\
#include <stdio.h>
#include <stdlib.h>
static int NAME(int line) {
    static char seen[LINES + 1];
    const char *path = getenv("FUE_HARNESS_EXECUTED");
    FILE *log = path && !seen[line] ? fopen(path, "a") : NULL;
    if (log) { fprintf(log, "%d PATH\\n", line); fclose(log); seen[line] = 1; }
    return 0;
}
#line 1
"""
_LABEL = re.compile(r"(case [^:]+|default ?):")
_IF = re.compile(r"(\} ?)?(else )?if ?\(")
_OPENING = re.compile(r"((\} ?)?else\b ?)?\{")
_ELSE = re.compile(r"(\} ?)?else\b")
_AWAITS_A_STATEMENT = re.compile(r"((\} ?)?else )?(if|for|while) ?\(.*\)|(\} ?)?else")


def with_probes(source: Source, places: Iterable[Place]) -> Source:
    tree, by_file = source.tree(), defaultdict(list)
    for place in places:
        by_file[place.file].append(place.line)
    for file, numbers in by_file.items():
        lines, name = code_lines(tree[file]), "probe_" + re.sub(r"\W", "_", file)
        probes = defaultdict(list)
        for number in numbers:
            probes[_start_of_statement(lines, number)].append(f"{name}({number})")
        for start, calls in probes.items():
            lines[start - 1] = _probed(lines, start, " + ".join(calls))
        logger = _LOGGER.replace("NAME", name).replace("LINES", str(len(lines)))
        tree[file] = (logger.replace("PATH", file) + "\n".join(lines)).encode("latin-1")
    return source.with_tree(tree)


def _start_of_statement(lines: list[str], number: int) -> int:
    """The body of an `if` without braces is a statement of its own."""
    filled = [n for n in statement_around(lines, number) if lines[n - 1] and n <= number]
    heads = [n for n in filled[:-1] if _awaits_a_statement(lines[n - 1])]
    return next(n for n in filled if n > max(heads, default=0))


def _awaits_a_statement(line: str) -> bool:
    return bool(_AWAITS_A_STATEMENT.fullmatch(line)) and line.count("(") == line.count(")")


def _probed(lines: list[str], number: int, call: str) -> str:
    """The call gives 0, and must neither change what runs nor run when the statement does not."""
    line = lines[number - 1]
    if found := _IF.match(line):
        return f"{found[0]}{call}, {line[found.end() :]}"
    if found := _LABEL.match(line) or _OPENING.match(line):
        return f"{found[0]} {call}; {line[found.end() :]}"
    if found := _ELSE.match(line):
        return f"{found[0]} if ({call}) {{}} else {line[found.end() :]}"
    previous = next((text for text in reversed(lines[: number - 1]) if text), "")
    return f"if ({call}) {{}} else {line}" if _awaits_a_statement(previous) else f"{call}; {line}"
