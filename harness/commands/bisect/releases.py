"""What differs between two engines: over the bank, or for one case through all releases."""

import re
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from harness.check.change import differences
from harness.parallel import in_parallel
from harness.suite.session import Session
from harness.toolchain.source import Source
from harness.values.finding import Case, Difference, Finding, Kind, gravest
from harness.values.fit import Fit


class Move(Struct, frozen=True):
    case: str
    build: str
    kind: Kind
    before: str
    after: str
    differences: tuple[Difference, ...]


class Step(Struct, frozen=True):
    last_same: str
    first_changed: str
    move: Move
    files: tuple[str, ...]  # of the source, that differ there


class Generation(Struct, frozen=True):
    """Consecutive releases with one source."""

    versions: list[str]
    fit: Fit


class Bisection(Struct, frozen=True):
    case: str
    build: str
    generations: list[Generation]
    steps: list[Step]


def moved_since(older: Session, findings: Sequence[Finding]) -> list[Move]:
    """How the fits of a run differ from those of another engine."""
    fitted = [(f.case, f.build, f.fit) for f in findings if f.fit]
    older.lab.limit_time_by([fit for _, _, fit in fitted])
    builds = older.workspace.builds(list(dict.fromkeys(f.build for f in findings)))
    moves = []
    for engine in older.engines(builds):
        own = [(case, fit) for case, build, fit in fitted if build == engine.provenance.build]
        earlier = older.lab.fit(engine, [case.request() for case, _ in own])
        for (case, fit), before in zip(own, earlier, strict=True):
            moves.append(_move(case, engine.provenance.build, before, fit))
    return [move for move in moves if move]


def bisect(session: Session, case: Case, build_name: str) -> Bisection:
    """Every distinct source is tried, since a result may change more than once."""
    lab, build = session.lab, session.workspace.build(build_name)
    versions = sorted(session.workspace.releases().releases, key=_version_order)
    sources = in_parallel(lambda version: session.with_engine(version).source, versions, 4)
    if session.engine_choice in versions:
        del sources[versions.index(session.engine_choice) + 1 :]
    elif session.engine_choice:
        sources.append(session.source)
    groups: list[list[Source]] = []
    for source in sources:
        if not groups or groups[-1][0].files != source.files:
            groups.append([])
        groups[-1].append(source)

    def fit_with(group: list[Source]) -> Generation:
        (fit,) = lab.fit(lab.engines(group[0], [build])[0], [case.request()])
        return Generation([source.label for source in group], fit)

    newest = fit_with(groups[-1])
    if newest.fit.status == "ok":
        lab.limit_time_by([newest.fit])
    generations = [*map(fit_with, groups[:-1]), newest]
    steps = [
        Step(before.versions[-1], after.versions[0], move, _changed_files(old[0], new[0]))
        for (old, before), (new, after) in pairwise(zip(groups, generations, strict=True))
        if (move := _move(case, build.name, before.fit, after.fit))
    ]
    return Bisection(case.name, build.name, generations, steps)


def _move(case: Case, build: str, before: Fit, after: Fit) -> Move | None:
    model = case.request().model
    if not (found := differences(model, _as_all_report(before), _as_all_report(after))):
        return None
    kind = gravest([difference.kind for difference in found])
    return Move(case.name, build, kind, before.outcome(), after.outcome(), found)


def _as_all_report(fit: Fit) -> Fit:
    """Without what only later releases report, or report to more digits."""
    return replace(fit, gradient_norm=None, scaled_gradient=None, se_method=None, defaults={})


def _changed_files(old: Source, new: Source) -> tuple[str, ...]:
    names = sorted(old.files | new.files)
    return tuple(name for name in names if old.files.get(name) != new.files.get(name))


def _version_order(version: str) -> tuple[list[int], bool, str]:
    numbers, rest = re.split(r"\.?(?=[a-z]|$)", version, maxsplit=1)
    return [int(n) for n in re.findall(r"\d+", numbers)], not rest or rest[0] == "p", rest
