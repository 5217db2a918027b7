"""Name the known faults that a result shows, so that its owner need not search the records."""

from collections.abc import Iterator, Sequence

import numpy as np

from harness.bugs.fix import has_patch
from harness.bugs.store import Store
from harness.check.better_or_worse import GAP_THAT_MATTERS, is_exact
from harness.oracle.likelihood import Likelihood
from harness.oracle.noise import ENGINE, EXACT
from harness.values.finding import Finding
from harness.values.text import command

# The engine's shortcuts that can move logL, with the records that describe them.
_SHORTCUTS = {
    "response_lags": ("cuts the response of δ(B) at 40 lags", "BUG-8008"),
    "closing_march": ("leaves Easter out of the series' last March", "BUG-8016"),
    "exact_easter": ("dates Easter by a rule for the years 1900 to 2099", "BUG-8066"),
}
_NOTHING_FREE = ("computes no likelihood when nothing is free", "BUG-8007")


def known_faults(
    store: Store, finding: Finding, shortcuts: Sequence[tuple[str, str]]
) -> Iterator[str]:
    """One line for each. `shortcuts` are its `costly_shortcuts`."""
    verb = "This is the failure of" if len(finding.similar_bugs) == 1 else "This may be"
    for bug in finding.similar_bugs:
        yield f"{verb} {_described(store, bug)}"
    for words, bug in shortcuts:
        yield f"logL is not exact, since the engine {words}."
        if bug:
            yield f"This is {_described(store, bug)}"


def costly_shortcuts(finding: Finding) -> list[tuple[str, str]]:
    """Those that alone move this logL, in words and with their records."""
    fit, review = finding.fit, finding.review
    if not (fit and review) or is_exact(fit, review) is not False:
        return []
    if fit.status == "nothing_free" and fit.returned_loglik == 0:
        return [_NOTHING_FREE]
    if not finding.passed("fit.loglik"):  # then the engine's formula is not known
        return []
    model, point = finding.case.request().model, np.array([fit.estimates])
    costly = []
    for name in _SHORTCUTS:
        if name in model.shortcuts() and name not in review.dropped:
            conventions = EXACT._replace(**{name: getattr(ENGINE, name)})
            (loglik,), _ = Likelihood(model, conventions).evaluate(point)
            if abs(loglik - review.exact_loglik) > GAP_THAT_MATTERS:
                costly.append(_SHORTCUTS[name])
    return costly


def _described(store: Store, bug: str) -> str:
    records = (record for record in store.holding(bug).records() if record.id == bug)
    record = next(records, None)
    if not record:
        return f"{bug}."
    patch = f" Its patch: {command('bugs', 'show', bug, '--patch')}" if has_patch(record) else ""
    return f"{bug}: {record.get('title')}.{patch}"
