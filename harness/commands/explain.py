"""Why two builds give a case different answers: vary their differences, alone and together."""

from collections.abc import Callable, Sequence
from itertools import combinations

from msgspec import Struct
from msgspec.structs import replace

from harness.check.bands import disturbed
from harness.check.optima import same_optimum, same_outcome
from harness.subjects.lab import Engine
from harness.suite.session import Session
from harness.values.build import Build
from harness.values.finding import Case
from harness.values.fit import Fit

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
    changed: tuple[str, ...]  # the factors that are as in the second build
    fit: Fit
    like: str | None  # the build whose outcome it has


class Explanation(Struct, frozen=True):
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
    lab = session.lab
    builds = [session.workspace.build(name) for name in between]
    engines = session.engines(builds)
    request = case.request().with_settings(trace=True)
    first, second = (lab.fit(engine, [request])[0] for engine in engines)
    factors = _factors(case, builds, engines)
    apart, far_apart = (traces_part(first.trace, second.trace, size) for size in (0, _VISIBLE))
    result = Explanation(case.name, between, (first, second), factors, apart, far_apart)
    if same_outcome(first, second):
        return result

    # Where the optima differ, the termcode on reaching one is a side issue.
    alike: Callable[[Fit, Fit], bool] = (
        same_outcome if same_optimum(first, second) else same_optimum
    )
    lab.limit_time_by([first, second])
    experiments = []
    for size in range(len(factors) + 1):
        for changed in combinations(factors, size):
            fit = _hybrid_fit(session, case, builds, engines, changed)
            likes = (n for n, end in zip(between, result.fits, strict=True) if alike(fit, end))
            experiments.append(Experiment(changed, fit, next(likes, None)))
    flipping = [e.changed for e in experiments if e.like == between[1]]
    trials = disturbed(case.request(), _NUDGES)
    flipped = (
        sum(not alike(refit, fit) for refit in lab.fit(engine, trials))
        for engine, fit in zip(engines, result.fits, strict=True)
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
    case: Case, builds: Sequence[Build], engines: Sequence[Engine]
) -> dict[str, tuple[str, str]]:
    """Each factor that differs, with its two values in words."""
    (a, b), factors = builds, {}
    for factor, fields in _COMPILED.items():
        if any(getattr(a, field) != getattr(b, field) for field in fields):
            factors[factor] = (_described(a, factor), _described(b, factor))
    for name in _TOLERANCES:
        one, other = (getattr(engine.provenance, name) for engine in engines)
        if getattr(case.settings, name) is None and abs(one - other) > 1e-12 * one:
            factors[name] = (f"{one:.6g}", f"{other:.6g}")
    return factors


def _described(build: Build, factor: str) -> str:
    if factor == "edits":
        return f"{len(build.edits)} edits of the source"
    return " ".join((build.compiler, build.target, *build.flags))


def _hybrid_fit(
    session: Session,
    case: Case,
    builds: Sequence[Build],
    engines: Sequence[Engine],
    changed: tuple[str, ...],
) -> Fit:
    build = replace(builds["arithmetic" in changed], edits=builds["edits" in changed].edits)
    tolerances = {
        name: getattr(case.settings, name) or getattr(engines[name in changed].provenance, name)
        for name in _TOLERANCES
    }
    request = case.request().with_settings(**tolerances)
    return session.lab.fit(session.engines([build])[0], [request])[0]
