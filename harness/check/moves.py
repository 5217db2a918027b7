"""Whether an answer moved between two releases, which need not report the same things."""

from msgspec import Struct
from msgspec.structs import replace

from harness.check.diff import diff
from harness.values.fault import Difference, Kind, gravest
from harness.values.fit import Fit

# Only later releases report these, or report them to all their digits.
_OF_THE_INTERFACE = ("gradient_norm", "scaled_gradient", "se_method")


class Move(Struct, frozen=True):
    """How one result differs between two engines."""

    case: str
    build: str
    kind: Kind
    before: str
    after: str
    differences: tuple[Difference, ...]


def move_between(case: str, build: str, before: Fit, after: Fit) -> Move | None:
    found = diff(_as_all_report(before), _as_all_report(after))
    if not found:
        return None
    return Move(case, build, gravest(found).kind, before.in_words(), after.in_words(), found)


def _as_all_report(fit: Fit) -> Fit:
    outputs = {name: value for name, value in fit.outputs.items() if not name.startswith("fit.")}
    return replace(fit, defaults={}, outputs=outputs, **dict.fromkeys(_OF_THE_INTERFACE))
