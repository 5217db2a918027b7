"""The reports of `explain`, `bisect` and `compare`."""

from msgspec.structs import asdict

from harness.bank.archive import ADVICE
from harness.commands.bisect.releases import Bisection
from harness.commands.compare import Comparison
from harness.commands.explain import Explanation
from harness.report.console import say, table
from harness.report.documents import Document, fit_summary
from harness.values.finding import KIND_WORDS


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
        say(f"  {build}: {fit.outcome()}")
    if result.differs:
        say()
        table(["factor", *result.between], ([name, *pair] for name, pair in result.factors.items()))
        say()
        rows = (
            [
                *(result.between[name in e.changed] for name in result.factors),
                e.fit.outcome(),
                e.like or "neither",
            ]
            for e in result.experiments
        )
        table([*result.factors, "result", "like"], rows)
        pairs = zip(result.flipped, result.between, strict=True)
        counts = " and ".join(f"{count} on {build}" for count, build in pairs)
        say(f"Of {result.disturbances} last-bit changes, the outcome moved with {counts}.")
    if (first := result.traces_part_at) is not None:
        later = result.traces_part_visibly_at
        tail = f", and visibly at iteration {later}" if later not in (None, first) else ""
        say(f"The traces part at iteration {first}{tail}.")
    say(_conclusion(result), "bold")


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


def bisection_document(result: Bisection) -> Document:
    first = result.steps[0] if result.steps else None
    return {
        "case": result.case,
        "build": result.build,
        "last_same": first.last_same if first else result.generations[-1].versions[-1],
        "first_changed": first and first.first_changed,
        "files": first.files if first else (),
        "changes": result.steps,
        "engines": [{"versions": g.versions} | fit_summary(g.fit) for g in result.generations],
    }


def show_bisection(result: Bisection) -> None:
    say(f"{result.case} on {result.build}", "bold")
    spans = (
        [" to ".join(dict.fromkeys((g.versions[0], g.versions[-1]))), g.fit.outcome()]
        for g in result.generations
    )
    table(["engine", "result"], spans)
    say()
    for number, step in enumerate(result.steps):
        when = "It changed again" if number else "It first changed"
        kind = KIND_WORDS[step.move.kind]
        say(f"{when} in {step.first_changed}, after {step.last_same}: {kind}", "bold")
        for difference in step.move.differences[:3]:
            say(f"  {difference.described('before')}")
        say(f"  source files that differ: {', '.join(step.files)}")
    if not result.steps:
        say("No engine changed this result.", "bold")


def show_comparison(result: Comparison) -> None:
    say(f"{result.cases} cases, {result.starts} starts each (seed {result.seed})", "bold")
    tallies = result.tallies
    rows: list[list[object]] = [
        ["reached the best optimum", *(f"{t.reached} of {t.fits}" for t in tallies)],
        ["  without termcode 1", *(t.stopped_at_optimum for t in tallies)],
        ["false convergences", *(t.false_convergences for t in tallies)],
        ["iterations, where both reached it", *(t.iterations for t in tallies)],
        ["cases won", *(len(t.won) for t in tallies)],
        ["cases lost", *(len(t.won) for t in reversed(tallies))],
    ]
    table(["", *(tally.build for tally in tallies)], rows)
    for tally in tallies:
        for case in tally.won:
            say(f"{tally.build} wins {case}")
    if result.not_compared:
        say(f"INCOMPLETE: {len(result.not_compared)} runs were not compared. {ADVICE}", "yellow")
