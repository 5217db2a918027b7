"""Are a fit's logL and σ² right at its own estimates, with or without the engine's shortcuts?"""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from harness.oracle import arma
from harness.oracle.likelihood import EPSILON, Likelihood
from harness.oracle.noise import (
    ENGINE,
    EXACT,
    Conventions,
    Vector,
    difference_operator,
    transformed,
)
from harness.oracle.notes import Notes
from harness.values.fault import Difference, objection
from harness.values.fit import Fit
from harness.values.model import Model

LOGLIK_TOLERANCE = 1e-8
BLUR_LIMIT = 0.01  # in logL: a value that is known no better than this confirms nothing
SHORTCUTS = Conventions._fields
# These fit another model than the one written. The others only round a constant.
_FAULTS = ("response_lags", "exact_easter", "closing_march")
_MARGIN = 10  # on an estimate of rounding
_EXPLOSIVE = 1.001  # rounding moves a fourfold unit root by less


class Valuation(NamedTuple):
    """The oracle's value for one fit, and whether it confirms the engine's."""

    likelihood: Likelihood  # under the conventions that match; the engine's usual ones if none do
    loglik: float
    noise: float = 0.0  # how much rounding moves logL here
    objections: tuple[Difference, ...] = ()
    doubt: str = ""  # why it cannot tell, or cannot tell to the last digits
    confirmed: bool = False  # so the maximum and the standard errors can be judged
    dropped: tuple[str, ...] = ()  # the engine's shortcuts that this fit does without


@np.errstate(all="ignore")
def valuation(model: Model, fit: Fit, precision: Mapping[str, float] = {}) -> Valuation:
    """`precision` is as for `review`."""
    tried = []
    for conventions in conventions_for(model):
        value = _compared(Likelihood(model, conventions), fit, precision)
        dropped = (
            name for name in SHORTCUTS if getattr(conventions, name) != getattr(ENGINE, name)
        )
        value = value._replace(dropped=tuple(dropped) * value.confirmed)
        tried.append(value)
        # A slight shortcut is within the tolerance, so only a match to rounding ends the search.
        rounding = _MARGIN * (value.noise + EPSILON * abs(value.loglik))
        if value.confirmed and (precision or _miss(value, fit) <= rounding):
            return value
    confirmed = [value for value in tried if value.confirmed]
    if confirmed:
        best = min(confirmed, key=lambda value: _miss(value, fit))
        return best if _MARGIN * _miss(best, fit) < _miss(confirmed[0], fit) else confirmed[0]
    undecided = [value for value in tried if not value.objections]
    if undecided:
        return undecided[0]
    usual = tried[0]
    if not math.isfinite(usual.loglik) and _has_no_likelihood(model.seeded(fit.estimates)):
        return usual

    # Before objecting, measure the rounding that was only estimated so far.
    scatter = usual.likelihood.scatter(np.array(fit.estimates))
    if _MARGIN * scatter > BLUR_LIMIT:
        return usual._replace(objections=(), doubt="too near a unit root")
    again = [_compared(value.likelihood, fit, precision, scatter) for value in tried]
    value = next((value for value in again if not value.objections), again[0])
    return value._replace(doubt="too near a unit root") if value.confirmed else value


@np.errstate(all="ignore")
def check_shortcuts(notes: Notes, value: Valuation, fit: Fit) -> None:
    """Of a confirmed logL. Each shortcut that can be told from the exact formula is judged."""
    model, used = value.likelihood.model, value.likelihood.conventions
    for name in (name for name in _FAULTS if name in model.shortcuts()):
        is_taken = getattr(used, name) == getattr(ENGINE, name)
        other = used._replace(**{name: getattr(EXACT if is_taken else ENGINE, name)})
        otherwise = _compared(Likelihood(model, other), fit, fit.precision, value.noise)
        if otherwise.objections:
            check = notes.start(f"fit.{name}")
            if is_taken:
                check.wrong("logL", otherwise.loglik, fit.loglik)


def _miss(value: Valuation, fit: Fit) -> float:
    return 0.0 if fit.loglik is None else abs(value.loglik - fit.loglik)


def conventions_for(model: Model) -> Iterator[Conventions]:
    """Each shortcut that can matter to this model, kept or dropped on its own; first all kept."""
    matter = model.shortcuts()
    choices = []
    for name in Conventions._fields:
        sides = [ENGINE, EXACT] if name in matter else [ENGINE]
        choices.append([getattr(side, name) for side in sides])
    return map(Conventions._make, product(*choices))


def _compared(
    likelihood: Likelihood, fit: Fit, precision: Mapping[str, float], scatter: float = 0.0
) -> Valuation:
    point = np.array(fit.estimates)
    (loglik,), (variance,) = likelihood.evaluate(point[None, :])
    if fit.loglik is None:
        return Valuation(likelihood, float(loglik), confirmed=True)
    noise, reach = scatter, (0.0, 0.0)
    if math.isfinite(loglik):
        noise += _rounding_noise(likelihood.model.seeded(fit.estimates), variance)
        reach = _reach(likelihood, point, precision.get("estimates", 0.0))
    if not reach[0] <= BLUR_LIMIT:
        reason = "the estimates are printed with too few digits"
        return Valuation(likelihood, float(loglik), noise, doubt=reason)
    allowed = LOGLIK_TOLERANCE + _MARGIN * noise
    objections = []
    for quantity, expected, observed, slack in (
        ("loglik", loglik, fit.loglik, allowed + reach[0]),
        ("sigma2", variance, fit.sigma2, allowed * (fit.sigma2 or 0) + reach[1]),
    ):
        slack = float(slack + precision.get(quantity, 0.0))
        if observed is not None and not abs(expected - observed) <= slack:
            check = f"fit.{quantity}"
            objections.append(objection(check, quantity, finite(expected), observed, slack))
    if allowed > BLUR_LIMIT and not objections:
        reason = "rounding decides the likelihood here"
        return Valuation(likelihood, float(loglik), noise, doubt=reason)
    return Valuation(likelihood, float(loglik), noise, tuple(objections), confirmed=not objections)


def _reach(likelihood: Likelihood, point: Vector, half_unit: float) -> tuple[float, float]:
    """How far logL and σ² can be from their values here, at a point that prints the same."""
    if not (half_unit and len(point)):
        return 0.0, 0.0
    moves = half_unit * np.eye(len(point))

    def reach(values: Vector) -> float:
        up, down = np.split(values[1:], 2)
        bends = abs(up + down - 2 * values[0])
        # By Cauchy and Schwarz, the bends along the axes bound those across them.
        return float(abs(up - down).sum() + np.sqrt(bends).sum() ** 2) / 2

    logliks, variances = likelihood.evaluate(np.vstack([point, point + moves, point - moves]))
    return reach(logliks), reach(variances)


def _rounding_noise(model: Model, variance: float) -> float:
    """How much rounding moves logL, through cancellation and nearness to a unit root."""
    ar, ma = arma.operators(model)
    count = model.observations_used()
    size = abs(transformed(model)).max() * abs(np.convolve(difference_operator(model), ar)).sum()
    cancellation = math.sqrt(count / variance) * size if variance > 0 else 0.0
    return float(EPSILON * (count + cancellation + 10 * abs(arma.autocovariances(ar, ma)[0][0])))


def _has_no_likelihood(model: Model) -> bool:
    """Beyond doubt: rounding alone can put a root on either side of the unit circle."""
    factors = arma.factor_polynomials(model, "ar").values()
    explosive = any(arma.largest_root(factor) > _EXPLOSIVE for factor in factors)
    return explosive or not np.isfinite(arma.operators(model)[1]).all()


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
