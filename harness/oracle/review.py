"""Is a fit right? The oracle checks its value, its claim of a maximum, and its standard errors."""

import math

import numpy as np

from harness.oracle import arma
from harness.oracle.likelihood import Likelihood
from harness.oracle.noise import ENGINE, Vector, difference_operator, transformed
from harness.values.fault import Difference, Kind
from harness.values.finding import Review
from harness.values.fit import FINITE_DIFFERENCES, Fit, Request
from harness.values.model import Model

LOGLIK_TOLERANCE = 1e-8
SCALED_GRADIENT_LIMIT = 2e-5  # about ten times the loosest gradtol of any build
GAIN_LIMIT = 0.05  # in logL: a third of a standard error from the maximum
NEGLIGIBLE_GAIN = 1e-6
SE_TOLERANCE = 0.01
SE_NOISE_LIMIT = 0.25
MAX_ORDER = 2_000
MAX_WORK = 3e8  # observations × evaluations, for the derivatives
_EPSILON = 2.0**-52


def review(request: Request, fit: Fit) -> Review:
    model = request.model
    if fit.status in ("crash", "timeout", "invalid"):
        kind: Kind = "false_convergence" if fit.termcode == 1 else "fault"
        wanted = "a finite answer or a refusal"
        return Review(objections=(Difference("oracle", kind, "status", wanted, fit.in_words()),))
    if fit.status in ("refused", "unsupported"):
        return Review(unchecked=("everything: there is no fit",))
    if _too_long(model):
        return Review(unchecked=(f"everything: the model has more than {MAX_ORDER} lags",))
    with np.errstate(all="ignore"):
        return _review_values(request, fit)


def is_maximum(request: Request, fit: Fit) -> bool | None:
    """Whether a fit ended at a local maximum, whatever its termcode. None where it cannot tell."""
    model, point = request.model, np.array(fit.estimates)
    if request.settings.likelihood == "approximate" or _too_long(model) or _too_large(model):
        return None
    with np.errstate(all="ignore"):
        likelihood = Likelihood(model, ENGINE)
        gradient, hessian = likelihood.derivatives(point)
        if not np.isfinite(hessian).all():
            return None
        return not _check_maximum(likelihood, fit, gradient, hessian)


def _too_long(model: Model) -> bool:
    factors = model.ar + model.ma + model.yearly_ar * model.period + model.yearly_ma * model.period
    return sum(len(factor.coefficients) for factor in factors) > MAX_ORDER


def _too_large(model: Model) -> bool:
    return model.observations_used() * len(model.seeds()) ** 2 > MAX_WORK


def _review_values(request: Request, fit: Fit) -> Review:
    model, point = request.model, np.array(fit.estimates)
    likelihood = Likelihood(model, ENGINE)
    (loglik,), (variance,) = likelihood.evaluate(point[None, :])
    values = (_finite(loglik), _finite(Likelihood(model)(point)))
    if fit.loglik is None or fit.sigma2 is None:
        return Review(*values)
    if request.settings.likelihood == "approximate":
        return Review(*values, unchecked=("everything: the likelihood is approximate by request",))

    count = model.observations_used()
    noise = _rounding_noise(model.seeded(fit.estimates), fit.sigma2) if values[0] is not None else 0
    allowed = LOGLIK_TOLERANCE + 10 * noise
    wrong = [
        Difference("oracle", "wrong_value", quantity, _finite(expected), observed, float(slack))
        for quantity, expected, observed, slack in (
            ("loglik", loglik, fit.loglik, allowed),
            ("sigma2", variance, fit.sigma2, allowed * fit.sigma2),
        )
        if not abs(expected - observed) <= slack
    ]
    if wrong or (fit.termcode != 1 and fit.se_method != FINITE_DIFFERENCES):
        return Review(*values, tuple(wrong), ("standard errors: from BFGS",) * (not wrong))
    if _too_large(model):
        return Review(*values, unchecked=("the maximum and standard errors: too large a model",))
    gradient, hessian = likelihood.derivatives(point)
    if not np.isfinite(hessian).all():
        return Review(*values, unchecked=("the maximum and standard errors: on the boundary",))
    objections = _check_maximum(likelihood, fit, gradient, hessian) if fit.termcode == 1 else []
    # The engine's Hessian is that of exp(−2 logL / n), which adds a term away from a maximum.
    information = 2 / count * np.outer(gradient, gradient) - hessian
    doubts, unchecked = _check_standard_errors(model, fit, information, noise)
    return Review(*values, (*objections, *doubts), tuple(unchecked))


