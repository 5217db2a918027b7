"""How many digits of a fit survive other rounding."""

from collections.abc import Sequence

from msgspec import Struct

from harness.check.measures import matching_digits
from harness.values.fit import Fit
from harness.values.model import Model


class TrustedDigits(Struct, frozen=True):
    """Significant digits, by quantity."""

    refits: int
    other_outcomes: int  # refits with another status or termcode
    loglik: int
    estimates: dict[str, int]
    std_errors: dict[str, int]


def trusted_digits(model: Model, fit: Fit, refits: Sequence[Fit]) -> TrustedDigits:
    """The fewest significant digits that any refit shares with the fit."""

    def fewest(value: float | None, others: Sequence[float | None]) -> int:
        return int(min(matching_digits(value, other) or 0 for other in others))

    def by_name(quantity: str) -> dict[str, int]:
        columns = [getattr(refit, quantity) for refit in refits]
        values = zip(model.parameter_names(), getattr(fit, quantity), strict=False)
        digits = {}
        for index, (name, value) in enumerate(values):
            refitted = [column[index] if column else None for column in columns]
            digits[name] = fewest(value, refitted)
        return digits

    return TrustedDigits(
        refits=len(refits),
        other_outcomes=sum((r.status, r.termcode) != (fit.status, fit.termcode) for r in refits),
        loglik=fewest(fit.loglik, [refit.loglik for refit in refits]),
        estimates=by_name("estimates"),
        std_errors=by_name("std_errors"),
    )
