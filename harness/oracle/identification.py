"""Models that are not identified or have no maximum, found from their own columns, with no fit."""

import random
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from harness.oracle.noise import (
    EXACT,
    Noise,
    Vector,
    difference_operator,
    divided,
    polynomial,
    transformed,
)
from harness.values.model import HARMONIC_INPUTS, Coefficient, Model

_ROUNDING = 16 * 2.0**-52
_DEPENDENT = 1e-9  # a singular value of columns of unit length
_INVOLVED = 1e-6  # a parameter's share in a combination of them


def defects(model: Model) -> list[str]:
    """One sentence for each defect, with the names of its parameters."""
    names = model.parameter_names()
    if not names:
        return []
    count = model.observations_used()
    if count < len(names):
        return [f"not identified: {count} observations cannot decide {_listed(names)}"]
    with np.errstate(all="ignore"):
        columns = _columns(model)
        if not all(np.isfinite(column).all() for column in columns.values()):
            return ["no maximum: the response of an input overflows"]
        return [*_undecided(columns), *_unseen_years(model), *_exact_fit(model, columns)]


def _columns(model: Model) -> dict[str, Vector]:
    """How the differenced series moves with each free ω, δ and μ: of unit length, or all zero.

    With a free δ the columns depend on the parameters, and seeds are often special (ω = 0), so
    they are taken at arbitrary values: what is dependent there is dependent everywhere.
    """
    source = random.Random(0)
    general = model.seeded(
        [
            source.uniform(0.5, 0.9) * 0.1 ** (not name.endswith(".1"))
            if name.startswith("delta")
            else source.uniform(0.5, 1.5)
            for name in model.parameter_names()
        ]
    )
    noise, count = Noise(general, EXACT), len(model.data)
    unit = tuple(replace(entry, omega=(Coefficient(1.0),)) for entry in general.inputs)
    filtered, responses = noise.responses(replace(general, inputs=unit)), noise.responses(general)
    operator, columns = difference_operator(model), {}
    for index, entry in enumerate(general.inputs):
        by_delta = divided(responses[index], polynomial(entry.delta))
        for kind, series, coefficients in (
            ("omega", filtered[index], enumerate(entry.omega)),
            ("delta", by_delta, enumerate(entry.delta, 1)),
        ):
            # The rounding of a wave's angle grows with time, even where the wave itself is zero.
            least = count if entry.kind in HARMONIC_INPUTS else 0
            size = max(abs(series).max(), least)
            for lag in (lag for lag, coefficient in coefficients if coefficient.free):
                column = np.convolve(
                    np.concatenate([np.zeros(lag), series])[:count], operator, "valid"
                )
                vanishes = abs(column).max() <= _ROUNDING * size * abs(operator).sum() < np.inf
                columns[f"{kind}{index + 1}.{lag}"] = 0 * column if vanishes else _unit(column)
    if model.mean.free:
        columns["mu"] = _unit(np.ones(model.observations_used()))
    return columns


def _undecided(columns: dict[str, Vector]) -> Iterator[str]:
    idle = [name for name, column in columns.items() if not column.any()]
    if idle:
        yield f"not identified: the differenced series does not depend on {_listed(idle)}"
    names = [name for name in columns if name not in idle]
    if len(names) < 2:
        return
    triangle = np.linalg.qr(np.column_stack([columns[name] for name in names]), "r")
    _, sizes, axes = np.linalg.svd(triangle)
    null = axes[sizes < _DEPENDENT]
    groups: list[set[int]] = []
    for row in abs(null.T @ null) > _INVOLVED:
        linked = set(np.flatnonzero(row).tolist())
        if linked:
            joined = linked.union(*(group for group in groups if group & linked))
            groups = [*(group for group in groups if not group & linked), joined]
    for group in sorted(map(sorted, groups)):
        listed = _listed([names[index] for index in group])
        yield f"not identified: the columns of {listed} are dependent, so only a combination counts"


def _unseen_years(model: Model) -> Iterator[str]:
    """Within one year, yearly factors on their own only rescale the variance."""
    yearly = [name for name in model.parameter_names() if name.startswith("yearly")]
    alone = not (model.ar or model.ma or model.fixed_ar or model.fixed_ma)
    if yearly and alone and model.observations_used() <= model.period:
        yield f"not identified: no two observations are a year apart, to decide {_listed(yearly)}"


def _exact_fit(model: Model, columns: dict[str, Vector]) -> Iterator[str]:
    """Where the variance can reach 0, the likelihood grows without bound."""
    names = model.parameter_names()
    linear = {name: column for name, column in columns.items() if not name.startswith("delta")}
    cleared = [
        0.0 if name in linear else seed for name, seed in zip(names, model.seeds(), strict=True)
    ]
    series = Noise(model, EXACT).at(model.seeded(cleared))
    if not np.isfinite(series).all():
        return
    blur = _ROUNDING * abs(transformed(model)).max() * abs(difference_operator(model)).sum()
    needed = _reproducing(series, linear, blur)
    if needed is not None:
        how = f"fitted exactly by {_listed(needed)}" if needed else "0 throughout"
        yield f"no maximum: the differenced series is {how}, so the variance is 0 on any scale"
        return
    roots = [name for name in names if name.startswith("ar") and name.endswith(".1")]
    with_level = linear | {"level": _unit(np.ones(len(series)))}
    if roots and _reproducing(series, with_level, blur) is not None:
        yield f"no maximum: the noise is constant, so {_listed(roots)} can run to a unit root"


def _reproducing(series: Vector, columns: dict[str, Vector], blur: float) -> list[str] | None:
    """The columns that add up to the series, within rounding. None if none do."""
    if abs(series).max() <= blur:
        return []
    if not columns:
        return None
    matrix = np.column_stack(list(columns.values()))
    weights = np.linalg.lstsq(matrix, series, rcond=_DEPENDENT)[0]
    weights += np.linalg.lstsq(matrix, series - matrix @ weights, rcond=_DEPENDENT)[0]
    if abs(series - matrix @ weights).max() > blur:
        return None
    shares = abs(weights) / abs(weights).max()
    return [name for name, share in zip(columns, shares, strict=True) if share > _INVOLVED]


def _unit(column: Vector) -> Vector:
    column = column / abs(column).max()  # its squares may overflow
    return np.asarray(column / np.linalg.norm(column))


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
