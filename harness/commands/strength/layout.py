"""The report of `strength`."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby

from harness.commands.strength.mutants import Line
from harness.commands.strength.result import Attempt, Strength
from harness.report.console import say, table
from harness.report.reply import Document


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
        "uncalled": strength.uncalled,
        "language": strength.language,
        "mutants": len(strength.attempts),
        "caught": len(strength.caught),
        "caught_by": Counter(attempt.caught_by for attempt in strength.caught),
        "listed_as_unreached": strength.listed,
        "change_an_answer": strength.changing,
        "caught_of_those": strength.caught_changing,
        "only_by_preserved_runs": list(map(_place, strength.only_preserved)),
        "survivors": [
            _place(attempt) | {"cause": attempt.cause, "input": strength.inputs.get(attempt.mutant)}
            for attempt in survivors
        ],
    }


def _place(attempt: Attempt) -> Document:
    mutant, line = attempt.mutant, attempt.mutant.line
    where: Document = {"file": line.file, "line": line.number, "function": line.function}
    return where | {"old": mutant.old, "new": mutant.new, "text": mutant.text}


def _list(title: str, attempts: Sequence[Attempt], strength: Strength) -> None:
    say()
    say(f"{len(attempts)} {title}", "bold")
    for m in (attempt.mutant for attempt in attempts):
        say(f"  {m.line.file}:{m.line.number}  {m.old} to {m.new}  in  {m.text[:70]}")
        if m in strength.inputs:
            say(f"    shown by {strength.inputs[m]}")


def show_strength(strength: Strength) -> None:
    lines, survivors = strength.lines, strength.survivors
    table(["file", "lines reached"], ([n, _share(*t)] for n, t in _by_file(lines).items()))
    say()
    functions = _by_function(lines)
    partial = {name: tally for name, tally in functions.items() if tally[0] < tally[1]}
    table(["function", "lines reached"], ([n, _share(*t)] for n, t in partial.items()))
    say(f"The other {len(functions) - len(partial)} functions are reached in full.")
    if strength.uncalled:
        say()
        say(f"{len(strength.uncalled)} public name(s) that no case calls", "bold")
    for name in strength.uncalled:
        say(f"  {name}")
    for cause, group in groupby(survivors, key=lambda attempt: attempt.cause):
        _list(f"survived: {cause}", list(group), strength)
    if strength.only_preserved:
        _list("were caught only by a preserved run", strength.only_preserved, strength)
    say()
    builds = ", ".join(build.build for build in strength.builds)
    say(f"Coverage: {_share(sum(line.reached for line in lines), len(lines))} lines", "bold")
    tried = len(strength.attempts)
    if not tried:
        return
    caught, where = (
        len(strength.caught),
        f"{strength.cases} cases on {builds}, seed {strength.seed}",
    )
    say(f"Caught: {_share(caught, tried)} mutations, by {where}", "bold")
    say(f"Caught, or listed as unreached: {_share(caught + strength.listed, tried)}", "bold")
    if strength.changing:
        share = _share(strength.caught_changing or 0, strength.changing)
        say(f"Caught, of those that change an answer: {share}", "bold")
