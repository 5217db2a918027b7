"""The report of `strength`."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby

from harness.commands.strength.trial import Strength
from harness.report.console import say, table
from harness.report.reply import Document
from harness.suite.coverage import Line


def _tally(lines: Sequence[Line], key: Callable[[Line], str]) -> dict[str, tuple[int, int]]:
    reached = Counter(key(line) for line in lines if line.reached)
    return {name: (reached[name], total) for name, total in Counter(map(key, lines)).items()}


def _by_file(lines: Sequence[Line]) -> dict[str, tuple[int, int]]:
    return _tally(lines, lambda line: line.file)


def _by_function(lines: Sequence[Line]) -> dict[str, tuple[int, int]]:
    return _tally(lines, lambda line: f"{line.file}:{line.function}")


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})"


def strength_document(strength: Strength) -> Document:
    def rows(tallies: dict[str, tuple[int, int]]) -> list[Document]:
        return [{"name": n, "reached": hit, "lines": total} for n, (hit, total) in tallies.items()]

    lines, survivors = strength.lines, strength.survivors
    reached = sum(line.reached for line in lines)
    return {
        "builds": strength.builds,
        "seed": strength.seed,
        "cases": strength.cases,
        "not_compared": strength.not_compared,
        "coverage": reached / len(lines),
        "lines": len(lines),
        "files": rows(_by_file(lines)),
        "functions": rows(_by_function(lines)),
        "unreached": [f"{line.file}:{line.number}" for line in lines if not line.reached],
        "mutants": len(strength.attempts),
        "caught": len(strength.attempts) - len(survivors),
        "survivors": [
            {"file": m.line.file, "line": m.line.number, "function": m.line.function}
            | {"old": m.old, "new": m.new, "text": m.text, "cause": attempt.cause}
            for attempt in survivors
            for m in [attempt.mutant]
        ],
    }


def show_strength(strength: Strength) -> None:
    lines, survivors = strength.lines, strength.survivors
    table(["file", "lines reached"], ([n, _share(*t)] for n, t in _by_file(lines).items()))
    say()
    functions = _by_function(lines)
    partial = {name: tally for name, tally in functions.items() if tally[0] < tally[1]}
    table(["function", "lines reached"], ([n, _share(*t)] for n, t in partial.items()))
    say(f"The other {len(functions) - len(partial)} functions are reached in full.")
    for cause, group in groupby(survivors, key=lambda attempt: attempt.cause):
        mutants = [attempt.mutant for attempt in group]
        say()
        say(f"{len(mutants)} survived: {cause}", "bold")
        for m in mutants:
            say(f"  {m.line.file}:{m.line.number}  {m.old} to {m.new}  in  {m.text[:70]}")
    say()
    builds = ", ".join(build.build for build in strength.builds)
    say(f"Coverage: {_share(sum(line.reached for line in lines), len(lines))} lines", "bold")
    if tried := len(strength.attempts):
        caught = _share(tried - len(survivors), tried)
        where = f"{strength.cases} cases on {builds}, seed {strength.seed}"
        say(f"Caught: {caught} faults, by {where}", "bold")
