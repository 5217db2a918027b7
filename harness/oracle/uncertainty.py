"""Are a fit's standard errors and covariance right?"""

from collections.abc import Iterator, Mapping
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.oracle.likelihood import EPSILON, Likelihood
from harness.oracle.noise import Vector
from harness.oracle.notes import Check
from harness.values.codes import FINITE_DIFFERENCES
from harness.values.fit import Fit
from harness.values.invertible import invertible_places
from harness.values.model import Model

SE_TOLERANCE = 0.01
SE_NOISE_LIMIT = 0.25
SECANT_TOLERANCE = 0.1
_SECANT_ITERATIONS = 4
_CONSISTENT = 1e-9  # relative, between numbers that one formula ties together
_ASYMMETRY = 1e-6  # of correlations, which are solved for column by column
_MOST_INVERSIONS = 64


class _Expected(NamedTuple):
    errors: Vector
    spread: Vector  # relative: how much rounding and truncation blur them

    def noisy(self) -> NDArray[np.bool_]:
        return ~((self.spread <= SE_NOISE_LIMIT) & np.all(self.spread <= 4 * SE_NOISE_LIMIT))


def check_covariance(check: Check, model: Model, fit: Fit, half_unit: float = 0.0) -> None:
    """What holds for any method, BFGS too: a covariance matrix, and the roots of its diagonal."""
    names = model.parameter_names()
    size = len(names)
    for quantity, wanted in (("std_errors", size), ("covariance", size**2)):
        found = len(getattr(fit, quantity))
        if found not in (0, wanted):
            counts = (f"{wanted} values", f"{found} values")
            check.wrong(f"number of {quantity}", *counts, mark="count")
            return
    if not fit.covariance:
        check.skip("the engine gives no covariance matrix")
        return
    covariance = np.reshape(fit.covariance, (size, size))
    roots = np.sqrt(np.maximum(covariance.diagonal(), 0))
    for name, root, error in zip(names, roots.tolist(), fit.std_errors, strict=False):
        if not abs(error - root) <= (allowed := _CONSISTENT * root + half_unit):
            quantity = f"std_errors against covariance[{name}]"
            check.wrong(quantity, root, error, allowed, "uncertainty", "diagonal")
    scales = np.where(roots > 0, roots, 1)
    correlation = covariance / scales / scales[:, None]
    wanted_form = "symmetric, with no negative eigenvalue"
    skew = abs(correlation - correlation.T).max()
    if skew > _ASYMMETRY:
        found_form = f"correlations that differ from their mirror images by {skew:.2g}"
        check.wrong("covariance", wanted_form, found_form)
    elif (least := np.linalg.eigvalsh(correlation)[0]) < -_ASYMMETRY:
        found_form = f"correlations with an eigenvalue of {least:.2g}"
        check.wrong("covariance", wanted_form, found_form)


def is_curvature(fit: Fit) -> bool:
    """Whether the standard errors claim to be the curvature at the estimates.

    BFGS's depend on the path. Only with one parameter is its matrix the slope of the gradient over
    the last step, which is short once a search has converged.
    """
    settled = fit.termcode == 1 and (fit.iterations or 0) >= _SECANT_ITERATIONS
    secant = settled and len(fit.estimates) == 1
    return bool(fit.std_errors) and (fit.se_method == FINITE_DIFFERENCES or secant)


