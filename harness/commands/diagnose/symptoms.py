"""Signs that the model, and not the search, is at fault."""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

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
        roots = _root_symptoms(fitted_model(model, fit))
        return [*_data_symptoms(model), *roots, *_correlations(model, fit)]


def fitted_model(model: Model, fit: Fit) -> Model:
    """In invertible form. Without estimates, the model keeps its seeds."""
    return model.seeded(invertible_form(model, fit).estimates) if fit.estimates else model


def _data_symptoms(model: Model) -> Iterator[str]:
    lags = max(len(operator) - 1 for operator in arma.operators(model))
    count = model.observations_used()
    if count <= max(lags, len(model.seeds())):
        yield f"{count} observations are too few for {lags} lags and the free parameters"


def _root_symptoms(model: Model) -> Iterator[str]:
    free = _free_factors(model)
    for side, advice in _ADVICE.items():
        for name, roots in _inverse_roots(model, side).items():
            modulus = abs(roots).max(initial=0)
            if modulus > _BOUNDARY and (name in free or side == "ar"):
                where = "on" if modulus < 2 - _BOUNDARY else "beyond"
                yield f"{name} has a root {where} the boundary (1/|root| {modulus:.6f}): {advice}"


@np.errstate(all="ignore")
def cancelling_factors(model: Model) -> list[tuple[str, str, float]]:
    """Each AR and MA factor that nearly share a root, with the distance between the two."""
    free, pairs = _free_factors(model), []
    ar, ma = _inverse_roots(model, "ar"), _inverse_roots(model, "ma")
    for one, other in product(ar, ma):
        gap = float(abs(ar[one][:, None] - ma[other]).min(initial=np.inf))
        if gap < _CANCELLING and free & {one, other}:
            pairs.append((one, other, gap))
    return pairs


def _free_factors(model: Model) -> set[str]:
    return {name.partition(".")[0] for name in model.parameter_names()}


def _inverse_roots(model: Model, side: str) -> dict[str, NDArray[np.complex128]]:
    """They are the roots of the reversed polynomial."""
    return {
        name: np.roots(factor).astype(np.complex128)
        for name, factor in arma.factor_polynomials(model, side).items()
        if len(factor) <= _MOST_LAGS and np.isfinite(factor).all()
    }


def _correlations(model: Model, fit: Fit) -> Iterator[str]:
    names, errors = model.parameter_names(), fit.std_errors
    for i, j in combinations(range(len(errors)), 2):
        scale = errors[i] * errors[j]
        if scale and abs(correlation := fit.covariance[i * len(errors) + j] / scale) > _CORRELATED:
            yield f"{names[i]} and {names[j]} have a correlation of {correlation:+.4f}"
