"""What is wrong with a result, and what makes two wrong results the same fault."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, cast

from msgspec import Struct

from harness.values.checks import FAILURE_WORDS, NAMED_CHECK, NAMED_CHECK_CODE, SCRIPT
from harness.values.codes import SE_METHODS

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
    "wrong_value": "a value that an independent calculation contradicts",
    "higher_optimum": "a higher optimum",
    "other_estimates": "the same likelihood with different estimates or other values",
    "other_output": "the same fit with different output",
    "other_stop": "the same optimum with a different termcode or iteration count",
    "settings": "changed tolerances or defaults",
    "uncertainty": "only the standard errors or covariances changed",
    "interface": "the result has different fields",
}


_EXPECTED_BY = {
    "oracle": "but the oracle expects",
    "reference": "but the reference run has",
    "exact": "but the exact likelihood gives",
}
_FORECAST_FIELDS = (
    "level",
    "level_std",
    "diff1",
    "diff1_std",
    "seasonal_diff",
    "seasonal_diff_std",
)
# Baselines store these names, so only their display can change.
_QUANTITY_WORDS = {
    "logL at a nearby point": "logL, against the highest point nearby",
    "read.model": "the model that was read",
    "fit.searches": "logL of each search",
    "fit.converged": "Model.converged",
    "fit.restarts": "restarts",
    "se_method": "source of the standard errors",
    "placeholder_loglik": "loglik, with nothing free",
    "forecast.fuf_distance": "distance of forecast_fuf from forecast",
    **{
        f"forecast.fuf_distance[{place}]": f"distance of forecast_fuf from forecast, in {field}"
        for place, field in enumerate(_FORECAST_FIELDS, 2)  # the first value is a scale
    },
    "forecast.keeps_fit": "forecast_fuf keeps the standard errors",
    "rewrite.text": "the written .pre",
    "rewrite.model": "the model in the written .pre",
    "rewrite.seeds": "the estimates in the written .pre",
    "rewrite.loglik": "logL after refitting the written .pre",
    "report.text": "the .out report",
    "memory.leaks": "leaked blocks, by where they were allocated",
}


class Fault(NamedTuple):
    """What went wrong, apart from where. Two results have the same fault if these are equal."""

    check: str  # a code of `values.checks`
    aspect: Aspect
    kind: Kind
    mark: str = ""  # what tells it from others of its check: a signal, an exception or a field

    def __str__(self) -> str:
        if self.check.startswith(NAMED_CHECK_CODE):
            return f"a failed check ({self.check.removeprefix(NAMED_CHECK_CODE)})"
        words = FAILURE_WORDS.get(self.check)
        if not words:
            words = "a failure" if self.kind == "fault" and self.mark else KIND_WORDS[self.kind]
            if (self.aspect, self.kind) == ("script", "other_output"):
                return "a script case that returns different values"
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

    @property
    def is_objection(self) -> bool:
        """Whether it shows the result to be wrong, and not only to be another."""
        return self.against in ("oracle", "exact")

    def __str__(self) -> str:
        return self.described(_EXPECTED_BY.get(self.against, _EXPECTED_BY["reference"]))

    def described(self, lead: str) -> str:
        """As every command words it. `lead` says who expects otherwise, unless it is a change."""
        name = self.quantity_in_words()
        expected, observed = self._shown(self.expected), self._shown(self.observed)
        if self.kind == "interface":
            return f"fields of the result: {self.mark}"
        if self.check == SCRIPT:
            return f"observe() raised {observed}"
        if self.check.startswith(NAMED_CHECK_CODE):
            return f"{self.quantity}: {observed}"
        if self.diff:
            return f"{name_in_words(self.name)}: the text differs"
        if self.against != "baseline":
            return f"{name}: {observed}, {lead} {expected}{self._distance()}"
        if self.expected is None:
            return f"{name}: {observed} (new in this engine)"
        if self.observed is None:
            return f"{name}: {expected} (gone in this engine)"
        return f"{name}: {expected} → {observed}{self._distance()}"

    def quantity_in_words(self) -> str:
        index = self.quantity.removeprefix(self.name)
        return _QUANTITY_WORDS.get(self.quantity) or name_in_words(self.name) + index

    def _shown(self, value: float | str | None) -> str:
        if value is None or isinstance(value, str):
            return "none" if value is None else value
        if self.quantity == "se_method":
            return SE_METHODS.get(int(value), f"{value:g}")
        return f"{value:.13g}"

    def _distance(self) -> str:
        if not (isinstance(self.expected, float) and isinstance(self.observed, float)):
            return ""
        distance = self.observed - self.expected
        # The tolerance says nothing of a change that is far beyond it.
        if self.against == "baseline" and abs(distance) > 1000 * self.allowed:
            return f" (by {distance:+.2g})"
        return f" (off by {distance:+.2g}, allowed {self.allowed:.2g})" if self.allowed else ""


def name_in_words(name: str) -> str:
    if name.startswith(NAMED_CHECK):
        return f"the check `{name.removeprefix(NAMED_CHECK)}`"
    return _QUANTITY_WORDS.get(name, name)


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
