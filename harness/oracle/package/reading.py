"""The aspect `read`: the package's model and data are those of our reader."""

from collections.abc import Iterator
from itertools import zip_longest

from harness.oracle import arma
from harness.oracle.notes import Check, Notes, Value
from harness.values.checks import STATUS
from harness.values.fit import Fit
from harness.values.model import OPERATORS, Model
from harness.values.package import PackageCalls

_PLAIN_FIELDS = (
    *("period", "dated", "first_period", "first_year", "box_cox", "differences"),
    *("yearly_differences", "yearly_factors", "bands", "scale", "forecast"),
)


def check(notes: Notes, model: Model, calls: PackageCalls) -> bool:
    """Whether the package holds this model."""
    check = notes.start("read.model")
    failure = calls.load.failure
    if failure:
        # A death is the fit's status. Seeds that no engine takes may be refused this early.
        if failure.fatal or not has_admissible_seeds(model):
            check.skip("the package gave no model")
        else:
            check.raised("load", failure)
        return False
    assert calls.load.value
    return same_model(check, model, calls.load.value)


def check_refusal(notes: Notes, fit: Fit, calls: PackageCalls) -> None:
    refusal, status = notes.start("read.refusal"), notes.start(STATUS)
    if fit.status in ("crash", "timeout"):
        refusal.skip("the package gave no answer")
        check = status if calls.fit.failure else refusal
        quantity, mark = f"{fit.status} on a malformed file", f"malformed_{fit.status}"
        check.wrong(quantity, "a refusal", fit.in_words(), kind="fault", mark=mark)
    elif fit.status != "refused":
        refusal.wrong("a malformed file", "refused", "fitted", kind="fault")


def has_admissible_seeds(model: Model) -> bool:
    """Stationary and invertible. The likelihood takes a single MA coefficient by its inverse."""
    moving = arma.factor_polynomials(model, "ma").values()
    return arma.is_stationary(arma.operators(model)[0]) and all(map(arma.is_stationary, moving))


def same_model(check: Check, expected: Model, observed: Model, prefix: str = "") -> bool:
    """Objects to the first difference alone, since later ones tend to follow from it."""
    for (name, ours), (_, theirs) in zip(_facts(expected), _facts(observed), strict=True):
        if ours == theirs:
            continue
        if name in ("data", "regressors"):
            assert isinstance(ours, tuple) and isinstance(theirs, tuple)
            pairs = enumerate(zip_longest(ours, theirs), 1)
            row, (ours, theirs) = next((row, pair) for row, pair in pairs if pair[0] != pair[1])
            name = f"{name}[{row}]"
        check.wrong(prefix + name, _shown(ours), _shown(theirs), mark=name.partition("[")[0])
        return False
    # The format's name is one word, and only ASCII has a known meaning in it.
    names = [(model.name or "series").split()[0] for model in (expected, observed)]
    if names[0].isascii() and names[0] != names[1]:
        check.wrong(f"{prefix}name", names[0], names[1], mark="name")
    return True


def _facts(model: Model) -> Iterator[tuple[str, object]]:
    """Each count comes before what it counts, so two models differ before they fall out of step.

    The names are the marks of these faults, which records store.
    """
    yield from ((name, getattr(model, name)) for name in _PLAIN_FIELDS)
    yield "number_of_inputs", len(model.inputs)
    for number, entry in enumerate(model.inputs, 1):
        yield f"kind_of_input[{number}]", entry.kind
        yield f"date_of_input[{number}]", entry.at
        yield f"harmonic_of_input[{number}]", entry.harmonic
        yield f"orders_of_input[{number}]", (len(entry.omega) - 1, len(entry.delta))
    for operator in OPERATORS:
        yield f"orders[{operator}]", [len(f.coefficients) for f in model.factors(operator)]
        yield f"frequencies[{operator}]", [f.frequency for f in model.factors(operator)]
    for name, coefficient in model.coefficients():
        yield f"flag[{name}]", "free" if coefficient.free else "fixed"
        yield f"{'free' if coefficient.free else 'fixed'}_value[{name}]", coefficient.value
    yield "data", model.data
    yield "regressors", tuple(value for entry in model.inputs for value in entry.values)


def _shown(value: object) -> Value:
    return repr(value) if isinstance(value, float) else None if value is None else str(value)