def check_standard_errors(
    check: Check,
    likelihood: Likelihood,
    fit: Fit,
    derivatives: tuple[Vector, Vector],
    noise: float,
    precision: Mapping[str, float] = {},
) -> None:
    """Check standard errors that claim to be the likelihood's curvature at the estimates."""
    model, point, observed = likelihood.model, np.array(fit.estimates), np.array(fit.std_errors)
    tolerance = SE_TOLERANCE if fit.se_method == FINITE_DIFFERENCES else SECANT_TOLERANCE
    printing = precision.get("std_errors", 0.0)

    def expect(
        derivatives: tuple[Vector, Vector], inverted: tuple[int, ...] = ()
    ) -> _Expected | None:
        return _expected(model, fit, derivatives, noise, inverted)

    def allowed(expected: _Expected) -> Vector:
        return (tolerance + expected.spread) * expected.errors + printing

    def wrong(expected: _Expected) -> list[int]:
        far = ~(abs(observed - expected.errors) <= allowed(expected))
        return list(np.flatnonzero(far & ~expected.noisy()))

    def conclude(expected: _Expected, quantity: str = "std_errors", mark: str = "") -> None:
        names, slack = model.parameter_names(), allowed(expected)
        for place in wrong(expected):
            values = (expected.errors[place], observed[place], slack[place])
            check.wrong(f"{quantity}[{names[place]}]", *values, mark=mark)
        count = int(expected.noisy().sum())
        if count:
            check.skip(f"for {count} of them, the engine's differences are mostly rounding")

    plain = expect(derivatives)
    if not plain:
        return check.skip("the oracle's Hessian is not positive definite")
    if not wrong(plain):
        return conclude(plain)

    # Before objecting, measure our own error, and what the printed estimates leave open.
    noise = max(noise, likelihood.scatter(point))
    moves = precision.get("estimates", 0.0) * np.eye(len(point))
    opinions = [likelihood.derivatives(point, stretch) for stretch in (0.5, 2)]
    opinions += [likelihood.derivatives(point + move) for move in moves if move.any()]
    others = [other for other in map(expect, opinions) if other]
    if len(others) < len(opinions):
        return check.skip("the oracle's Hessian is not stable here")
    doubt = sum(abs(other.errors / plain.errors - 1) for other in others)

    def doubted(inverted: tuple[int, ...]) -> _Expected | None:
        expected = expect(derivatives, inverted)
        return expected and expected._replace(spread=expected.spread + doubt)

    plain = doubted(()) or plain
    forms = [(places, form) for places in _inversions(model, point) if (form := doubted(places))]
    # A form that only explains the errors by its noise would excuse anything.
    forms = [(places, form) for places, form in forms if not form.noisy().all()]
    for form in (plain, *(form for _, form in forms)):
        if not wrong(form):
            return conclude(form)
    for places, form in forms:
        searched = form.errors / np.where(np.isin(range(len(point)), places), point**2, 1)
        if not wrong(form._replace(errors=searched)):
            return conclude(plain, "std_errors not inverted with their factor", "not_inverted")
    return conclude(plain)


def _inversions(model: Model, point: Vector) -> Iterator[tuple[int, ...]]:
    """Each set of parameters that may have been inverted after the search."""
    places = [place for place in invertible_places(model) if 0 < abs(point[place]) < 1]
    sets = (chosen for size in range(len(places)) for chosen in combinations(places, size + 1))
    return islice(sets, _MOST_INVERSIONS)


def _expected(
    model: Model,
    fit: Fit,
    derivatives: tuple[Vector, Vector],
    noise: float,
    inverted: tuple[int, ...],
) -> _Expected | None:
    """What the engine's differences give, by the delta method where they were taken at 1/x."""
    (gradient, hessian), point = derivatives, np.array(fit.estimates)
    # The engine's Hessian is that of exp(−2 logL / n), which adds a term away from a maximum.
    information = 2 / model.observations_used() * np.outer(gradient, gradient) - hessian
    sizes = np.maximum(abs(point), 1)
    for place in inverted:
        information[place, place] -= 2 * gradient[place] / point[place]
        sizes[place] = abs(point[place])
    if not np.isfinite(information).all():
        return None
    try:
        np.linalg.cholesky(information)
        covariance = np.linalg.inv(information)
    except np.linalg.LinAlgError:
        return None
    # What the engine's forward differences can resolve: rounding over its step², and truncation.
    steps = (fit.macheps or EPSILON) ** (1 / 3) * sizes
    curvature = np.sqrt(information.diagonal())
    blur = 4 * noise / np.outer(steps, steps) + 2e-4 * np.outer(curvature, curvature)
    spread = np.sqrt((covariance**2 @ blur**2 @ covariance**2).diagonal()) / covariance.diagonal()
    return _Expected(np.sqrt(covariance.diagonal()), spread)
