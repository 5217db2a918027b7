"""Read .out reports, and the optimiser's own words."""

import re
from itertools import product

from harness import storage
from harness.errors import FileError
from harness.values.reference import Printed, Report

# By termcode: the C program's words, then any others that say the same.
STOPS = {
    1: ("GRADIENT STOPPING",),
    2: ("PARAMETER STOPPING", "STEP STOPPING"),
    3: ("LAST GLOBAL STEP",),
    4: ("ITERATION LIMIT",),
    5: ("FIVE CONSECUTIVE", "MAXIMUM CONSECUTIVE"),
}
# The package prints these for a failed line search and for the iteration limit. They are false,
# and the oracle objects to them, but its reports must still be read.
MISLEADING_STOPS = {3: "RELATIVE GRADIENT SMALL", 4: "INITIAL GRADIENT SMALL"}
_NUMBER = r"([+-]?(?:\d{1,320}(?:\.\d{1,30})?|nan|inf))"
_STOP = re.compile(rf"AFTER (\d{{1,9}}) ITERATIONS \[GRADIENT NORM = *(?:{_NUMBER}|N/A)\]")
_ESTIMATE = re.compile(rf"^[ \t]*{_NUMBER}[ \t]*\( *{_NUMBER}\)[ \t]*\[ *(\d{{1,9}})\]", re.M)
_TRACE = re.compile(rf"F: {_NUMBER}")
# Wide fields run together, so only the number of decimals parts them.
_COVARIANCE = re.compile(r"-?(?:\d{1,320}\.\d{9}|nan|inf)")
_DECLARED = re.compile(r"^Parameters[ \t]*:[ \t]*(\d{1,9})", re.M)


def read_termcode(text: str) -> int | None:
    """The line about convergence is printed for every termcode; the one above it tells."""
    for code, phrases in STOPS.items():
        if any(words in text for words in phrases):
            return code
    return next((code for code, words in MISLEADING_STOPS.items() if words in text), None)


def read_stop(text: str) -> tuple[int | None, Printed | None]:
    """The iterations and the gradient norm."""
    stop = _STOP.search(text)
    if not stop:
        return None, None
    return int(stop[1]), Printed.parse(stop[2]) if stop[2] else None


def read_trace(text: str) -> tuple[float, ...]:
    """The objective at each iteration, divided by its first value."""
    return tuple(map(float, _TRACE.findall(text)))


def read_out(content: bytes, path: str) -> Report:
    text = storage.decode(content)
    loglik = _labelled("logelf", text)
    if not loglik:
        raise FileError(path, None, "is not a whole fue report: it has no `logelf:` line")
    termcode = read_termcode(text)
    iterations, gradient_norm = read_stop(text)
    if iterations is not None and termcode is None:
        raise FileError(path, None, "does not say which stopping rule ended the search")
    rows = sorted(_ESTIMATE.findall(text), key=lambda row: int(row[2]))
    declared = _DECLARED.search(text)
    if declared and int(declared[1]) != len(rows):
        raise FileError(path, None, f"declares {declared[1]} parameters and prints {len(rows)}")
    return Report(
        loglik=loglik,
        termcode=termcode,
        iterations=iterations,
        gradient_norm=gradient_norm,
        sigma2=_labelled("sigma2", text),
        estimates=tuple(Printed.parse(row[0]) for row in rows),
        std_errors=tuple(Printed.parse(row[1]) for row in rows),
        finite_differences="Standard errors: fdhess" in text,
    )


def read_covariance(text: str, size: int) -> list[Printed]:
    """The whole matrix by rows, from its printed lower half. Empty unless all of that is there."""
    section = text.partition("Estimated covariance")[2].partition("Estimated correlation")[0]
    rows = [_COVARIANCE.findall(line) for line in section.splitlines() if "->" in line]
    if list(map(len, rows)) != list(range(1, size + 1)):
        return []
    places = product(range(size), repeat=2)
    return [Printed.parse(rows[max(place)][min(place)]) for place in places]


def _labelled(label: str, text: str) -> Printed | None:
    # The look-ahead refuses a number that is cut off or has a decimal comma.
    found = re.search(rf"^[ \t]*{label}:[ \t]*{_NUMBER}(?=\s)", text, re.M)
    return Printed.parse(found[1]) if found else None
