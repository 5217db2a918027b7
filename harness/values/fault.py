"""What is wrong with a result, and what makes two wrong results the same fault."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, cast

from msgspec import Struct

from harness.values.checks import FAILURE_WORDS, SCRIPT

Aspect = Literal["read", "fit", "forecast", "rewrite", "report", "memory", "package", "script"]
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
    """What went wrong, apart from where. Two results have the same fault if these are equal."""

    check: str  # a code of `values.checks`
    aspect: Aspect
    kind: Kind
    mark: str = ""  # what tells it from others of its check: a signal, an exception or a field

    def __str__(self) -> str:
        if not (words := FAILURE_WORDS.get(self.check)):
            words = "a failure" if self.kind == "fault" and self.mark else KIND_WORDS[self.kind]
            if (self.aspect, self.kind) == ("script", "other_output"):
                return "a script case that returns other values"
            words = words if self.aspect == "fit" else f"{self.aspect}: {words}"
        # A script's mark is a whole statement, too long for a heading.
        return f"{words} ({self.mark})" if self.mark and self.check != SCRIPT else words


class Difference(Struct, frozen=True):
    """One quantity that is not what a baseline, a reference or the oracle expects."""

    against: Against | Literal["program"]  # a program's reference, in bundles of format 1
    kind: Kind
    quantity: str
    expected: float | str | None
    observed: float | str | None
    allowed: float = 0.0
    aspect: Aspect = "fit"
    mark: str = ""
    check: str = ""  # empty in files from before checks had codes
    diff: tuple[str, ...] = ()  # of a text of several lines, in the unified format

    @property
    def fault(self) -> Fault:
        return Fault(self.check, self.aspect, self.kind, self.mark)

    @property
    def name(self) -> str:
        """The quantity without its index."""
        return self.quantity.partition("[")[0]

    def __str__(self) -> str:
        return self.described(self.against)

    def described(self, source: str) -> str:
        if self.kind == "interface":
            return f"fields of the result, against the {source}: {self.mark}"
        if self.check == SCRIPT:
            return f"observe() raised {self.observed}"
        if self.diff:
            return f"{self.quantity}: the text differs"
        text = f"{self.quantity}: {_shown(self.observed)}, {source} {_shown(self.expected)}"
        if isinstance(self.expected, float) and isinstance(self.observed, float) and self.allowed:
            text += f" (off by {self.observed - self.expected:+.2g}, allowed {self.allowed:.2g})"
        return text


def objection(
    check: str,
    quantity: str,
    expected: float | str | None,
    observed: float | str | None,
    allowed: float = 0.0,
    kind: Kind = "wrong_value",
    mark: str = "",
) -> Difference:
    """A difference from what the oracle expects."""
    aspect = cast(Aspect, check.partition(".")[0])
    return Difference("oracle", kind, quantity, expected, observed, allowed, aspect, mark, check)


def gravity(kind: Kind) -> int:
    """0 for the gravest kind."""
    return list(KIND_WORDS).index(kind)


def gravest(differences: Iterable[Difference]) -> Difference:
    return min(differences, key=lambda difference: gravity(difference.kind))


def _shown(value: float | str | None) -> str:
    if value is None:
        return "none"
    return value if isinstance(value, str) else f"{value:.13g}"
