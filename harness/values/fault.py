"""What is wrong with a result, and what makes two wrong results the same fault."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

Aspect = Literal["read", "fit", "forecast", "rewrite", "report", "memory", "package"]
# `exact` is the likelihood without the engine's shortcuts.
Against = Literal["baseline", "reference", "oracle", "exact"]
# From the gravest to the slightest.
Kind = Literal[
    "false_convergence",
    "fault",
    "lower_optimum",
    "wrong_value",
    "higher_optimum",
    "other_estimates",
    "other_output",
    "other_stop",
    "settings",
    "uncertainty",
    "interface",
]
KIND_WORDS: dict[Kind, str] = {
    "false_convergence": "a false convergence",
    "fault": "a crash, refusal or other change of status",
    "lower_optimum": "a lower optimum",
    "wrong_value": "a value that the oracle contradicts",
    "higher_optimum": "a higher optimum",
    "other_estimates": "the same likelihood with other values",
    "other_output": "the same fit with other output",
    "other_stop": "the same optimum with another stop",
    "settings": "other tolerances or defaults",
    "uncertainty": "only the uncertainty changed",
    "interface": "the result has other fields",
}


class Fault(NamedTuple):
    """What went wrong, apart from where."""

    aspect: Aspect
    kind: Kind
    mark: str = ""  # a signal or exit code, a sanitizer's function, or the oracle's objection

    def __str__(self) -> str:
        aspect = "" if self.aspect == "fit" else f"{self.aspect}: "
        words = "a failure" if self.kind == "fault" and self.mark else KIND_WORDS[self.kind]
        return aspect + words + (f" ({self.mark})" if self.mark else "")


class Difference(Struct, frozen=True):
    """One quantity that is not what a baseline, a reference or the oracle expects."""

    against: Against | Literal["program"]  # a program's reference, in bundles of format 1
    kind: Kind
    quantity: str
    expected: float | str | None
    observed: float | str | None
    allowed: float = 0.0
    aspect: Aspect = "fit"
    mark: str = ""  # what tells its fault from others, where the quantity does not

    @property
    def fault(self) -> Fault:
        objection = self.quantity.partition("[")[0] if self.against == "oracle" else ""
        return Fault(self.aspect, self.kind, self.mark or objection)

    def __str__(self) -> str:
        return self.described(self.against)

    def described(self, source: str) -> str:
        if self.kind == "interface":
            return f"fields of the result, against the {source}: {self.mark}"
        text = f"{self.quantity}: {_shown(self.observed)}, {source} {_shown(self.expected)}"
        if isinstance(self.expected, float) and isinstance(self.observed, float) and self.allowed:
            text += f" (off by {self.observed - self.expected:+.2g}, allowed {self.allowed:.2g})"
        return text


def gravest(kinds: Iterable[Kind]) -> Kind:
    return min(kinds, key=list(KIND_WORDS).index)


def _shown(value: float | str | None) -> str:
    if value is None:
        return "none"
    return value if isinstance(value, str) else f"{value:.13g}"
