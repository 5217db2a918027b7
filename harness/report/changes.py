"""How a change is laid out, by every command that speaks of one."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness.check.confirmation import oracle_on
from harness.report.notable import (
    Estimate,
    estimates_of,
    heaviest_first,
    notables,
    numbers_of,
    one_of_each_part,
)
from harness.report.text_changes import changed_lines, distinct_lines
from harness.values.change import Change
from harness.values.checks import CheckStatus
from harness.values.fault import Difference, name_in_words
from harness.values.finding import Finding
from harness.values.text import without_numbers

_CASES, _LINES_OF_A_CASE = 6, 3
_IN_THE_TABLE = ("estimates", "std_errors")
# By what the oracle found of the old value and of the new.
_ORACLE_WORDS = {
    ("failed", "passed"): "the oracle confirms the new values, and rejects the old",
    ("skipped", "passed"): "the oracle confirms the new values",
    ("passed", "passed"): "the oracle confirms both, within its tolerance",
    ("passed", "failed"): "the oracle REJECTS the new values, and confirms the old",
    ("skipped", "failed"): "the oracle REJECTS the new values",
    ("failed", "failed"): "the oracle REJECTS both",
    ("failed", "skipped"): "the oracle rejects the old values, and has NOT checked the new",
    ("passed", "skipped"): "the oracle confirms the old values, and has NOT checked the new",
    ("skipped", "skipped"): "NOT checked by the oracle",
}


class Quantity(NamedTuple):
    """One quantity, in every result in which it changed."""

    name: str
    entries: list[tuple[Change, Difference]]

    @property
    def largest(self) -> tuple[Change, Difference]:
        return max(self.entries, key=lambda entry: size(entry[1]))

    @property
    def is_ever_confirmed(self) -> bool:
        return any(oracle_on(self.name, change.new) == "passed" for change, _ in self.entries)

    def oracle_in_words(self) -> str:
        sides = [(change.old, change.new) for change, _ in self.entries]
        return oracle_in_words(
            [(oracle_on(self.name, o), oracle_on(self.name, n)) for o, n in sides]
        )


def oracle_in_words(statuses: Sequence[tuple[CheckStatus, CheckStatus]]) -> str:
    """From what it found of the old and of the new value, in each result."""
    counts = Counter(_ORACLE_WORDS[pair] for pair in statuses)
    if len(counts) == 1:
        return next(iter(counts))
    return "; ".join(f"{words} ({count})" for words, count in counts.most_common())


def size(difference: Difference) -> float:
    """How large a difference is: absolute for a likelihood, and otherwise relative."""
    expected, observed = difference.expected, difference.observed
    if not (isinstance(expected, float | int) and isinstance(observed, float | int)):
        return 0.0
    scale = 1.0 if "loglik" in difference.quantity else max(abs(expected), 1e-300)
    return abs(observed - expected) / scale


def where(results: Sequence[Change] | Sequence[Finding]) -> str:
    cases = {result.case.name for result in results}
    builds = sorted({result.build for result in results})
    return f"{len(cases)} case(s) on {', '.join(builds)}"


def by_quantity(changes: Sequence[Change]) -> list[Quantity]:
    """Those that the oracle never confirms come last, where they are seen."""
    entries = defaultdict(list)
    for change in changes:
        for difference in change.differences:
            entries[difference.name].append((change, difference))
    quantities = [Quantity(name, found) for name, found in entries.items()]
    return sorted(quantities, key=lambda quantity: not quantity.is_ever_confirmed)


def what_matters(changes: Sequence[Change], most: int = _CASES) -> list[str]:
    """For each case, the heaviest change in each part of the model. The heaviest case is first."""
    has_one_build = len({change.build for change in changes}) == 1
    ranked = [(notables(change), change) for change in changes]
    ranked = sorted((pair for pair in ranked if pair[0]), key=lambda p: heaviest_first(p[0][0]))
    by_case: dict[str, list[str]] = {}
    for found, change in ranked:
        heaviest = one_of_each_part(found)[:_LINES_OF_A_CASE]
        place = change.case.name if has_one_build else change.place
        by_case.setdefault(change.case.name, [f"{place}: {one.text}" for one in heaviest])
    lines = [line for case in list(by_case)[:most] for line in by_case[case]]
    if len(by_case) > most:
        lines.append(f"and {len(by_case) - most} more case(s)")
    return lines


def summary(changes: Sequence[Change]) -> Iterator[str]:
    """What matters most, and then every quantity that changed. A heading is not indented."""
    heaviest = what_matters(changes)
    if heaviest:
        yield "What matters most:"
        yield from (f"  {line}" for line in heaviest)
    yield from every_quantity(changes)


def every_quantity(changes: Sequence[Change]) -> Iterator[str]:
    if changes:
        yield "What changed, and where it changed most:"
    for quantity in by_quantity(changes):
        results = [change for change, _ in quantity.entries]
        yield f"  {name_in_words(quantity.name)}: {where(results)}; {quantity.oracle_in_words()}"
        yield from (f"    {line}" for line in examples(quantity))


def examples(quantity: Quantity) -> list[str]:
    """Of a number, its largest change. Of a text, each way in which a line changed."""
    lines = [line for changed in distinct_lines(quantity.entries) for line in changed.shown()]
    of_one_line = [entry for entry in quantity.entries if not entry[1].diff]
    numbers = [entry for entry in of_one_line if size(entry[1])]
    if numbers:
        change, largest = Quantity(quantity.name, numbers).largest
        lines.append(f"{change.place}, {largest}")
    ways: dict[str, str] = {}
    for change, difference in of_one_line:
        if not size(difference):
            ways.setdefault(without_numbers(str(difference)), f"{change.place}, {difference}")
    return [*lines, *ways.values()]


def details(change: Change) -> Iterator[str]:
    """Every estimate, standard error, t-ratio, forecast and line that differs in one result."""
    names = {difference.name for difference in change.differences}
    old, new = estimates_of(change.old.fit), estimates_of(change.new.fit)
    has_table = bool(names.intersection(_IN_THE_TABLE) and old and new)
    for name in old | new if has_table else ():
        if _estimate(old.get(name)) != _estimate(new.get(name)):
            yield f"{name}: {_estimate(old.get(name))} → {_estimate(new.get(name))}"
    for difference in change.differences:
        if not (has_table and difference.name in _IN_THE_TABLE and _is_in_sight(difference)):
            yield str(difference)
        if difference.diff:
            yield from (f"  {text}" for line in changed_lines(difference) for text in line.shown())
        elif difference.aspect == "forecast" and "[" in difference.quantity:
            yield from _steps(change, difference.name)


def at_most(most: int, lines: Sequence[str], what: str = "lines") -> list[str]:
    if len(lines) <= most + 1:
        return list(lines)
    return [*lines[:most], f"and {len(lines) - most} more {what}"]


def _is_in_sight(difference: Difference) -> bool:
    """Whether the table's digits show it."""
    return size(difference) > 1e-5


def _estimate(estimate: Estimate | None) -> str:
    if estimate is None:
        return "none"
    if estimate.t_ratio is None:
        return f"{estimate.value:.8g}"
    return f"{estimate.value:.8g} (error {estimate.error:.6g}, t {estimate.t_ratio:.2f})"


def _steps(change: Change, name: str) -> Iterator[str]:
    steps = zip(numbers_of(change.old.fit, name), numbers_of(change.new.fit, name), strict=False)
    for step, (old, new) in enumerate(steps, 1):
        if f"{old:.9g}" != f"{new:.9g}":
            yield f"  [{step}]: {old:.9g} → {new:.9g}"
