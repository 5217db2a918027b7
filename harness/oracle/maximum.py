"""Is a fit's claim of a maximum true?"""

import numpy as np

from harness.oracle import arma
from harness.oracle.likelihood import Likelihood
from harness.oracle.noise import Vector, polynomial
from harness.oracle.notes import Check
from harness.values.fit import Fit
from harness.values.invertible import invertible_places

SCALED_GRADIENT_LIMIT = 2e-5  # about ten times the loosest gradtol of any build
GAIN_LIMIT = 0.05  # in logL: a third of a standard error from the maximum
NEGLIGIBLE_GAIN = 1e-6
_MARGIN = 10  # on a measure of rounding


def check_maximum(
    check: Check,
    likelihood: Likelihood,
    fit: Fit,
    derivatives: tuple[Vector, Vector],
    half_unit: float = 0.0,
) -> None:
    """Check a fit in invertible form. Printing may have moved each estimate by `half_unit`."""
    gradient, hessian = derivatives
    model, point = likelihood.model, np.array(fit.estimates)
    here, count = likelihood(point), model.observations_used()
    # The engine's test can pass far from a maximum, so look for a higher point as well.
    higher, best = _highest_nearby(likelihood, point, here, gradient, hessian)
    printing = float(abs(hessian).sum()) * half_unit**2 / 2
    gain = best - here - printing

    objective = np.exp(2 * (likelihood(model.seeds()) - here) / count)
    slopes = np.maximum(abs(gradient) - half_unit * abs(hessian).sum(axis=1), 0)
    weights = abs(point) + 1
    for place in invertible_places(model):
        # The search may have ended at the reciprocal, where the same test is this much milder.
        weights[place] *= abs(point[place])
    scaled = float((2 / count * objective * slopes * weights).max() / (objective + 1))

    # The +1 overstates the slope of a small parameter, so there must be something to gain too.
    steep = scaled > SCALED_GRADIENT_LIMIT and gain > NEGLIGIBLE_GAIN
    if not (gain > GAIN_LIMIT or steep):
        return
    if not gain > _MARGIN * (likelihood.scatter(point) + likelihood.scatter(higher)):
        check.skip("too near a unit root")
    elif gain > GAIN_LIMIT:
        values = (best, here, GAIN_LIMIT + printing)
        check.wrong("logL at a nearby point", *values, "false_convergence", "higher_point")
    else:
        slopes_found = (scaled, fit.scaled_gradient, SCALED_GRADIENT_LIMIT)
        check.wrong("scaled gradient", *slopes_found, "false_convergence", "gradient")


def _highest_nearby(
    likelihood: Likelihood, point: Vector, here: float, gradient: Vector, hessian: Vector
) -> tuple[Vector, float]:
    """Along Newton's step, turned uphill, and both ways along an axis that curves upwards."""
    scale = 1 / np.sqrt(np.maximum(abs(hessian.diagonal()), 1e-300))
    curvatures, axes = np.linalg.eigh(hessian * np.outer(scale, scale))
    step = scale * (axes @ (axes.T @ (scale * gradient) / np.maximum(abs(curvatures), 1e-8)))
    points = point + np.outer(0.25 ** np.arange(8), step)
    if curvatures[-1] > 0:  # at a saddle there is no slope to follow
        moves = np.outer(8 * 0.5 ** np.arange(5), scale * axes[:, -1])
        points = np.vstack([points, point + moves, point - moves])
    logliks = likelihood.evaluate(points)[0]
    for row in np.argsort(-logliks):
        if logliks[row] > here and _may_be_searched(likelihood, points[row]):
            return points[row], float(logliks[row])
    return point, here


def _may_be_searched(likelihood: Likelihood, point: Vector) -> bool:
    """The engine refuses a factor that is not invertible, whose twin a held value may rule out."""
    model = likelihood.model.seeded(point.tolist())
    for factor in model.ma + model.yearly_ma:
        has_held_value = not all(coefficient.free for coefficient in factor.coefficients)
        may_lack_a_twin = has_held_value and len(factor.coefficients) > 1
        if may_lack_a_twin and not arma.largest_root(polynomial(factor.coefficients)) <= 1:
            return False
    return True
