"""All that the package's calls gave beyond the fit, as the named outputs of a result."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import asdict, astuple, replace

from harness import storage
from harness.values.fit import PRE_FILE, REPORT, Fit, Output
from harness.values.model import Model
from harness.values.package import STEPS, Forecast, PackageCalls, Probe, Result, Step

Entries = Iterator[tuple[str, Output]]
_ROWS_KEPT = 2


def outputs(fit: Fit, calls: PackageCalls, model: Model) -> dict[str, Output]:
    """`model` is the file's, as our own reader understands it."""
    found: dict[str, Output] = {}
    for name, aspect in STEPS.items():
        failure = getattr(calls, name).failure
        if failure:
            found[f"{aspect}.{name}_failure"] = str(failure)
    loaded = calls.load.value
    if loaded:
        found["read.model"] = _departures(model, loaded)
    if fit.status == "invalid":
        return found  # what follows from such a fit is not judged, and need not be repeatable
    found.update(messages((aspect, getattr(calls, name)) for name, aspect in STEPS.items()))
    result = calls.fit.value
    if result:
        found.update(_of_result(fit, result, calls.fit.has_warned))
    found.update(_of_forecasts(calls.forecast.value, calls.forecast_fuf.value))
    if calls.kept_fit.value and result and any(result.std_errors):
        found["forecast.keeps_fit"] = "yes"
    if calls.write_fuf_out.value:
        found["forecast.text"] = calls.write_fuf_out.value.text
    reloaded = calls.reload.value
    if reloaded:
        found["rewrite.model"] = _departures(_unseeded(model), _unseeded(reloaded))
        found["rewrite.seeds"] = _stored(reloaded.seeds())
    if calls.refit.value is not None:
        found["rewrite.loglik"] = _stored([calls.refit.value])
    if calls.write_pre.value is not None:
        found[PRE_FILE] = _without_the_data(calls.write_pre.value)
    if calls.write_out.value is not None:
        found[REPORT] = calls.write_out.value
    return found


def messages(steps: Iterable[tuple[str, Step[Any]]]) -> dict[str, Output]:
    """What these calls warned of and printed, by their aspects."""
    lines: dict[str, list[str]] = defaultdict(list)
    for aspect, step in steps:
        lines[f"{aspect}.warnings"] += step.warnings
        lines[f"{aspect}.library_warnings"] += step.library_warnings
        lines[f"{aspect}.stdout"] += step.printed
    return {name: "\n".join(said) for name, said in lines.items() if said}


def proof_outputs(probe: Probe) -> dict[str, Output]:
    """Only what is out of the ordinary, so that a new version number changes nothing."""
    facts: dict[str, Output] = {}
    if probe.version != probe.metadata_version:
        facts["package.version"] = probe.version or "none"
    if probe.claimed_engine not in ("", probe.engine):
        facts["package.claimed_engine"] = probe.claimed_engine
    if probe.engine != "c":
        says_so = "python" in probe.said.lower()
        facts["package.engine"] = "python, said" if says_so else "python, silent"
    if probe.arithmetic:
        facts["package.arithmetic"] = probe.arithmetic
    if probe.broken:
        facts["package.broken"] = ", ".join(probe.broken)
    return facts


def _of_result(fit: Fit, result: Result, has_warned: bool) -> Entries:
    unconverged = "no" if has_warned else "no, without a warning"
    yield "fit.converged", "yes" if result.converged else unconverged
    if result.restarts is not None:
        yield "fit.restarts", str(result.restarts)
    if not result.extension_loaded:
        yield "fit.engine", "python"
    searches = _deciding_searches(result)
    if len(searches) > 1:
        yield "fit.searches", _stored(search.loglik for search in searches)
    search = result.kept_search()
    if not search:
        yield "fit.searches", "not seen"
    elif fit.status == "ok":
        if search.estimates != result.estimates:
            yield "fit.estimates_before_inversion", _stored(search.estimates)
        if fit.std_errors and search.std_errors != result.std_errors:
            yield "fit.std_errors_before_inversion", _stored(search.std_errors)
    if fit.status == "nothing_free":
        yield "fit.sigma2", _stored([result.sigma2])
        yield "fit.criteria", _stored([result.aic, result.bic])
        yield "fit.residuals", _stored(result.residuals)


def _deciding_searches(result: Result) -> tuple[Result, ...]:
    """Those up to the one kept and, if it did not converge, the next. Later ones only check it."""
    kept = result.kept_search()
    if not kept:
        return result.searches
    return result.searches[: result.searches.index(kept) + (1 if result.converged else 2)]


def _of_forecasts(forecast: Forecast | None, from_fuf: Forecast | None) -> Entries:
    first = forecast or from_fuf
    if not first:
        return
    for name, values in asdict(first).items():
        yield f"forecast.{name}", _stored(values)
    if from_fuf:
        for name, values in asdict(from_fuf).items():
            yield f"forecast.fuf.{name}", _stored(values)
        # The two should be the same, so their distances do. The 1 is the scale of comparison.
        distances = map(_distance, astuple(first), astuple(from_fuf))
        yield "forecast.fuf_distance", _stored([1.0, *(round(gap, 12) for gap in distances)])


def _distance(first: tuple[float, ...], second: tuple[float, ...]) -> float:
    """The largest difference, as a share of the largest value."""
    if list(map(math.isfinite, first)) != list(map(math.isfinite, second)):
        return math.inf
    pairs = [pair for pair in zip(first, second, strict=True) if math.isfinite(pair[0])]
    size = max((abs(value) for pair in pairs for value in pair), default=0.0)
    return max(abs(a - b) for a, b in pairs) / size if size else 0.0


def _departures(ours: Model, theirs: Model) -> str:
    """The package's model, as the fields in which it is not ours. That leaves out the data."""
    # The package keeps no name for a regressor.
    ours = replace(ours, inputs=tuple(replace(entry, name="") for entry in ours.inputs))
    lines = [
        f"{field}: {msgspec.json.encode(value).decode()}"
        for field, value in asdict(theirs).items()
        if value != getattr(ours, field)
    ]
    return "\n".join(lines) or "as in the input"


def _without_the_data(pre_file: str) -> str:
    """A .pre ends with the whole series, which may not be ours to copy.

    Its first rows show the layout, and `rewrite.model` shows any value that is not the input's.
    """
    lines = pre_file.split("\n")
    titles = [number for number, line in enumerate(lines) if line.startswith("**")]
    end = max(titles, default=len(lines)) + 1 + _ROWS_KEPT
    rest = "\n".join(lines[end:])
    if not rest:
        return pre_file
    digest = storage.sha256(rest.encode(errors="replace"))[:16]
    return "\n".join([*lines[:end], f"(and {len(rest.splitlines())} more rows, sha256 {digest})"])


def _unseeded(model: Model) -> Model:
    return model.seeded([0.0] * len(model.seeds()))


def _stored(values: Iterable[float]) -> tuple[float | str, ...]:
    """Eleven digits: a thousandth of what a comparison allows."""
    return tuple(float(f"{v:.11g}") if math.isfinite(v) else repr(v) for v in values)
