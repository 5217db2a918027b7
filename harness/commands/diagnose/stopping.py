"""The engine's two stopping tests at the end of a fit, parameter by parameter."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from harness.oracle.loglik_check import valuation
from harness.oracle.noise import Vector
from harness.values.fit import Fit
from harness.values.model import Model


class StoppingTest(Struct, frozen=True):
    """One test at the last iterate."""

    name: str
    value: float
    tolerance: float
    met: bool
    dominated_by: str | None  # None where every parameter's term is zero


def gradient_test(model: Model, fit: Fit) -> StoppingTest:
    """The engine reports only the largest term, so the oracle repeats its differences."""
    point, likelihood = np.array(fit.estimates), valuation(model, fit).likelihood
    steps = (fit.macheps or 0) ** (1 / 3) * np.maximum(abs(point), 1)
    points = np.vstack([model.seeds(), point, point + np.diag(steps), point - np.diag(steps)])
    logliks = likelihood.evaluate(points)[0]
    with np.errstate(all="ignore"):
        objective = np.exp(2 * (logliks[0] - logliks[1:]) / model.observations_used())
    objective = np.where(np.isfinite(objective), objective, 1.0)  # as the engine rejects a point
    up, down = np.split(objective[1:], 2)
    terms = abs(up - down) / (2 * steps) * (abs(point) + 1) / (objective[0] + 1)
    return _test("gradient", model, terms, fit.gradtol, fit.scaled_gradient)


def step_test(model: Model, fit: Fit, points: Sequence[tuple[float, ...]]) -> StoppingTest:
    """`points` are the last iterates, backwards. After a step of 0, the one before it is named."""
    path = np.array(points)
    steps = abs(path[:-1] - path[1:]) / (abs(path[:-1]) + 1)
    moved = next((terms for terms in steps if terms.any()), steps[0])
    return _test("step", model, moved, fit.steptol, float(steps[0].max()))


def _test(
    name: str, model: Model, terms: Vector, tolerance: float | None, reported: float | None
) -> StoppingTest:
    value = float(terms.max()) if reported is None else reported
    largest = model.parameter_names()[int(terms.argmax())] if terms.any() else None
    return StoppingTest(name, value, tolerance or 0.0, value <= (tolerance or 0.0), largest)
