"""Two engines side by side: in the terminal, as release notes, and as JSON."""

import re
from collections.abc import Iterator, Sequence

from harness.bugs.explaining import UNKNOWN, Cause
from harness.bugs.record import fenced, markdown
from harness.check.confirmation import oracle_on
from harness.report import changes
from harness.report.documents import fit_summary
from harness.report.notable import Weight, estimates_of, heaviest_first, notables
from harness.report.reply import Document
from harness.suite.two_engines import Comparison
from harness.values.change import Change, CpuTime, Side
from harness.values.fault import name_in_words
from harness.values.text import capitalised

# A round bracket makes no link once the square ones are escaped, nor does a colon before a space.
_HARMLESS = re.compile(r"(?<!\\)\\[()]|(?<!\\)\\:(?= )|(?<=[^\W_])\\_(?=[^\W_])")
_CASES_OF_A_CAUSE = 6
_LINES_OF_A_CAUSE = 6


def ordered_causes(comparison: Comparison) -> list[tuple[Cause, list[Change]]]:
    """That with the heaviest change first."""

    def weight(pair: tuple[Cause, list[Change]]) -> tuple[int, bool, int]:
        cause, found = pair
        return min(map(_weight, found))[0], cause == UNKNOWN, -len(found)

    return sorted(comparison.causes.items(), key=weight)


def ordered_changes(comparison: Comparison) -> list[Change]:
    return sorted(comparison.changes, key=_weight)


def _weight(change: Change) -> tuple[int, float]:
    return min(map(heaviest_first, notables(change)), default=(len(Weight), 0.0))


def oracle_of(cause: Cause, found: Sequence[Change]) -> str:
    """Which side the oracle confirms: by the cause's own check, or else of the first quantity."""
    if cause.check:
        sides = [(change.old.checks, change.new.checks) for change in found]
        check = cause.check
        return changes.oracle_in_words(
            [(old.get(check, "skipped"), new.get(check, "skipped")) for old, new in sides]
        )
    heaviest = notables(min(found, key=_weight))
    quantities = changes.by_quantity(found)
    name = heaviest[0].name if heaviest else quantities[0].name
    quantity = next(quantity for quantity in quantities if quantity.name == name)
    return f"for {name_in_words(name)}, {quantity.oracle_in_words()}"


def largest_changes(cause: Cause, found: Sequence[Change], most: int) -> list[str]:
    """Those that matter, or else the oracle's objection, or else one of each quantity."""
    heaviest = changes.what_matters(found, most)
    if heaviest:
        return heaviest
    objections = []
    for change in found:
        having = change.new if cause.is_new else change.old
        objections += [(change, d) for d in having.objections if d.check == cause.check]
    if objections:
        change, largest = max(objections, key=lambda pair: changes.size(pair[1]))
        return [f"{change.place}, {'now' if cause.is_new else 'before'}: {largest}"]
    examples = [
        line for quantity in changes.by_quantity(found) for line in changes.examples(quantity)[:2]
    ]
    return changes.at_most(_LINES_OF_A_CAUSE, examples)


def by_cause(comparison: Comparison, cases: int = _CASES_OF_A_CAUSE) -> Iterator[str]:
    yield f"{comparison.title}: {comparison.tally}"
    for cause, found in ordered_causes(comparison):
        yield str(cause)
        yield f"  {changes.where(found)}; {oracle_of(cause, found)}"
        yield from (f"  {line}" for line in largest_changes(cause, found, cases))
    yield from map(str, comparison.cpu)


def terminal_lines(comparison: Comparison) -> Iterator[str]:
    """Why and what matters, then each quantity, then each case in full."""
    yield from by_cause(comparison)
    if comparison.changes:
        yield ""
    yield from changes.every_quantity(comparison.changes)
    for change in ordered_changes(comparison):
        yield ""
        yield change.place
        if comparison.cpu:
            seconds = (change.old.fit.cpu_seconds, change.new.fit.cpu_seconds)
            yield f"  {CpuTime('this case', *seconds)}"
        yield from (f"  {line}" for line in changes.details(change))


def release_notes(comparison: Comparison, notes: Sequence[str] = ()) -> str:
    parts = [f"## Results that change from {_prose(comparison.old)} to {_prose(comparison.new)}"]
    was_run = comparison.compared or comparison.cpu
    parts.append(f"{comparison.tally}." if was_run else "The two have the same source.")
    for cause, found in ordered_causes(comparison):
        quantities = ", ".join(name_in_words(q.name) for q in changes.by_quantity(found))
        facts = [
            f"Changes {quantities}",
            f"In {changes.where(found)}",
            capitalised(oracle_of(cause, found)),
        ]
        parts.append(f"### {_prose(str(cause))}")
        parts.append("\n".join(f"- {_prose(fact)}." for fact in facts))
        parts += ["The largest changes:", fenced(largest_changes(cause, found, 3))]
    parts += [f"{_prose(str(time))}." for time in comparison.cpu]
    parts += map(_prose, notes)
    return "\n\n".join(parts) + "\n"


def _prose(text: str) -> str:
    """Markdown that a person will edit, so without the escapes that these places do not need."""
    return _HARMLESS.sub(lambda found: found[0][1:], markdown(text))


def comparison_document(comparison: Comparison) -> Document:
    causes = [
        cause._asdict() | {"cases": list(dict.fromkeys(change.case.name for change in found))}
        for cause, found in ordered_causes(comparison)
    ]
    return {
        "old": comparison.old,
        "new": comparison.new,
        "compared": comparison.compared,
        "causes": causes,
        "changes": list(map(_change_document, ordered_changes(comparison))),
        "cpu": [time._asdict() for time in comparison.cpu],
    }


def _change_document(change: Change) -> Document:
    oracle = {
        found.name: {
            "old": oracle_on(found.name, change.old),
            "new": oracle_on(found.name, change.new),
        }
        for found in change.differences
    }
    return {
        "case": change.case.name,
        "build": change.build,
        "notable": [notable.text for notable in notables(change)],
        "differences": change.differences,
        "oracle": oracle,
        "old": _side_document(change.old),
        "new": _side_document(change.new),
    }


def _side_document(side: Side) -> Document:
    parameters = [
        {"name": name, "value": one.value, "std_error": one.error, "t_ratio": one.t_ratio}
        for name, one in estimates_of(side.fit).items()
    ]
    prefix = "forecast."
    forecast = {
        n.removeprefix(prefix): v for n, v in side.fit.outputs.items() if n.startswith(prefix)
    }
    return fit_summary(side.fit) | {
        "parameters": parameters,
        "forecast": forecast,
        "cpu_seconds": side.fit.cpu_seconds,
    }
