"""Whether a table runs oldest first or newest first. A chart read backwards gives a wrong alarm."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise, zip_longest

from harness.errors import FileError
from harness.formats.sections import InputLine, quoted

_SAMPLE = 1000  # rows that decide which column holds the time
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_YEAR = re.compile(r"(?<![\d.,])(?:18|19|20)\d\d(?!\d)")
_CLOCK = re.compile(r"T?(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap]m)?.*", re.IGNORECASE)
_MONTH = r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_LOOKS_DATED = re.compile(
    rf"{_YEAR.pattern}|\d:\d\d|^\d+[-/]\d+$|\d([-/.])\d+\1\d"
    rf"|{_MONTH}(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b",
    re.IGNORECASE,
)
# Spaces stand for any punctuation, and %j for any numbered month, quarter or week.
_FORMATS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %j", "%j %Y"),
    *("%a %d %b %Y", "%a %b %d %Y", "%d %b %Y", "%d %b %y", "%b %d %Y", "%Y %b %d"),
    *("%b %Y", "%b %y", "%Y %b", "%d %b", "%b %d", "%b", ""),
)
# A time may be spread over neighbouring columns: year and month, or date and hour.
_NEIGHBOURS = ((0,), (0, 1), (-1, 0), (0, 1, 2), (-1, 0, 1))
_ISO = "Write each date as 2024-03-01 and sort the rows by date, or remove the column of dates."


def is_newest_first(other_cells: Callable[[], Iterator[InputLine]], path: str) -> bool:
    """Without a column of times, the rows are taken in the order of the file."""
    column = _time_column([row.fields for row in islice(other_cells(), _SAMPLE)])
    if column is None:
        return False
    errors = []
    for offsets in _NEIGHBOURS:
        places = [column + offset for offset in offsets]
        times = [(row.number, _joined(row.fields, places)) for row in other_cells()]
        try:
            return _runs_backwards(times, path)
        except FileError as error:
            errors.append(error)
    raise errors[0]


def _joined(cells: Sequence[str], places: Sequence[int]) -> str:
    return " ".join(cells[place] for place in places if 0 <= place < len(cells))


def _time_column(rows: Sequence[Sequence[str]]) -> int | None:
    """The first column of dates, or else the first column of numbers if it counts the rows."""
    columns = [[cell for cell in cells if cell] for cells in zip_longest(*rows)]
    varying = {place: cells for place, cells in enumerate(columns) if len(set(cells)) > 1}
    for place, cells in varying.items():
        if 2 * sum(map(_looks_dated, cells)) > len(cells):
            return place
    for place, cells in varying.items():
        numbers = [_number(cell) for cell in cells if _NUMBER.fullmatch(cell)]
        if 2 * len(numbers) > len(cells):
            return place if _counts_rows(numbers) else None
    return None


def _looks_dated(cell: str) -> bool:
    pattern = _YEAR.fullmatch if _NUMBER.fullmatch(cell) else _LOOKS_DATED.search
    return bool(pattern(cell))


def _number(cell: str) -> float:
    return float(cell.replace(",", "."))


def _counts_rows(numbers: Sequence[float]) -> bool:
    """Whether they are sorted, or mostly move by one step, as a second measurement does not."""
    steps = [round(after - before, 6) for before, after in pairwise(numbers) if after != before]
    if len(numbers) < 3 or not steps:
        return False
    commonest = max(Counter(steps).values())
    return min(steps) > 0 or max(steps) < 0 or commonest > 0.75 * len(steps)


def _runs_backwards(times: Sequence[tuple[int, str]], path: str) -> bool:
    """`times` has the line and the text of each row's time."""
    first_lines: dict[str, int] = {}
    for line, text in times:
        if not (_NUMBER.fullmatch(text) or _looks_dated(text)):
            raise FileError(path, line, f"{quoted(text)} stands where a date is expected", _ISO)
        first = first_lines.setdefault(text, line)
        if first != line:
            raise FileError(
                path,
                line,
                f"the dates repeat: {quoted(text)} is on line {first} too",
                "A chart takes one value for each date. If the table holds several series, "
                "keep the rows of one.",
            )
    texts = list(first_lines)
    if all(map(_NUMBER.fullmatch, texts)):
        _require_rising(times, path)
        return False
    readings = list(_readings(texts))
    if not readings:
        raise FileError(path, None, f"dates such as {quoted(texts[0])} cannot all be read", _ISO)
    forwards = any(all(a < b for a, b in pairwise(moments)) for moments in readings)
    backwards = any(all(a > b for a, b in pairwise(moments)) for moments in readings)
    if forwards and backwards:
        cause = "the dates may run either way, depending on whether the day or the month is first"
        raise FileError(path, None, cause, _ISO)
    if not (forwards or backwards):
        raise FileError(path, None, "the dates are unsorted", _ISO)
    return backwards


def _require_rising(times: Sequence[tuple[int, str]], path: str) -> None:
    """Falling numbers are never reversed: they may as well be a countdown as a date."""
    for (_, before), (line, after) in pairwise(times):
        if _number(after) <= _number(before):
            raise FileError(
                path,
                line,
                f"{after} follows {before}, so the rows may be newest first or unsorted",
                "Sort them oldest first. If that column is not the time, remove it.",
            )


def _readings(texts: Sequence[str]) -> Iterator[list[datetime]]:
    """The times under each format that fits all of them."""
    with suppress(ValueError):
        moments = map(datetime.fromisoformat, texts)
        yield [moment.replace(tzinfo=moment.tzinfo or UTC) for moment in moments]
        return
    for form in _FORMATS:
        with suppress(ValueError):
            yield [_day(text, form) + _time_of_day(text) for text in texts]


def _day(text: str, form: str) -> datetime:
    words = re.findall(r"\d+|[a-z]{3,}", _CLOCK.sub("", text).lower())
    short = " ".join(word if word.isdecimal() else word[:3] for word in words)
    if "%y" in form.lower():
        return datetime.strptime(short, form)
    return datetime.strptime(f"{short} 2000", f"{form} %Y")  # a leap year, for 29 February


def _time_of_day(text: str) -> timedelta:
    clock = _CLOCK.search(text)
    if not clock:
        return timedelta()
    hour = int(clock[1])
    if clock[4]:
        hour = hour % 12 + (12 if clock[4].lower() == "pm" else 0)
    return timedelta(hours=hour, minutes=int(clock[2]), seconds=float(clock[3] or 0))
