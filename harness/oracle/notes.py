"""Where the oracle writes how each check ended: passed, failed or skipped."""

import math
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from harness.values.checks import ORACLE_VERSION
from harness.values.fault import Difference, Kind, objection
from harness.values.finding import Review
from harness.values.package import Failure, Step

T = TypeVar("T")
Value = float | str | None


class Notes:
    """A check has passed only if it was started, and then neither failed nor was skipped."""

    def __init__(self) -> None:
        self.objections: list[Difference] = []
        self.skipped: dict[str, str] = {}  # the reason, by code
        self._started: dict[str, None] = {}

    def start(self, code: str) -> "Check":
        self._started[code] = None
        return Check(self, code)

    def skip_rest(self, codes: Iterable[str], reason: str) -> None:
        """Skip those of these checks that have not been started."""
        for code in codes:
            if code not in self._started:
                self.start(code).skip(reason)

    def include(self, review: Review) -> None:
        for code in review.checks():
            self.start(code)
        self.objections += review.objections
        self.skipped |= review.skipped()

    def review(self) -> Review:
        failed = {found.check for found in self.objections}
        skipped = {code: reason for code, reason in self.skipped.items() if code not in failed}
        not_passed = failed | skipped.keys()
        return Review(
            version=ORACLE_VERSION,
            objections=tuple(self.objections),
            unchecked=tuple(f"{code}: {reason}" for code, reason in skipped.items()),
            passed=tuple(code for code in self._started if code not in not_passed),
        )


class Check(NamedTuple):
    """One check that is under way."""

    notes: Notes
    code: str

    def wrong(
        self,
        quantity: str,
        expected: Value,
        observed: Value,
        allowed: float = 0.0,
        kind: Kind = "wrong_value",
        mark: str = "",
    ) -> None:
        values = (_storable(expected), _storable(observed))
        slack = float(allowed) if math.isfinite(allowed) else 0.0
        self.notes.objections.append(objection(self.code, quantity, *values, slack, kind, mark))

    def raised(self, call: str, failure: Failure) -> None:
        # An exception's words may quote the input, and the function that raised it may be renamed.
        mark = f"{call}: {failure.kind}"
        if failure.fatal:
            mark += f" ({failure.message.partition(':')[0]})"
        self.wrong(call, "an answer", str(failure), kind="fault", mark=mark)

    def skip(self, reason: str) -> None:
        self.notes.skipped[self.code] = reason

    def value_of(self, call: str, step: Step[T]) -> T | None:
        """What a call returned. Where it returned nothing, the check fails or is skipped."""
        if step.failure:
            self.raised(call, step.failure)
        elif step.value is None:
            self.skip(f"{call} was not called")
        return step.value


def _storable(value: Value) -> Value:
    if value is None or isinstance(value, str):
        return value
    return float(value) if math.isfinite(value) else repr(float(value))
