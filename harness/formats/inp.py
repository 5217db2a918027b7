"""Read .inp and .pre files. The grammar is positional; docs/formats.md lists it."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from harness import storage
from harness.errors import FileError
from harness.formats import inputs, observations
from harness.formats.sections import (
    INTEGER,
    NUMBER,
    PIECE,
    Cursor,
    InputLine,
    Section,
    pieces,
    quoted,
    split_sections,
)
from harness.values.model import OPERATORS, Coefficient, Factor, Input, Model

MAX_OBSERVATIONS = 1_000_000
MAX_PARAMETERS = 500
MAX_COUNT = 1_000  # of inputs, factors, lags, differences and periods a year

_TITLES = {
    "ar": "regular AR",
    "yearly_ar": "yearly AR",
    "ma": "regular MA",
    "yearly_ma": "yearly MA",
    "fixed_ar": "fixed-frequency AR",
    "fixed_ma": "fixed-frequency MA",
}
# Old files have a retired section after each of these.
_BEFORE_RETIRED = ("ar", "ma", "fixed_ar", "fixed_ma")


class Reading(NamedTuple):
    """A model, and what was odd about its file."""

    model: Model
    notices: tuple[str, ...]


def read_inp(content: bytes, path: str) -> Reading:
    text = storage.decode(content)
    first = next(pieces(text, path))
    sections = _from_frequency(split_sections(first))
    if not sections:
        where = "" if first.last else f" in the first {PIECE:,} characters"
        cause = f"is not an .inp file: no ** section{where} holds the frequency"
        raise FileError(path, None, cause if content.strip() else "is empty")
    try:
        return _read(Cursor(path, sections, whole=first.last), text, retired=False)
    except FileError as error:
        try:
            return _read(Cursor(path, sections, whole=first.last), text, retired=True)
        except FileError:
            raise error from None


def _later_rows(text: str, path: str) -> Iterator[list[InputLine]]:
    for piece in islice(pieces(text, path), 1, None):
        yield [line for section in split_sections(piece) for line in section]


def _from_frequency(sections: list[Section]) -> list[Section]:
    """Drop the banner: the frequency stands alone, just before the count and the date."""
    for index in range(len(sections) - 1):
        alone, after = sections[index][0].fields, sections[index + 1][0].fields
        frequency = len(alone) == 1 and (alone[0].lower() == "number" or INTEGER.match(alone[0]))
        dated = len(after) > 2 and all(map(INTEGER.fullmatch, after[:3]))
        if dated or (frequency and len(after) > 1):
            return sections[index:]
    return []


def _read(cursor: Cursor, text: str, *, retired: bool) -> Reading:
    model, count = _header(cursor)
    _refuse_fug(cursor)
    lines, filters = _input_sections(cursor)
    operators = {}
    for operator in OPERATORS:
        operators[operator] = _operator(cursor, operator)
        if retired and operator in _BEFORE_RETIRED:
            line = cursor.line("a retired section")
            cursor.integer(line, " ".join(line.fields), "the count of retired factors", 0, 0)
    model = replace(model, mean=_coefficients(cursor, 1, "the mean")[0], **operators)
    differences_line = cursor.line("lambda and the differences")
    model = _transformation(cursor, differences_line, model)
    model = replace(model, yearly_factors=_yearly_factors(cursor, model.period))
    model = _rescaling(cursor, model)

    rows = observations.first_rows(cursor)
    regressors = inputs.find_regressors(cursor, lines, observations.usual_width(rows[:count]))
    names = [" ".join(line.fields) for line in regressors]
    data = observations.read_data(
        cursor, chain([rows], _later_rows(text, cursor.path)), count, names
    )
    observations.check_box_cox(cursor, data, model.box_cox)
    series, *columns = data.columns
    model = replace(model, data=series)
    entries = (
        replace(entry, name=" ".join(line.fields), values=columns.pop(0))
        if line in regressors
        else inputs.read_input(cursor, line, entry, model)
        for line, entry in zip(lines, filters, strict=True)
    )
    model = replace(model, inputs=tuple(entries))

    if model.observations_used() < 1:
        raise cursor.error(differences_line, f"differencing leaves none of {count} observations")
    free = len(model.seeds())
    if free > MAX_PARAMETERS:
        raise cursor.error(None, f"{free} free parameters, above the limit of {MAX_PARAMETERS}")
    return Reading(model, data.notices)


def _header(cursor: Cursor) -> tuple[Model, int]:
    line = cursor.line("the frequency")
    word = " ".join(line.fields)
    dated = word.lower() != "number"
    period = cursor.integer(line, word, "the frequency", 1, MAX_COUNT) if dated else 1

    line = cursor.line("the number of observations and the first date")
    count = cursor.integer(line, line.fields[0], "the number of observations", 2, MAX_OBSERVATIONS)
    rest = line.fields[1:]
    if period == 1:
        # The field before an annual year is 1, the year again, or absent.
        skipped = len(rest) > 1 and all(map(INTEGER.fullmatch, rest[:2]))
        if skipped and len(rest) == 2 and rest[0] not in ("0", "1", rest[1]):
            raise cursor.error(line, "either number may be the year; write `count 1 year name`")
        rest = ["1", *rest[skipped:]]
    if len(rest) < 2:
        raise cursor.error(line, "`count period year name` is expected")
    model = Model(
        data=(),
        period=period,
        dated=dated,
        first_period=inputs.read_period(cursor, line, rest[0], period),
        first_year=inputs.read_year(cursor, line, rest[1]),
        name=" ".join(rest[2:]),
    )
    if [len(line.fields) for line in cursor.peek()] == [2]:
        line = cursor.line("the forecast horizon")
        horizon = cursor.integer(line, line.fields[0], "the horizon", 0, MAX_OBSERVATIONS)
        variance = cursor.number(line, line.fields[1], "the innovation variance")
        model = replace(model, forecast=(horizon, variance))
    return model, count


def _refuse_fug(cursor: Cursor) -> None:
    """Its files have lambda and the differences where ours have the number of inputs."""
    section = cursor.peek()
    fields = section[0].fields if len(section) == 1 else []
    if len(fields) in (3, 4) and all(NUMBER.fullmatch(f.replace(",", ".")) for f in fields):
        raise cursor.error(
            section[0],
            "this is a file for FUG, upstream's identification program: "
            "lambda, d and D follow the date, and there is no model to fit",
        )


def _input_sections(cursor: Cursor) -> tuple[list[InputLine], list[Input]]:
    """The lines that name the inputs, and their filters. The data decide what a name means."""
    line = cursor.line("the number of inputs")
    count = cursor.integer(line, " ".join(line.fields), "the number of inputs", 0, MAX_COUNT)
    if not count:
        return [], []
    lines = cursor.lines("the inputs")
    if len(lines) != count:
        raise cursor.error(lines[: count + 1][-1], f"{count} inputs declared, {len(lines)} found")
    omegas = [
        _coefficients(cursor, order + 1, f"omega of input {number}")
        for number, order in enumerate(_orders(cursor, count, "omega"), 1)
    ]
    deltas = [
        _coefficients(cursor, order, f"delta of input {number}") if order else ()
        for number, order in enumerate(_orders(cursor, count, "delta"), 1)
    ]
    return lines, [Input("regressor", *pair) for pair in zip(omegas, deltas, strict=True)]


def _orders(cursor: Cursor, count: int, polynomial: str) -> list[int]:
    line = cursor.joined(f"the {polynomial} orders")
    cursor.expect_fields(line, count, f"{polynomial} orders, one for each input")
    return [cursor.integer(line, field, "an order", 0, MAX_COUNT) for field in line.fields]


def _operator(cursor: Cursor, operator: str) -> tuple[Factor, ...]:
    title = _TITLES[operator]
    fixed = operator.startswith("fixed")
    line = cursor.joined(f"the {title} factors")
    count = cursor.integer(line, line.fields[0], f"the number of {title} factors", 0, MAX_COUNT)
    listed = InputLine(line.number, line.fields[1:])
    cursor.expect_fields(
        listed, count, f"{'frequencies' if fixed else 'orders'} of {title} factors"
    )
    factors = []
    for number, field in enumerate(listed.fields, 1):
        frequency = cursor.number(line, field, "a frequency") if fixed else 0.0
        order = 1 if fixed else cursor.integer(line, field, "an order", 1, MAX_COUNT)
        factors.append(Factor(_coefficients(cursor, order, f"{title} factor {number}"), frequency))
    return tuple(factors)


def _coefficients(cursor: Cursor, count: int, what: str) -> tuple[Coefficient, ...]:
    found: list[Coefficient] = []
    for line in cursor.lines(f"the coefficients of {what}"):
        for index in range(0, len(line.fields), 2):
            value, *flag = line.fields[index : index + 2]
            if len(found) == count:
                raise cursor.error(line, f"too many coefficients for {what}, which takes {count}")
            if not flag and value.endswith((",0", ",1")):
                raise cursor.error(
                    line, f"the comma in {quoted(value)} may be a decimal comma or precede a flag"
                )
            number = cursor.number(line, value, "a coefficient")
            found.append(Coefficient(number, bool(flag) and cursor.flag(line, flag[0])))
    if len(found) < count:
        raise cursor.error(line, f"{what} takes {count} coefficients, {len(found)} found")
    return tuple(found)


def _transformation(cursor: Cursor, line: InputLine, model: Model) -> Model:
    found = len(line.fields)
    if found != 3:
        hint = "; four is the layout of another program (FUG)" if found == 4 else ""
        raise cursor.error(line, f"three fields expected (lambda, d, D), {found} found{hint}")
    power, regular, yearly = line.fields
    return replace(
        model,
        box_cox=cursor.number(line, power, "lambda"),
        differences=cursor.integer(line, regular, "the number of differences", 0, MAX_COUNT),
        yearly_differences=cursor.integer(
            line, yearly, "the number of yearly differences", 0, MAX_COUNT
        ),
    )


def _yearly_factors(cursor: Cursor, period: int) -> tuple[int, ...]:
    what = "the factors of the yearly difference"
    if period == 1:
        # The line is ignored, so it may be blank; the bands must not be dropped in its place.
        section, data_follows = cursor.peek(), len(cursor.peek(1)) > 1
        if len(section) == 1 and not (data_follows and len(section[0].fields) == 2):
            cursor.line(what)
        return ()
    line = cursor.joined(what)
    cursor.expect_fields(line, period // 2 + 1, f"flags for {what}")
    return tuple(index for index, field in enumerate(line.fields) if cursor.flag(line, field))


def _rescaling(cursor: Cursor, model: Model) -> Model:
    """The bands and the factor. A series has two rows or more, so a lone line is not data."""
    if len(cursor.peek()) != 1 or not cursor.peek(1):
        return model
    line = cursor.line("the bands")
    if len(line.fields) > 2 or (len(line.fields) == 1 and "," in line.fields[0]):
        cursor.expect_fields(line, 2, "fields for the bands and the rescaling factor")
    bands = cursor.number(line, line.fields[0], "the bands")
    scale = cursor.number(line, line.fields[1], "the rescaling factor") if line.fields[1:] else 1.0
    if scale < 0:
        raise cursor.error(line, "the rescaling factor cannot be negative")
    return replace(model, bands=bands, scale=scale or 1.0)
