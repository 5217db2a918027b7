"""What a batch of models shows: objections, builds that disagree, and changes from a release."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from harness.check.change import differences
from harness.check.optima import REAL_GAIN
from harness.oracle.opinion import ask_oracle
from harness.subjects.subject import Subject
from harness.suite.examine import state_objections, with_state
from harness.values.fault import Fault, gravest
from harness.values.finding import Review
from harness.values.fit import Fit, Request, Status
from harness.values.model import Model

DISAGREEMENT = Fault("fit", "lower_optimum", "two builds converge apart")
_REFUSAL = Fault("fit", "fault", "a refusal of what the baselines' engine fits")


class Sighting(NamedTuple):
    """One fault on one model."""

    fault: Fault
    builds: tuple[str, ...]  # those that it takes to show it
    status: Status
    detail: str
    new: bool = False  # the engine that the records describe does not show it on this model


class Seen(NamedTuple):
    """One model on every build."""

    sightings: list[Sighting]
    fits: dict[str, Fit]
    unchecked: bool  # whether the oracle abstained from a part


class Lookout(NamedTuple):
    """The subjects, each with its control and its earlier release where it has them, by build."""

    subjects: Sequence[Subject]
    controls: Sequence[Subject] = ()
    releases: Mapping[str, Subject] = {}

    def on(self, builds: Sequence[str]) -> "Lookout":
        return self._replace(
            subjects=[subject for subject in self.subjects if subject.name in builds],
            controls=[control for control in self.controls if control.name in builds],
        )

    def look(self, models: Sequence[Model], *, in_turn: bool = True) -> list[Seen]:
        seen = self._examine(models, in_turn)
        doubtful = [i for i, one in enumerate(seen) if one.sightings or _refusals(one)]
        if self.controls and doubtful:
            before = Lookout(self.controls)._examine([models[i] for i in doubtful], in_turn)
            for place, control in zip(doubtful, before, strict=True):
                seen[place] = _beside_control(seen[place], control)
        for name in (subject.name for subject in self.subjects if subject.name in self.releases):
            release = self.releases[name]
            earlier = release.fit([Request(model) for model in models])
            for model, one, fit in zip(models, seen, earlier, strict=True):
                one.sightings.extend(_changes(model, release, fit, one.fits[name]))
        return seen

    def _examine(self, models: Sequence[Model], in_turn: bool) -> list[Seen]:
        requests = [Request(model) for model in models]
        judged: list[dict[str, tuple[Fit, Review]]] = [{} for _ in models]
        for subject in self.subjects:
            fits = subject.fit(requests)
            later = state_objections(subject, requests, fits) if in_turn else {}
            for place, (request, fit) in enumerate(zip(requests, fits, strict=True)):
                review = with_state(ask_oracle(request, fit), later.get(place))
                judged[place][subject.name] = (fit, review)
        return list(map(seen_in, judged))


def seen_in(judged: dict[str, tuple[Fit, Review]]) -> Seen:
    """From one model's fit and review on each build."""
    sightings = [
        Sighting(objection.fault, (build,), fit.status, str(objection))
        for build, (fit, review) in judged.items()
        for objection in review.objections
    ]
    # Where the oracle objects to a fit, that objection says more than the disagreement.
    optima = sorted(
        (fit.loglik, build)
        for build, (fit, review) in judged.items()
        if fit.converged and fit.loglik is not None
        if not any(d.aspect == "fit" and d.fault.mark != "std_errors" for d in review.objections)
    )
    if optima and optima[-1][0] - optima[0][0] > REAL_GAIN:
        ends = (optima[0], optima[-1])
        detail = ", ".join(f"logL {loglik:.6f} on {build}" for loglik, build in ends)
        sightings.append(Sighting(DISAGREEMENT, tuple(b for _, b in ends), "ok", detail))
    fits = {build: fit for build, (fit, _) in judged.items()}
    return Seen(sightings, fits, any(review.unchecked for _, review in judged.values()))


def _refusals(seen: Seen) -> list[str]:
    return [build for build, fit in seen.fits.items() if fit.status in ("refused", "unsupported")]


def _beside_control(seen: Seen, control: Seen) -> Seen:
    shown = {(sighting.fault, sighting.builds) for sighting in control.sightings}
    sightings = [s._replace(new=(s.fault, s.builds) not in shown) for s in seen.sightings]
    sightings += [
        Sighting(_REFUSAL, (build,), fit.status, fit.in_words(), new=True)
        for build in _refusals(seen)
        for fit in [seen.fits[build]]
        if control.fits[build].status == "ok"
    ]
    return seen._replace(sightings=sightings)


def _changes(model: Model, release: Subject, earlier: Fit, fit: Fit) -> Iterator[Sighting]:
    if found := differences(model, earlier, fit):
        kind, label = gravest(d.kind for d in found), release.provenance.engine
        worst = next(d for d in found if d.kind == kind)
        fault = Fault(worst.aspect, kind, f"against {label}")
        yield Sighting(fault, (release.name,), fit.status, worst.described(label), new=True)