def _rounding_noise(model: Model, variance: float) -> float:
    """How much rounding moves logL, through cancellation and nearness to a unit root."""
    ar, ma = arma.operators(model)
    count = model.observations_used()
    size = abs(transformed(model)).max() * abs(np.convolve(difference_operator(model), ar)).sum()
    cancellation = math.sqrt(count / variance) * size if variance > 0 else 0.0
    return float(_EPSILON * (count + cancellation + 10 * abs(arma.autocovariances(ar, ma)[0][0])))


def _check_maximum(
    likelihood: Likelihood, fit: Fit, gradient: Vector, hessian: Vector
) -> list[Difference]:
    model, point = likelihood.model, np.array(fit.estimates)
    here, count = likelihood(point), model.observations_used()
    # The engine's test can pass far from a maximum, so look for a higher point as well.
    scale = 1 / np.sqrt(np.maximum(abs(hessian.diagonal()), 1e-300))
    curvatures, axes = np.linalg.eigh(hessian * np.outer(scale, scale))
    step = scale * (axes @ (axes.T @ (scale * gradient) / np.maximum(abs(curvatures), 1e-8)))
    tried = likelihood.evaluate(point + np.outer(0.25 ** np.arange(8), step))[0]
    if (best := np.max(tried, where=np.isfinite(tried), initial=here)) > here + GAIN_LIMIT:
        quantity = "logL at a nearby point"
        return [Difference("oracle", "false_convergence", quantity, float(best), here, GAIN_LIMIT)]
    objective = np.exp(2 * (likelihood(model.seeds()) - here) / count)
    slopes = 2 / count * objective * abs(gradient)
    scaled = float((slopes * (abs(point) + 1)).max() / (objective + 1))
    # The +1 overstates the slope of a small parameter, so there must be something to gain too.
    if scaled > SCALED_GRADIENT_LIMIT and best > here + NEGLIGIBLE_GAIN:
        values = (scaled, fit.scaled_gradient, SCALED_GRADIENT_LIMIT)
        return [Difference("oracle", "false_convergence", "scaled gradient", *values)]
    return []


def _check_standard_errors(
    model: Model, fit: Fit, information: Vector, noise: float
) -> tuple[list[Difference], list[str]]:
    if fit.se_method != FINITE_DIFFERENCES:
        return [], ["standard errors: from BFGS"] if fit.std_errors else []
    try:
        np.linalg.cholesky(information)
    except np.linalg.LinAlgError:
        return [], ["standard errors: the oracle's Hessian is not positive definite"]
    covariance = np.linalg.inv(information)
    # What the engine's forward differences can resolve: rounding over its step², and truncation.
    steps = (fit.macheps or _EPSILON) ** (1 / 3) * np.maximum(np.abs(fit.estimates), 1)
    curvature = np.sqrt(information.diagonal())
    blur = 4 * noise / np.outer(steps, steps) + 2e-4 * np.outer(curvature, curvature)
    spread = np.sqrt((covariance**2 @ blur**2 @ covariance**2).diagonal()) / covariance.diagonal()
    objections, noisy = [], []
    for name, expected, observed, error in zip(
        model.parameter_names(), np.sqrt(covariance.diagonal()), fit.std_errors, spread, strict=True
    ):
        allowed = float((SE_TOLERANCE + error) * expected)
        if error > SE_NOISE_LIMIT or spread.max() > 4 * SE_NOISE_LIMIT:
            noisy.append(name)
        elif not abs(observed - expected) <= allowed:
            quantity = f"std_errors[{name}]"
            objections.append(
                Difference("oracle", "wrong_value", quantity, float(expected), observed, allowed)
            )
    reason = f"{len(noisy)} standard errors: the engine's differences are mostly rounding here"
    return objections, [reason] if noisy else []


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
