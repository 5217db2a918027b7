"""Why two builds give a case different answers: vary their differences, alone and together."""

from collections.abc import Callable, Sequence
from itertools import combinations

from msgspec import Struct
from msgspec.structs import asdict, replace

from harness.check.bands import disturbed
from harness.check.diff import same_optimum, same_outcome
from harness.errors import UsageError
from harness.report.console import say, table
from harness.report.documents import fit_summary
from harness.report.reply import Document
from harness.subjects.subject import Subject
from harness.suite.session import Session
from harness.values.build import Build
from harness.values.finding import Case
from harness.values.fit import Fit, Request

_TOLERANCES = ("macheps", "gradtol", "steptol")
# The fields of a build that each factor stands for. These need a compile.
_COMPILED = {
    "arithmetic": ("compiler", "target", "platform", "flags", "emulate", "proves"),
    "edits": ("edits",),
}
_NUDGES = 10
_PRINTED = 1.5e-10  # a trace has ten decimals
_VISIBLE = 1e-3


class Experiment(Struct, frozen=True):
    """A fit with some factors of each build."""

    changed: tuple[str, ...]  # the factors that are as in the second build
    fit: Fit
    like: str | None  # the build whose outcome it has


class Explanation(Struct, frozen=True):
    """What makes two builds part on one case."""

    case: str
    between: tuple[str, str]
    fits: tuple[Fit, Fit]
    factors: dict[str, tuple[str, str]]
    traces_part_at: int | None
    traces_part_visibly_at: int | None
    differs: bool = False
    experiments: tuple[Experiment, ...] = ()
    smallest_sets: tuple[tuple[str, ...], ...] = ()
    disturbances: int = 0  # on each build
    flipped: tuple[int, int] = (0, 0)  # how many of them changed each build's outcome

    @property
    def sensitive(self) -> bool:
        """Whether most last-bit changes do as much as any factor."""
        return 2 * max(self.flipped) > self.disturbances

    @property
    def causes(self) -> tuple[str, ...]:
        return self.smallest_sets[0] if self.smallest_sets and not self.sensitive else ()


def explain(session: Session, case: Case, between: tuple[str, str]) -> Explanation:
    builds = [session.workspace.build(name) for name in between]
    subjects = session.subjects(builds)
    request = case.request().with_settings(trace=True)
    plain = [subject.name for subject in subjects if not subject.supports(request)]
    if plain:
        raise UsageError(f"explain varies a build's settings, and {plain[0]} does not accept any")
    first, second = (subject.fit([request])[0] for subject in subjects)
    factors = _factors(case, builds, subjects)
    apart, far_apart = (traces_part(first.trace, second.trace, size) for size in (0, _VISIBLE))
    result = Explanation(case.name, between, (first, second), factors, apart, far_apart)
    if same_outcome(first, second):
        return result

    # Where the optima differ, the termcode on reaching one is a side issue.
    alike: Callable[[Fit, Fit], bool] = (
        same_outcome if same_optimum(first, second) else same_optimum
    )
    experiments = []
    for size in range(len(factors) + 1):
        for changed in combinations(factors, size):
            build, hybrid = _hybrid(case, builds, subjects, changed)
            (fit,) = session.subject(build).impatient(result.fits).fit([hybrid])
            likes = (n for n, end in zip(between, result.fits, strict=True) if alike(fit, end))
            experiments.append(Experiment(changed, fit, next(likes, None)))
    flipping = [e.changed for e in experiments if e.like == between[1]]
    trials = disturbed(case.request(), _NUDGES)
    flipped = (
        sum(not alike(refit, fit) for refit in subject.impatient(result.fits).fit(trials))
        for subject, fit in zip(subjects, result.fits, strict=True)
    )
    return replace(
        result,
        differs=True,
        experiments=tuple(experiments),
        smallest_sets=tuple(changed for changed in flipping if len(changed) == len(flipping[0])),
        disturbances=len(trials),
        flipped=tuple(flipped),
    )


