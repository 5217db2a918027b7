"""Where the checks write their objections, and what they could not check."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from harness.oracle.noise import ENGINE
from harness.values.fault import Aspect, Difference, Kind
from harness.values.model import Model
from harness.values.package import Failure, Result, Step

T = TypeVar("T")
Value = float | str | None

# The package's Python has the core's shortcuts, but the whole of π.
PYTHON = ENGINE._replace(pi=math.pi)


class Fitted(NamedTuple):
    """A sound fit, on which the later aspects rest."""

    model: Model  # with the estimates in place of its seeds
    result: Result


@dataclass(frozen=True)
class Notes:
    """The objections and omissions of one review."""

    aspect: Aspect
    objections: list[Difference] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    def on(self, aspect: Aspect) -> "Notes":
        """The same lists, for another aspect."""
        return replace(self, aspect=aspect)

    def wrong(
        self,
        quantity: str,
        expected: Value,
        observed: Value,
        allowed: float = 0.0,
        kind: Kind = "wrong_value",
    ) -> None:
        values = (_storable(expected), _storable(observed))
        slack = float(allowed) if math.isfinite(allowed) else 0.0
        self.objections.append(Difference("oracle", kind, quantity, *values, slack, self.aspect))

    def failed(self, call: str, failure: Failure) -> None:
        # An exception's words may quote the input; where it was raised does not.
        cause = failure.function or failure.message.partition(":")[0]
        mark = f"{call}: {failure.kind} ({cause})"
        self.objections.append(
            Difference("oracle", "fault", call, "an answer", str(failure), 0.0, self.aspect, mark)
        )

    def skip(self, what: str, reason: str) -> None:
        self.unchecked.append(f"{what}: {reason}")

    def value_of(self, call: str, step: Step[T]) -> T | None:
        """What a call returned. Where it returned nothing, that is noted."""
        if step.failure:
            self.failed(call, step.failure)
        elif step.value is None:
            self.skip(call, "it was not called")
        return step.value


def _storable(value: Value) -> Value:
    if value is None or isinstance(value, str):
        return value
    return float(value) if math.isfinite(value) else repr(float(value))
