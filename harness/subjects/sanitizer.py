"""Read a report of AddressSanitizer or UBSan."""

import re

from harness.values.fit import SANITIZER, Fit

_KIND = re.compile(r"ERROR: AddressSanitizer: (?:attempting )?([\w-]+)|runtime error: ([^:\n]+)")
_FRAME = re.compile(r"#\d+ 0x\w+ in (\w+) (?:\./)?((?:internal/)?\w+\.[ch]):(\d+)")
_FRAMES = 4


def sanitizer_crash(words: str) -> Fit | None:
    """Its message is `KIND in FUNCTION: FILE:LINE`, and then the callers."""
    if not (found := _KIND.search(words)):
        return None
    # Values and addresses differ from case to case, and the fault does not.
    kind = found[1] or re.sub(r" ?(0x\w+|(?<!\w)-?\d[\d.e+]*)", "", found[2])
    stack = words[found.start() :].partition("\n\n")[0]
    frames = [frame for frame in _FRAME.findall(stack) if frame[1] != "harness_driver.c"]
    ending = f"{kind} in {frames[0][0] if frames else 'the result'}"
    places = [f"{function} at csrc/{file}:{line}" for function, file, line in frames[:_FRAMES]]
    message = ", from ".join(places).partition(" at ")[2] or "as the driver read it"
    return Fit("crash", f"{ending}: {message}", outputs={SANITIZER: ending})
