"""Read what AddressSanitizer and UBSan say of a crash or a leak."""

import re
from collections import Counter
from collections.abc import Mapping

from harness.toolchain.ctext import code_lines, statement_around
from harness.values.fit import SANITIZER, Fit

_KIND = re.compile(r"ERROR: AddressSanitizer: (?:attempting )?([\w-]+)|runtime error: ([^:\n]+)")
_FRAME = re.compile(r"#\d+ 0x\w+ in (\w+) (?:\./)?((?:internal/)?\w+\.[ch]):(\d+)")
_FRAMES = 4
_ALLOCATION = re.compile(r"[\w.\[\]>-]+=[^;=]*?(?:alloc|vector|matrix|tensor)\([^;]*")
_ALLOCATORS = "internal/nlatools.c"  # vector(), matrix() and their kind


def sanitizer_crash(words: str) -> Fit | None:
    """Its message is `KIND in FUNCTION: FILE:LINE`, and then the callers."""
    found = _KIND.search(words)
    if not found:
        return None
    # Values and addresses differ from case to case, and the fault does not.
    kind = found[1] or re.sub(r" ?(0x\w+|(?<!\w)-?\d[\d.e+]*)", "", found[2])
    stack = words[found.start() :].partition("\n\n")[0]
    frames = [frame for frame in _FRAME.findall(stack) if frame[1] != "harness_driver.c"]
    ending = f"{kind} in {frames[0][0] if frames else 'the result'}"
    places = [f"{function} at csrc/{file}:{line}" for function, file, line in frames[:_FRAMES]]
    message = ", from ".join(places).partition(" at ")[2] or "as the driver read it"
    return Fit("crash", f"{ending}: {message}", outputs={SANITIZER: ending})


class LeakSites:
    """Names a leaked block by the statement that allocated it, since line numbers move."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files
        self._lines: dict[str, list[str]] = {}
        self._statements: dict[str, str] = {}

    def listed(self, stacks: str) -> str:
        """A line for each statement, as `BLOCKS: STATEMENT`. `stacks` has one for each block."""
        counts = Counter(map(self._statement, stacks.splitlines()))
        return "\n".join(f"{counts[statement]}: {statement}" for statement in sorted(counts))

    def _statement(self, stack: str) -> str:
        if stack not in self._statements:
            self._statements[stack] = self._look_up(stack)
        return self._statements[stack]

    def _look_up(self, stack: str) -> str:
        for frame in stack.split():
            file, _, line = frame.removeprefix("./").rpartition(":")
            if file not in self._files or file == _ALLOCATORS or not line.isdigit():
                continue
            if file not in self._lines:
                self._lines[file] = code_lines(self._files[file])
            return _allocation(self._lines[file], int(line))
        return "outside the engine"


def _allocation(lines: list[str], number: int) -> str:
    """The assignment that stands on a line, whatever its layout."""
    if not 0 < number <= len(lines):
        return "outside the engine"
    code = "".join(lines[n - 1] for n in statement_around(lines, number)).replace(" ", "")
    assignments = _ALLOCATION.findall(code)
    return "; ".join(assignments).replace("=", " = ") or code
