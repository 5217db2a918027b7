"""Whether a mutated engine answers otherwise than the original, with no verdict involved."""

from collections.abc import Sequence

from harness import drivers
from harness.bank.workspace import SHIPPED
from harness.check.diff import diff
from harness.formats.inp_writer import write_inp
from harness.search.examples import Answer, shrunk
from harness.subjects.subject import Subject
from harness.values.fit import Fit, Request, Script
from harness.values.model import Model

_FITS_TO_SHRINK = 64


class Original:
    """The engine without a mutation, and its answers to some requests."""

    def __init__(self, subject: Subject, requests: Sequence[Request]) -> None:
        self._subject = subject
        self.fits = subject.fit(requests)
        self._answers = dict(zip(requests, self.fits, strict=True))

    def answered_otherwise(self, mutated: Subject, requests: Sequence[Request]) -> list[Request]:
        pairs = zip(requests, mutated.fit(requests), strict=True)
        return [request for request, fit in pairs if _differ(self._answers[request], fit)]

    def witness(self, mutated: Subject, requests: Sequence[Request], shrink: bool) -> Model | None:
        """A model that tells the two apart."""

        def ask(models: list[Model]) -> list[Answer]:
            asked = [Request(model) for model in models]
            pairs = zip(self._subject.fit(asked), mutated.fit(asked), strict=True)
            return [(_differ(before, now), [before, now]) for before, now in pairs]

        models = [request.model for request in self.answered_otherwise(mutated, requests)]
        shortest = min(models, key=lambda model: len(model.data), default=None)
        if shortest and shrink:
            return shrunk(shortest, ask, _FITS_TO_SHRINK, mutated.pace.timeout)
        return shortest


def whole_api(models: Sequence[Model]) -> Request:
    """A script that calls on these models what no fit of a file calls, such as the plots."""
    modules = (drivers.FOLDER / "whole_api.py", SHIPPED / "series/scripts/_figures.py")
    files = [(module.name, module.read_bytes()) for module in modules]
    files += [(f"{model.name}.inp", write_inp(model).encode()) for model in models]
    return Request(Model(()), script=Script(modules[0].name, tuple(files)))


def _differ(original: Fit, mutated: Fit) -> bool:
    return bool(diff(original, mutated, "exact"))
