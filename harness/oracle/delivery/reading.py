"""The aspect `read`: the package's model and data are those of our reader."""

from collections.abc import Iterator
from itertools import zip_longest

from harness.oracle import arma
from harness.oracle.delivery.notes import Notes, Value
from harness.values.fit import Fit
from harness.values.model import OPERATORS, Model
from harness.values.package import Delivery

_PLAIN_FIELDS = (
    *("period", "dated", "first_period", "first_year", "box_cox", "differences"),
    *("yearly_differences", "yearly_factors", "bands", "scale", "forecast"),
)


def check(notes: Notes, model: Model, delivery: Delivery) -> bool:
    """Whether the package holds this model."""
    if failure := delivery.load.failure:
        # A death is the fit's status. Seeds that no engine takes may be refused this early.
        if not failure.fatal and has_admissible_seeds(model):
            notes.failed("load", failure)
        return False
    assert delivery.load.value
    return same_model(notes, model, delivery.load.value)


def check_refusal(notes: Notes, fit: Fit, delivery: Delivery) -> None:
    if fit.status in ("crash", "timeout"):
        notes = notes.on("fit") if delivery.fit.failure else notes
        notes.wrong(f"{fit.status} on a malformed file", "a refusal", fit.in_words(), kind="fault")
    elif fit.status != "refused":
        notes.wrong("a malformed file", "refused", "fitted", kind="fault")


def has_admissible_seeds(model: Model) -> bool:
    """Stationary and invertible. The likelihood takes a single MA coefficient by its inverse."""
    moving = arma.factor_polynomials(model, "ma").values()
    return arma.is_stationary(arma.operators(model)[0]) and all(map(arma.is_stationary, moving))


def same_model(notes: Notes, expected: Model, observed: Model, prefix: str = "") -> bool:
    """Objects to the first difference alone, since later ones tend to follow from it."""
    for (name, ours), (_, theirs) in zip(_facts(expected), _facts(observed), strict=True):
        if ours == theirs:
            continue
        if name in ("data", "regressors"):
            assert isinstance(ours, tuple) and isinstance(theirs, tuple)
            pairs = enumerate(zip_longest(ours, theirs), 1)
            row, (ours, theirs) = next((row, pair) for row, pair in pairs if pair[0] != pair[1])
            name = f"{name}[{row}]"
        notes.wrong(prefix + name, _shown(ours), _shown(theirs))
        return False
    # The format's name is one word, and only ASCII has a known meaning in it.
    names = [(model.name or "series").split()[0] for model in (expected, observed)]
    if names[0].isascii() and names[0] != names[1]:
        notes.wrong(f"{prefix}name", names[0], names[1])
    return True


def _facts(model: Model) -> Iterator[tuple[str, object]]:
    """Each count comes before what it counts, so two models differ before they fall out of step."""
    yield from ((name, getattr(model, name)) for name in _PLAIN_FIELDS)
    yield "number of inputs", len(model.inputs)
    for number, entry in enumerate(model.inputs, 1):
        yield f"kind of input[{number}]", entry.kind
        yield f"date of input[{number}]", entry.at
        yield f"harmonic of input[{number}]", entry.harmonic
        yield f"orders of input[{number}]", (len(entry.omega) - 1, len(entry.delta))
    for operator in OPERATORS:
        yield f"orders[{operator}]", [len(f.coefficients) for f in model.factors(operator)]
        yield f"frequencies[{operator}]", [f.frequency for f in model.factors(operator)]
    for name, coefficient in model.coefficients():
        yield f"flag[{name}]", "free" if coefficient.free else "fixed"
        yield f"{'free' if coefficient.free else 'fixed'} value[{name}]", coefficient.value
    yield "data", model.data
    yield "regressors", tuple(value for entry in model.inputs for value in entry.values)


def _shown(value: object) -> Value:
    return repr(value) if isinstance(value, float) else None if value is None else str(value)
