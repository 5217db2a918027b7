"""Signs that the model, and not the search, is at fault."""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from harness.oracle import arma
from harness.values.fit import Fit
from harness.values.invertible import invertible_form
from harness.values.model import Model

_BOUNDARY = 0.999  # the modulus of an inverse root
_CANCELLING = 0.05  # the distance between two inverse roots
_CORRELATED = 0.99
_MOST_LAGS = 200
_ADVICE = {"ar": "try a difference in its place", "ma": "the series may be over-differenced"}


def model_symptoms(model: Model, fit: Fit) -> list[str]:
    fit = invertible_form(model, fit)
    with np.errstate(all="ignore"):
        fitted = model.seeded(fit.estimates) if fit.estimates else model
        return [*_data_symptoms(model), *_root_symptoms(fitted), *_correlations(model, fit)]


def _data_symptoms(model: Model) -> Iterator[str]:
    lags = max(len(operator) - 1 for operator in arma.operators(model))
    if (count := model.observations_used()) <= max(lags, len(model.seeds())):
        yield f"{count} observations are too few for {lags} lags and the free parameters"


def _root_symptoms(model: Model) -> Iterator[str]:
    free = {name.partition(".")[0] for name in model.parameter_names()}
    # The roots of the reversed polynomial are the inverse roots.
    ar, ma = (
        {
            name: np.roots(factor)
            for name, factor in arma.factor_polynomials(model, side).items()
            if len(factor) <= _MOST_LAGS and np.isfinite(factor).all()
        }
        for side in ("ar", "ma")
    )
    for side, factors in (("ar", ar), ("ma", ma)):
        for name, roots in factors.items():
            modulus = abs(roots).max(initial=0)
            if modulus > _BOUNDARY and (name in free or side == "ar"):
                where = "on" if modulus < 2 - _BOUNDARY else "beyond"
                found = f"{name} has a root {where} the boundary (1/|root| {modulus:.6f})"
                yield f"{found}: {_ADVICE[side]}"
    for (one, ar_roots), (other, ma_roots) in product(ar.items(), ma.items()):
        gap = abs(ar_roots[:, None] - ma_roots).min(initial=np.inf)
        if gap < _CANCELLING and free & {one, other}:
            yield f"{one} and {other} nearly cancel (inverse roots {gap:.2g} apart): drop both"


def _correlations(model: Model, fit: Fit) -> Iterator[str]:
    names, errors = model.parameter_names(), fit.std_errors
    for i, j in combinations(range(len(errors)), 2):
        scale = errors[i] * errors[j]
        if scale and abs(correlation := fit.covariance[i * len(errors) + j] / scale) > _CORRELATED:
            yield f"{names[i]} and {names[j]} have a correlation of {correlation:+.4f}"
