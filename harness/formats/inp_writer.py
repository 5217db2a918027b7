"""Write a model as an .inp file that this harness and upstream's programs read."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from harness.values.model import DATED_INPUTS, HARMONIC_INPUTS, OPERATORS, Coefficient, Input, Model

# Upstream's Python reader looks for words in these titles.
_TITLES = (
    "Regular AR factors:",
    "Yearly AR factors:",
    "Regular MA factors:",
    "Yearly MA factors:",
    "Fixed-frequency AR(2) factors:",
    "Fixed-frequency MA(2) factors:",
)


def write_inp(model: Model, title: str = "Input file for program FUE") -> str:
    # The C program skips exactly five lines.
    banner = ["*" * 72, f"* {' '.join(title.split())}", "* Written by fue-harness", "*" * 72, ""]
    return "\n".join([*banner, *_lines(model), ""])


def write_for_program(model: Model) -> str:
    """The C program reads by position, so a section or a word too many puts it out of step."""
    inputs = tuple(
        replace(entry, name="non-standard") if entry.kind == "regressor" else entry
        for entry in model.inputs
    )
    return write_inp(replace(model, name="series", forecast=None, inputs=inputs))


def _lines(model: Model) -> Iterator[str]:
    yield "** Frequency of the series:"
    yield str(model.period) if model.dated else "number"
    yield "** Observations and first date:"
    yield f"{len(model.data)} {model.first_period} {model.first_year} {model.name or 'series'}"
    if model.forecast:
        yield "** Forecast horizon and innovation variance:"
        yield _row(model.forecast)
    yield "** Number of deterministic variables:"
    yield str(len(model.inputs))
    if model.inputs:
        yield "**"
        yield from (_input(entry, model) for entry in model.inputs)
        yield from ("**", _row(len(entry.omega) - 1 for entry in model.inputs))
        yield from _coefficients(entry.omega for entry in model.inputs)
        yield from ("**", _row(len(entry.delta) for entry in model.inputs))
        yield from _coefficients(entry.delta for entry in model.inputs if entry.delta)
    for operator, title in zip(OPERATORS, _TITLES, strict=True):
        factors = model.factors(operator)
        fixed = operator.startswith("fixed")
        yield f"** {title}"
        yield _row(
            [len(factors), *(f.frequency if fixed else len(f.coefficients) for f in factors)]
        )
        yield from _coefficients(factor.coefficients for factor in factors)
    yield from ("** Mean:", _row((model.mean.value, model.mean.free)))
    yield "** Box-Cox lambda and differences:"
    yield _row((model.box_cox, model.differences, model.yearly_differences))
    yield "** Individual factors of the yearly difference:"
    yield _row(frequency in model.yearly_factors for frequency in range(model.period // 2 + 1))
    yield from ("** Bands and rescaling factor:", _row((model.bands, model.scale)))
    yield "** Time series:"
    columns = [entry.values for entry in model.inputs if entry.kind == "regressor"]
    yield from map(_row, zip(model.data, *columns, strict=True))


def _input(entry: Input, model: Model) -> str:
    if entry.kind in DATED_INPUTS:
        years, period = divmod(model.first_period - 1 + entry.at, model.period)
        date = (period + 1, model.first_year + years)
        return f"{entry.kind} {_row(date[1:] if model.period == 1 else date)}"
    if entry.kind in HARMONIC_INPUTS:
        return f"{entry.kind} {_row([entry.harmonic])}"
    return entry.name or entry.kind


def _coefficients(polynomials: Iterable[tuple[Coefficient, ...]]) -> Iterator[str]:
    for polynomial in polynomials:
        yield "**"
        yield from (_row((c.value, c.free)) for c in polynomial)


def _row(numbers: Iterable[float]) -> str:
    return " ".join(repr(float(number)).removesuffix(".0") for number in numbers)
