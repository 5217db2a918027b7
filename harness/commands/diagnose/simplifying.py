"""Advice to drop factors that cancel. It is given only if the simpler model fits about as well."""

import math
from collections.abc import Iterator

from harness.commands.diagnose.remedies import Refit
from harness.commands.diagnose.symptoms import cancelling_factors, fitted_model
from harness.oracle.likelihood import Likelihood
from harness.search.simpler_models import with_lower_orders, without_factors
from harness.subjects.subject import Subject
from harness.values.fit import Request


def simplifications(subject: Subject, final: Refit) -> Iterator[str]:
    model = fitted_model(final.request.model, final.fit)
    loglik = -math.inf if final.fit.loglik is None else final.fit.loglik
    penalty = math.log(max(model.observations_used(), 1)) / 2  # BIC's, for one parameter
    for ar, ma, gap in cancelling_factors(model):
        candidates = {
            "drop both": without_factors(model, {ar, ma}),
            "lower the order of each by one": with_lower_orders(model, {ar, ma}),
        }
        for advice, simpler in candidates.items():
            simpler_loglik = _maximum(subject, Request(simpler, final.request.settings))
            saved = len(model.seeds()) - len(simpler.seeds())
            if simpler_loglik > loglik - saved * penalty:
                found = f"{ar} and {ma} nearly cancel (inverse roots {gap:.2g} apart)"
                yield f"{found}: {advice}, for logL {simpler_loglik:.6f} and a better BIC"
                break


def _maximum(subject: Subject, request: Request) -> float:
    if not request.model.seeds():  # the core gives no logL where nothing is free
        return Likelihood(request.model)(())
    (fit,) = subject.fit([request])
    return -math.inf if fit.loglik is None else fit.loglik
