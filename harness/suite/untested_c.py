"""The changed statements of a C file, laid out so that gcov counts each of their branches."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from harness.subjects.measured import Spot
from harness.suite.coverage import Coverage
from harness.suite.untested_statements import Goal, both_outcomes, differing, missed
from harness.toolchain.c_statements import CStatement, Item, macros, statements
from harness.toolchain.source import CORE, Source
from harness.values.run import Place

# A condition becomes an `if` of its own, in a statement expression. Even without optimisation,
# gcc would turn `n > 260 ? 260 : n` into code that has no branch.
_BEFORE_CONDITION = "({ int harness_truth; if ("
_AFTER_CONDITION = ")\nharness_truth = 1;\nelse\nharness_truth = 0;\nharness_truth; })"
# A case's line is reached by the switch alone, and not from the case above it.
_BEFORE_CASE = "if (0) { "
_AFTER_CASE = "\n{ volatile int harness_case = 1; }\n}"
_SIGNS_OF_CODE = {";", "?", "&&", "||", "if", "for", "while"}
_HIDDEN_BRANCH = "a branch of its macro or switch was never taken"


class _Insertion(NamedTuple):
    offset: int
    text: str
    key: Hashable = None  # under which its line is noted


def c_layouts(
    before: Source, source: Source, files: Collection[str]
) -> Iterator[tuple["CLayout", "CLayout"]]:
    """For each file: what was deleted from the base, and what the source added or altered."""
    changed_macros = _changed_macros(before, source) if files else set()
    for name, content in source.files.items():
        file, text = CORE + name, content.decode("latin-1")
        if file not in files and not any(macro in text for macro in changed_macros):
            continue
        old_text = before.files.get(name, b"").decode("latin-1")
        old, new = statements(old_text), statements(text)
        deleted, added = differing([s.syntax for s in old], [s.syntax for s in new])
        using = (index for index, statement in enumerate(new) if statement.uses(changed_macros))
        yield CLayout(file, old_text, old, deleted), CLayout(file, text, new, {*added, *using})


def _changed_macros(before: Source, source: Source) -> set[str]:
    """Those that hold code and are new or altered, or that use such a one."""
    definitions = _macros_of(source)
    altered = definitions ^ _macros_of(before)
    found = {tokens[0] for tokens in altered if _SIGNS_OF_CODE.intersection(tokens)}
    while True:
        users = {tokens[0] for tokens in definitions if found.intersection(tokens)}
        if users == found:
            return found
        found = users


def _macros_of(source: Source) -> set[tuple[str, ...]]:
    return {tokens for content in source.files.values() for tokens in _macros_in(content)}


@cache  # the two sources share most files
def _macros_in(content: bytes) -> list[tuple[str, ...]]:
    return list(macros(content.decode("latin-1")))


class CLayout:
    """One file, with the indices of the statements that changed."""

    def __init__(
        self, file: str, text: str, found: Sequence[CStatement], chosen: Collection[int]
    ) -> None:
        self._file, self._text, self._statements = file, text, found
        # Outside any function there is nothing to execute.
        self._chosen = {index for index in chosen if found[index].function is not None}
        laid_out, self._lines = _inserted(text, list(self._insertions()) if self._chosen else [])
        self.texts = {file: laid_out.encode("latin-1")}

    def untested(self, coverage: Coverage) -> list[Place]:
        return [place for index in self._chosen for place in self._untested(index, coverage)]

    def _insertions(self) -> Iterator[_Insertion]:
        for index, statement in enumerate(self._statements):
            start, end = statement.items[0].start, statement.items[-1].end
            yield _Insertion(start, "\n", ("before", index))
            if index in self._chosen:
                for condition in statement.conditions():
                    yield _Insertion(condition[0].start, _BEFORE_CONDITION)
                    yield _Insertion(condition[-1].end, _AFTER_CONDITION, condition[0].start)
                if _is_case(statement):
                    yield _Insertion(start, _BEFORE_CASE)
                    yield _Insertion(end, _AFTER_CASE, ("case", index))
            yield _Insertion(end, "\n", ("after", index))

    def _untested(self, index: int, coverage: Coverage) -> list[Place]:
        statement = self._statements[index]
        first = self._line_at(statement.items[0].start)
        last = self._line_at(statement.items[-1].end)
        if self._witnesses(index, coverage).isdisjoint(coverage.executed):
            return [Place(self._file, line) for line in range(first, last + 1)]
        goals = [goal for condition in statement.conditions() for goal in self._goals(condition)]
        places = missed(goals, coverage)
        if places or not statement.may_branch:
            return places
        for spot in self._spots(index):
            if not all(coverage.branches.get(spot, {}).values()):
                return [Place(self._file, first, branch=_HIDDEN_BRANCH)]
        return []

    def _goals(self, condition: Sequence[Item]) -> list[Goal]:
        start, end = condition[0].start, condition[-1].end
        line, code = self._lines[start], self._text[start:end]
        return both_outcomes(self._file, self._line_at(start), code, line + 1, line + 3)

    def _witnesses(self, index: int, coverage: Coverage) -> set[Spot]:
        """A statement without code, such as a declaration, goes by the next that has some."""
        statement = self._statements[index]
        if _is_case(statement):
            return {(self._file, self._lines["case", index] + 1)}
        for other in (*range(index, len(self._statements)), *reversed(range(index))):
            if self._statements[other].section == statement.section:
                with_code = coverage.functions.keys() & self._spots(other)
                if with_code:
                    return with_code
        return set()

    def _spots(self, index: int) -> set[Spot]:
        lines = range(self._lines["before", index] + 1, self._lines["after", index] + 1)
        return {(self._file, line) for line in lines}

    def _line_at(self, offset: int) -> int:
        return self._text.count("\n", 0, offset) + 1


def _is_case(statement: CStatement) -> bool:
    return statement.keyword in ("case", "default")


def _inserted(text: str, insertions: Sequence[_Insertion]) -> tuple[str, dict[Hashable, int]]:
    """The new text, and the line on which each insertion starts. Those at one offset keep order."""
    parts, lines = [], {}
    line, position = 1, 0
    for insertion in sorted(insertions, key=lambda insertion: insertion.offset):
        line += text.count("\n", position, insertion.offset)
        lines[insertion.key] = line
        line += insertion.text.count("\n")
        parts += [text[position : insertion.offset], insertion.text]
        position = insertion.offset
    return "".join([*parts, text[position:]]), lines
