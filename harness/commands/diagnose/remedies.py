"""Refit with other seeds, a longer search and other scales."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import takewhile
from typing import Literal

from harness.check.diff import SAME_OPTIMUM
from harness.errors import UsageError
from harness.oracle.review import is_maximum
from harness.search import seeds
from harness.subjects.subject import Subject
from harness.values.fit import Fit, Request
from harness.values.model import Model

Stage = Literal["original", "mean", "sweep", "arma", "restart", "longer", "scale"]

_DRAWS = 60
_RESTARTS = 4
_MORE_ITERATIONS = 5000
_NO_STEP = 1e-20


class Refit:
    """One refit, and what was changed for it."""

    def __init__(self, stage: Stage, change: str, request: Request, fit: Fit, scale: float) -> None:
        self.stage, self.change, self.request, self.fit = stage, change, request, fit
        model = request.model
        shift = model.observations_used() * math.log(model.scale / scale)
        self.loglik = -math.inf if fit.loglik is None else fit.loglik + shift  # at `scale`

    @cached_property
    def at_maximum(self) -> bool | None:
        """Whether the oracle finds a maximum there. None where it cannot tell, as on a boundary."""
        return is_maximum(self.request, self.fit) if self.fit.status == "ok" else False

    @property
    def converged(self) -> bool:
        """Termcode 1 is a claim; the oracle must not contradict it."""
        return self.fit.converged and self.at_maximum is not False


class Remedies:
    """The refits of one request on one subject."""

    def __init__(self, subject: Subject, request: Request) -> None:
        self.subject, self._request = subject, request.with_settings(trace=True)
        if not subject.supports(self._request):
            raise UsageError(
                f"diagnose varies the search's settings, and {subject.name} does not accept any"
            )
        (self.original,) = self._fit("original", [("the file as it is", request.model)])
        if self.original.fit.status == "ok":
            self.subject = subject.impatient([self.original.fit])

    def other_seeds(self) -> list[Refit]:
        model = self._request.model
        natural = seeds.with_natural_mean(model)
        starts = [(f"mu {natural.mean.value:.6g}, the series' mean", natural)]
        trials = self._fit("mean", starts if natural != model else [])
        trials += self._fit("sweep", seeds.swept(model))
        trials += self._fit("arma", seeds.arma_starts(model, _DRAWS))
        latest = self.original
        for count in range(1, _RESTARTS + 1) if latest.fit.status == "ok" else ():
            start = (f"restart {count} from the stopping point", model.seeded(latest.fit.estimates))
            before, (latest,) = latest, self._fit("restart", [start])
            trials.append(latest)
            if latest.fit.converged or latest.loglik <= before.loglik + SAME_OPTIMUM:
                break
        return trials

    def longer_search(self) -> list[Refit]:
        """Refit without the limit that ended the search."""
        fit, model = self.original.fit, self._request.model
        if fit.termcode == 2:
            return self._fit("longer", [("the step test off", model)], steptol=_NO_STEP)
        if fit.termcode == 4:
            limit = min(max(_MORE_ITERATIONS, 10 * (fit.iterations or 0)), 10**6)
            return self._fit("longer", [(f"up to {limit} iterations", model)], max_iterations=limit)
        return []

    def other_scales(self) -> list[Refit]:
        natural = seeds.with_natural_mean(self._request.model)
        models = (seeds.rescaled(natural, ratio) for ratio in seeds.scale_ratios(natural))
        return self._fit("scale", ((f"rescaling factor {m.scale:g}", m) for m in models))

    def last_points(self) -> list[tuple[float, ...]]:
        """Up to three iterates, the last one first. Earlier ones come from cutting the search."""
        fit, model = self.original.fit, self._request.model
        points = [fit.estimates]
        for limit in range((fit.iterations or 0) - 1, -1, -1)[:2]:
            cut = self._fit("original", [("", model)], max_iterations=limit) if limit else []
            points.append(cut[0].fit.estimates if cut else model.seeds())
        return list(takewhile(len, points))

    def _fit(
        self, stage: Stage, starts: Iterable[tuple[str, Model]], **settings: float
    ) -> list[Refit]:
        chosen = self._request.with_settings(**settings).settings
        labelled: Sequence[tuple[str, Request]] = [(text, Request(m, chosen)) for text, m in starts]
        fits = self.subject.fit([request for _, request in labelled])
        return [
            Refit(stage, text, request, fit, self._request.model.scale)
            for (text, request), fit in zip(labelled, fits, strict=True)
        ]
