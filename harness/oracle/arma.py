"""The exact Gaussian ARMA likelihood, by a banded Cholesky factor (Ansley's transformation).

After the first p values, φ(B)w is a moving average, so its covariance is banded. It is
factored block by block, in time and memory that grow linearly with the series.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from harness.oracle.noise import Vector, divided, polynomial, product
from harness.values.model import Coefficient, Model

_BLOCK = 64

# Gives that many relative errors, to show how far rounding can move a result.
Shake = Callable[[int], Vector]


def factor_polynomials(model: Model, side: str, pi: float = math.pi) -> dict[str, Vector]:
    """The factors of the `ar` or `ma` side by name, each as a polynomial in B."""
    factors = {}
    for operator, step in ((side, 1), (f"yearly_{side}", model.period), (f"fixed_{side}", 0)):
        for number, factor in enumerate(model.factors(operator), 1):
            coefficients = factor.coefficients
            value = coefficients[0].value
            if side == "ma" and len(coefficients) == 1 and abs(value) > 1:
                # The invertible twin has the same likelihood, and is the one whose σ² is reported.
                value = 1 / value
                coefficients = (Coefficient(value),)
            if step:
                factors[f"{operator}{number}"] = polynomial(coefficients, step)
            else:
                modulus = math.sqrt(-value) if value <= 0 else math.nan
                cosine = math.cos(2 * pi * factor.frequency / model.period)
                factors[f"{operator}{number}"] = np.array([1.0, -2 * cosine * modulus, -value])
    return factors


def operators(model: Model, pi: float = math.pi) -> tuple[Vector, Vector]:
    ar, ma = (product(factor_polynomials(model, side, pi).values()) for side in ("ar", "ma"))
    return ar, ma


def is_stationary(ar: Vector) -> bool:
    """Whether every partial autocorrelation is inside (−1, 1)."""
    while len(ar) > 1:
        partial = ar[-1]
        if not abs(partial) < 1:
            return False
        ar = (ar[:-1] - partial * ar[:0:-1]) / (1 - partial**2)
    return True


def largest_root(operator: Vector) -> float:
    """The largest modulus of an inverse root: below 1 where stationary or invertible."""
    if not np.isfinite(operator).all():
        return math.inf
    return float(abs(np.roots(operator)).max(initial=0))


def autocovariances(ar: Vector, ma: Vector, shake: Shake | None = None) -> tuple[Vector, Vector]:
    """For unit innovations: cov(wₜ, wₜ₋ₖ) up to lag p, and cov(φ(B)wₜ, wₜ₋ₖ) up to lag q."""
    p, q = len(ar) - 1, len(ma) - 1
    weights = divided(ma, ar)
    cross = np.correlate(ma, weights, "full")[q:]
    lags = np.arange(p + 1)
    system = np.zeros((p + 1, p + 1))
    np.add.at(system, (lags[:, None], abs(lags[:, None] - lags)), ar)
    gamma = np.linalg.solve(system, _padded(cross, p + 1))
    if shake:  # by the size of the terms, which may cancel to nothing
        terms = abs(ma).sum() * abs(weights).max()
        residual = shake(p + 1) * (terms + abs(ar).sum() * abs(gamma[0]))
        gamma = gamma + np.linalg.solve(system, residual) + shake(p + 1) * gamma[0]
        cross = cross + shake(q + 1) * terms
    return gamma, cross


def quadratic_forms(
    ar: Vector, ma: Vector, series: Vector, shake: Shake | None = None
) -> tuple[Vector, float]:
    """w'Σ⁻¹w for each column of `series`, and log|Σ|, for unit innovations."""
    forms, log_determinant = np.zeros(series.shape[1]), 0.0
    for block in _factored(ar, ma, series, shake):
        forms += (block.white**2).sum(axis=0)
        log_determinant += 2 * np.log(block.lower.diagonal()).sum()
    return forms, log_determinant


def expected_innovations(ar: Vector, ma: Vector, series: Vector) -> Vector:
    """E[aₜ | w] = cov(aₜ, z) Σ⁻¹z, where z is w up to its p-th value and φ(B)w after that."""
    p, q, count = len(ar) - 1, len(ma) - 1, len(series)
    # Back substitution runs from the last block. Only q columns of each are kept for it.
    solutions = []
    for lower, white, link in _factored(ar, ma, series[:, None]):
        coupling = np.zeros((len(lower), len(link)))
        coupling[len(lower) - len(link) :] = link.T
        solutions.append(np.linalg.solve(lower.T, np.hstack([white, coupling])))
    parts = [np.zeros(0)]
    for solution in reversed(solutions):
        parts.append(solution[:, 0] - solution[:, 1:] @ _padded(parts[-1], solution.shape[1] - 1))
    solved = np.concatenate(parts[::-1])

    head = solved[:p]
    tail = np.concatenate([np.zeros(len(head)), solved[p:], np.zeros(q)])
    innovations = np.correlate(tail, ma, "valid")
    weights = divided(_padded(ma, len(head)), ar)
    for t in range(len(head)):
        innovations[t] += weights[: len(head) - t] @ head[t:]
    return innovations[:count]


class _Block(NamedTuple):
    """Some rows of the Cholesky factor L of Σ."""

    lower: Vector  # on the diagonal
    white: Vector  # these rows of L⁻¹z
    link: Vector  # where the next block's first q rows meet this block's last q columns


def _factored(
    ar: Vector, ma: Vector, series: Vector, shake: Shake | None = None
) -> Iterator[_Block]:
    p, q, count = len(ar) - 1, len(ma) - 1, len(series)
    filtered = series.copy()
    for lag in np.flatnonzero(ar[1:]) + 1 if count > p else ():
        filtered[p:] += ar[lag] * series[p - lag : count - lag]

    size = max(_BLOCK, p + q)
    index = np.arange(size)
    distance = abs(index[:, None] - index)
    moving = _padded(np.correlate(ma, ma, "full")[q:], 2 * size)
    if shake:
        moving[: q + 1] += shake(q + 1) * moving[0]
    later_block = moving[distance]
    corner = moving[q + index[:q, None] - index[:q]]  # this block's head, the last one's tail
    gamma, cross = autocovariances(ar, ma, shake)
    block = np.where(
        (index[:, None] < p) | (index < p), _padded(cross, size)[distance], later_block
    )
    block[:p, :p] = gamma[distance[:p, :p]]

    for start in range(0, count, size):
        rows = filtered[start : start + size]
        lower = np.linalg.cholesky(block[: len(rows), : len(rows)])
        white = np.linalg.solve(lower, rows)
        block, link = later_block.copy(), np.zeros((0, 0))
        if q and start + size < count:
            link = np.linalg.solve(lower[-q:, -q:], corner.T).T
            block[:q, :q] -= link @ link.T
            head = filtered[start + size : start + size + q]
            head -= (link @ white[-q:])[: len(head)]
        yield _Block(lower, white, link)


def _padded(values: Vector, length: int) -> Vector:
    return np.concatenate([values, np.zeros(length)])[:length]
