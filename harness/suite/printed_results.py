"""Compare a result that is known only by its report with any other, as far as that prints."""

import math
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from harness.check.diff import same_optimum
from harness.values.fit import REPORT, Fit, Output
from harness.values.invertible import invertible_form
from harness.values.model import Model
from harness.values.reference import Printed

# These are fields of the fit already.
_OF_THE_FIT = ("stop", "coefficients", "std_errors", "sigma2", "logelf")
_OF_THE_HESSIAN = ("covariance", "correlation", "high_correlations")
_SCALARS = ("loglik", "sigma2", "gradient_norm")
_VECTORS = ("estimates", "std_errors")


def comparable(model: Model, printed: Fit, other: Fit) -> tuple[Fit, Fit]:
    """Both with only what both have. Where the other rounds to the printed value, it takes that."""
    if not printed.status == other.status == "ok":
        # Two engines that give no fit agree, in whatever words they say so.
        first = _bare(printed)
        if printed.status != other.status:
            return first, _bare(other)
        return first, replace(first, placeholder_loglik=other.placeholder_loglik)
    shown, rounded = _figures(model, printed, other)
    half_units = printed.precision
    # A report does not say whether its MA factors were inverted.
    printed, other = invertible_form(model, printed), invertible_form(model, other)
    first, second = _bare(printed), _bare(other)
    for name in (*_SCALARS, *_VECTORS):
        mine, theirs = getattr(printed, name), getattr(other, name)
        half_unit = half_units.get(name, 0.0)
        if mine is None or theirs is None:
            mine = theirs = None
        elif name in _SCALARS:
            (theirs,) = _rounded([theirs], [mine], [half_unit])
        else:
            theirs = _rounded(theirs, mine, [half_unit] * len(mine))
        first, second = replace(first, **{name: mine}), replace(second, **{name: theirs})
    return replace(first, outputs=shown), replace(second, outputs=rounded)


def _bare(fit: Fit) -> Fit:
    return Fit(
        fit.status,
        fit.message,
        termcode=fit.termcode,
        iterations=fit.iterations,
        loglik=fit.loglik,
        placeholder_loglik=fit.placeholder_loglik,
        parameters=fit.parameters,
    )


def _figures(model: Model, printed: Fit, other: Fit) -> tuple[dict[str, Output], dict[str, Output]]:
    """The figures that both reports print. At two optima they all differ, which says no more."""
    shown: dict[str, Output] = {}
    rounded: dict[str, Output] = {}
    if not same_optimum(printed, other):
        return shown, rounded
    mine, theirs = _figures_of(model, printed), _figures_of(model, other)
    for name in (name for name in mine if name in theirs):
        values = [figure.value for figure in mine[name]]
        others = [figure.value for figure in theirs[name]]
        near = _rounded(others, values, list(map(_last_digit, mine[name])))
        shown[name], rounded[name] = _output(values), _output(near)
    return shown, rounded


def _figures_of(model: Model, fit: Fit) -> dict[str, list[Printed]]:
    """By the names of outputs, such as `report.jarque_bera`."""
    from harness.oracle.printed_report import figures_in  # slow to import

    found: dict[str, list[Printed]] = defaultdict(list)
    if REPORT not in fit.outputs or len(fit.estimates) != len(model.seeds()):
        return found
    for name, figures in figures_in(model, fit, str(fit.outputs[REPORT])).items():
        if name in _OF_THE_FIT:
            continue
        output = f"fit.{name}" if name in _OF_THE_HESSIAN else f"report.{name}"
        for figure in figures:
            # In one row with a year, a small figure's change would be within the tolerance.
            found[output if figure.decimals else f"{output}.whole_numbers"].append(figure)
    return found


def _last_digit(figure: Printed) -> float:
    """Two printed figures may differ by one there. A count or a date may not."""
    return 2 * figure.precision if figure.decimals else 0.0


def _rounded(
    values: Sequence[float], printed: Sequence[float], slacks: Sequence[float]
) -> tuple[float, ...]:
    if len(values) != len(printed):
        return tuple(values)
    rows = zip(values, printed, slacks, strict=True)
    return tuple(shown if abs(value - shown) <= slack else value for value, shown, slack in rows)


def _output(values: Sequence[float]) -> Output:
    return tuple(value if math.isfinite(value) else repr(value) for value in values)