def traces_part(one: Sequence[float], other: Sequence[float], relative: float) -> int | None:
    """The first iteration at which two objectives differ by more than this share, or one ends."""
    gaps = (abs(a - b) > _PRINTED + relative * abs(a) for a, b in zip(one, other, strict=False))
    end = min(len(one), len(other)) if one and other and len(one) != len(other) else None
    return next((iteration for iteration, gap in enumerate(gaps) if gap), end)


def _factors(
    case: Case, builds: Sequence[Build], subjects: Sequence[Subject]
) -> dict[str, tuple[str, str]]:
    """Each factor that differs, with its two values in words."""
    (a, b), factors = builds, {}
    for factor, fields in _COMPILED.items():
        if any(getattr(a, field) != getattr(b, field) for field in fields):
            factors[factor] = (_described(a, factor), _described(b, factor))
    for name in _TOLERANCES:
        one, other = (getattr(subject.provenance, name) for subject in subjects)
        if getattr(case.settings, name) is None and abs(one - other) > 1e-12 * one:
            factors[name] = (f"{one:.6g}", f"{other:.6g}")
    return factors


def _described(build: Build, factor: str) -> str:
    if factor == "edits":
        return f"{len(build.edits)} edits of the source"
    return " ".join((build.compiler, build.target, *build.flags))


def _hybrid(
    case: Case,
    builds: Sequence[Build],
    subjects: Sequence[Subject],
    changed: tuple[str, ...],
) -> tuple[Build, Request]:
    def side(factor: str) -> int:
        return 1 if factor in changed else 0

    build = replace(builds[side("arithmetic")], edits=builds[side("edits")].edits)
    tolerances = {}
    for name in _TOLERANCES:
        of_the_build = getattr(subjects[side(name)].provenance, name)
        tolerances[name] = getattr(case.settings, name) or of_the_build
    return build, case.request().with_settings(**tolerances)


def explanation_document(result: Explanation) -> Document:
    return asdict(result) | {
        "causes": result.causes,
        "sensitive": result.sensitive,
        "conclusion": _conclusion(result),
        "fits": [fit_summary(fit) for fit in result.fits],
        "experiments": [
            {"changed": e.changed, "like": e.like} | fit_summary(e.fit) for e in result.experiments
        ],
    }


def show_explanation(result: Explanation) -> None:
    say(result.case, "bold")
    for build, fit in zip(result.between, result.fits, strict=True):
        say(f"  {build}: {fit.in_words()}")
    if result.differs:
        say()
        table(["factor", *result.between], ([name, *pair] for name, pair in result.factors.items()))
        say()
        rows = (_row(result, experiment) for experiment in result.experiments)
        table([*result.factors, "result", "like"], rows)
        pairs = zip(result.flipped, result.between, strict=True)
        counts = " and ".join(f"{count} on {build}" for count, build in pairs)
        say(
            f"Of {result.disturbances} changes to the last bits of the data, "
            f"the outcome changed with {counts}."
        )
    first = result.traces_part_at
    if first is not None:
        later = result.traces_part_visibly_at
        tail = f", and visibly at iteration {later}" if later not in (None, first) else ""
        say(f"The two searches differ from iteration {first}{tail}.")
    say(_conclusion(result), "bold")


def _row(result: Explanation, experiment: Experiment) -> list[str]:
    """The build that each factor is taken from, and the outcome."""
    first, second = result.between
    sources = [second if factor in experiment.changed else first for factor in result.factors]
    return [*sources, experiment.fit.in_words(), experiment.like or "neither"]


def _conclusion(result: Explanation) -> str:
    if not result.differs:
        return "There is nothing to explain: both builds have the same outcome."
    if result.sensitive:
        flips = "".join(
            f"{' with '.join(factors)} flips it, but " for factors in result.smallest_sets[:1]
        )
        return f"No factor is the cause: {flips}almost any disturbance changes this result."
    if not result.causes:
        return "No set of these factors reproduces the second build's result."
    first, *others = (" with ".join(factors) for factors in result.smallest_sets)
    alone = " alone" if len(result.causes) == 1 else ""
    return f"Cause: {first}{alone}." + "".join(f" So does {other} flip it." for other in others)
