"""A model's log-likelihood, with σ² concentrated out, and its derivatives."""

import math
from collections import defaultdict
from itertools import combinations

import numpy as np

from harness.oracle import arma
from harness.oracle.noise import EXACT, Conventions, Noise, Vector
from harness.values.model import OPERATORS, Model

EPSILON = 2.0**-52
_SHAKES = 8
_BATCH_VALUES = 2_000_000
_STEP_DROP = 2e-5  # a difference step lowers logL by about this: 1/160 of a standard error


class Likelihood:
    """logL as a function of one model's free parameters."""

    def __init__(self, model: Model, conventions: Conventions = EXACT) -> None:
        self.model = model
        self.conventions = conventions
        with np.errstate(all="ignore"):
            self._noise = Noise(model, conventions)

    def __call__(self, point: Vector | tuple[float, ...]) -> float:
        """NaN outside the stationary region."""
        return float(self.evaluate(np.array([point]))[0][0])

    def evaluate(self, points: Vector) -> tuple[Vector, Vector]:
        """logL and σ² at each row. Rows with the same ARMA part share one factorisation."""
        count = self.model.observations_used()
        models = [self.model.seeded(point) for point in points.tolist()]
        groups = defaultdict(list)
        for row, model in enumerate(models):
            groups[tuple(map(model.factors, OPERATORS))].append(row)
        forms, log_determinants = np.full((2, len(models)), np.nan)
        width = max(1, _BATCH_VALUES // count)
        with np.errstate(all="ignore"):
            for rows in groups.values():
                ar, ma = arma.operators(models[rows[0]], self.conventions.pi)
                if not (arma.is_stationary(ar) and np.isfinite(ma).all()):
                    continue
                for batch in (rows[start : start + width] for start in range(0, len(rows), width)):
                    series = np.column_stack([self._noise.at(models[row]) for row in batch])
                    try:
                        forms[batch], log_determinants[batch] = arma.quadratic_forms(ar, ma, series)
                    except np.linalg.LinAlgError:
                        break
            return self._concentrated(forms, log_determinants)

    def scatter(self, point: Vector) -> float:
        """How far logL or log σ² moves with the last bits of the covariances.

        Next to a unit root that is our own error, and one that no program in double precision
        can avoid. It is infinite where the evaluation breaks down.
        """
        model = self.model.seeded(point.tolist())
        source, series = np.random.default_rng(0), self._noise.at(model)[:, None]
        ar, ma = arma.operators(model, self.conventions.pi)

        def shake(count: int) -> Vector:
            return source.uniform(-EPSILON, EPSILON, count)

        with np.errstate(all="ignore"):
            try:
                parts = [arma.quadratic_forms(ar, ma, series, shake) for _ in range(_SHAKES)]
            except np.linalg.LinAlgError:
                return math.inf
            seen = [self.evaluate(point[None, :]), *(self._concentrated(*part) for part in parts)]
            logliks, variances = np.hstack(seen)
            spread = float(np.ptp([logliks, np.log(variances)], axis=1).max())
        return spread if math.isfinite(spread) else math.inf

    def _concentrated(
        self, forms: Vector, log_determinants: Vector | float
    ) -> tuple[Vector, Vector]:
        count = self.model.observations_used()
        variances, constant = forms / count, self.conventions.log_two_pi + 1
        return -0.5 * (count * (constant + np.log(variances)) + log_determinants), variances

    def derivatives(self, point: Vector, stretch: float = 1.0) -> tuple[Vector, Vector]:
        """The gradient and the Hessian by central differences; NaN on the boundary.

        Another `stretch` of the steps gives a second opinion.
        """
        centre = self(point)
        steps = stretch * self._steps(point, centre)
        moves = np.diag(steps)
        pairs = list(combinations(range(len(point)), 2))
        offsets = np.array([*moves, *(2 * moves), *(moves[i] + moves[j] for i, j in pairs)])
        up, down = np.split(self.evaluate(point + np.vstack([offsets, -offsets]))[0], 2)
        size = len(point)
        slopes, bends = up - down, up + down - 2 * centre
        hessian = np.diag(bends[:size])
        for (i, j), bend in zip(pairs, bends[2 * size :], strict=True):
            hessian[i, j] = hessian[j, i] = (bend - bends[i] - bends[j]) / 2
        gradient = (8 * slopes[:size] - slopes[size : 2 * size]) / (12 * steps)
        return gradient, hessian / np.outer(steps, steps)

    def _steps(self, point: Vector, centre: float) -> Vector:
        """Steps in each parameter's own scale, which its value does not reveal."""
        steps: Vector = 1e-4 * np.maximum(abs(point), 1e-2)
        largest = 0.05 * (abs(point) + 1) + abs(self._noise.at(self.model)).max()
        for _ in range(8):
            moves = np.diag(steps)
            up, down = np.split(self.evaluate(point + np.vstack([moves, -moves]))[0], 2)
            drop = abs(up + down - 2 * centre) / 2
            change = np.sqrt(_STEP_DROP / np.maximum(drop, _STEP_DROP * 1e-4))
            change = np.where(np.isfinite(change), change, 0.1)
            if (abs(np.log(change)) < math.log(2)).all():
                break
            steps = np.minimum(steps * change, largest)
        return steps
