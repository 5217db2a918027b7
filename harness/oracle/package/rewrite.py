"""The aspect `rewrite`: the .pre is the fitted model, reads back, and refits to its optimum."""

import math
from decimal import Decimal

from msgspec.structs import replace

from harness.errors import FileError
from harness.formats.inp import read_inp
from harness.oracle import arma
from harness.oracle.notes import Notes
from harness.oracle.package.fitted import Fitted
from harness.oracle.package.reading import has_admissible_seeds, same_model
from harness.oracle.review import GAIN_LIMIT
from harness.values.fault import Kind
from harness.values.model import Model
from harness.values.package import PackageCalls


def check(notes: Notes, fitted: Fitted, calls: PackageCalls) -> None:
    """Stops at the first objection: a wrong file would fail every later step as well."""
    file = notes.start("rewrite.file")
    text = file.value_of("write_pre", calls.write_pre)
    if text is None:
        return
    try:
        written = read_inp(text.encode(), "the .pre").model
    except FileError as error:
        file.wrong("written file", "readable", str(error), kind="fault", mark="unreadable")
        return
    expected = replace(_as_printed(fitted.model, written), forecast=None)
    if not same_model(file, expected, written, "written "):
        return
    refused = calls.refit.failure and not calls.refit.failure.fatal
    if refused and _is_on_the_boundary(written):
        found = "rounded onto a unit root"
        file.wrong("written estimates", "admissible", found, kind="fault", mark="unit_root")
        return
    reload = notes.start("rewrite.reload")
    again = reload.value_of("reload", calls.reload)
    if not again or not same_model(reload, written, again, "reloaded "):
        return
    refit = notes.start("rewrite.refit")
    loglik = refit.value_of("refit", calls.refit)
    if loglik is None:
        return
    optimum = fitted.result.loglik
    if optimum < loglik < math.inf and not fitted.result.converged:
        return  # the first search claimed no maximum, and a .pre is the way to continue it
    # Two searches that both pass the gradient test can end a few thousandths apart.
    if not abs(loglik - optimum) <= GAIN_LIMIT:
        kind: Kind = "higher_optimum" if loglik > optimum else "lower_optimum"
        refit.wrong("logL of the refit", optimum, loglik, GAIN_LIMIT, kind)


def _is_on_the_boundary(model: Model) -> bool:
    """Decimals that add up to one, such as 0.7263 and 0.2737, may not do so as doubles."""
    roots = map(arma.largest_root, arma.factor_polynomials(model, "ar").values())
    return not has_admissible_seeds(model) or max(roots, default=0) > 1 - 1e-12


def _as_printed(fitted: Model, written: Model) -> Model:
    """The fitted model, with each estimate as it was written where that is a fair rounding."""
    if written.parameter_names() != fitted.parameter_names():
        return fitted
    values = []
    for name, estimate, seed in zip(
        fitted.parameter_names(), fitted.seeds(), written.seeds(), strict=True
    ):
        # Trailing zeros are not seen here, so the format's own digits are the least.
        least = 6 if name.startswith(("omega", "mu")) else 4
        decimals = max(least, -int(Decimal(repr(seed)).as_tuple().exponent))
        values.append(seed if round(estimate, decimals) == seed else estimate)
    return fitted.seeded(values)
