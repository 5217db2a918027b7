"""What a baseline keeps of the package's calls: little, but enough to settle every check of it."""

import hashlib
import math
from collections.abc import Iterable, Iterator

from msgspec.structs import asdict, astuple

from harness.values.fit import Fit, Output
from harness.values.model import Model
from harness.values.package import STEPS, Forecast, PackageCalls, Probe, Result

Entries = Iterator[tuple[str, Output]]


def outputs(fit: Fit, calls: PackageCalls) -> dict[str, Output]:
    found: dict[str, Output] = {}
    for name, aspect in STEPS.items():
        if failure := getattr(calls, name).failure:
            found[f"{aspect}.{name}_failure"] = f"{failure} {failure.function}".strip()
    if model := calls.load.value:
        found["read.model"] = _model_digest(model)
    if fit.status == "invalid":
        return found  # what follows from such a fit is not judged, and need not be repeatable
    if result := calls.fit.value:
        found.update(_of_result(fit, result))
    found.update(_of_forecasts(calls.forecast.value, calls.forecast_fuf.value))
    # Absent where they are lost, as it is in the baselines from before this was looked at.
    if calls.kept_fit.value and result and any(result.std_errors):
        found["forecast.keeps_fit"] = "yes"
    if (text := calls.write_pre.value) is not None:
        found["rewrite.printed"] = text_digest(text)
    if model := calls.reload.value:
        found["rewrite.model"] = _model_digest(model.seeded([0.0] * len(model.seeds())))
        found["rewrite.printed_seeds"] = text_digest(repr(model.seeds()))
    if calls.refit.value is not None:
        found["rewrite.loglik"] = _stored([calls.refit.value])
    if (text := calls.write_out.value) is not None:
        found["report.printed"] = text_digest(text)
    return found


def proof_outputs(probe: Probe) -> dict[str, Output]:
    """Only what is out of the ordinary, so that a new version number changes nothing."""
    facts = {
        "version": probe.version != probe.metadata_version and (probe.version or "none"),
        "claimed_engine": probe.claimed_engine not in ("", probe.engine) and probe.claimed_engine,
        "engine": probe.engine != "c"
        and f"python, {'said' if 'python' in probe.said.lower() else 'silent'}",
        "arithmetic": probe.arithmetic,
        "broken": ", ".join(probe.broken),
    }
    return {f"package.{name}": fact for name, fact in facts.items() if fact}


def _of_result(fit: Fit, result: Result) -> Entries:
    unwarned = "no" if result.warned else "no, without a warning"
    yield "fit.converged", "yes" if result.converged else unwarned
    if result.restarts is not None:
        yield "fit.restarts", str(result.restarts)
    if not result.extension_loaded:
        yield "fit.engine", "python"
    if len(result.searches) > 1:
        yield "fit.searches", _stored(search.loglik for search in result.searches)
    if not (search := result.kept_search()):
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


def _of_forecasts(forecast: Forecast | None, second: Forecast | None) -> Entries:
    if not (first := forecast or second):
        return
    yield from ((f"forecast.{name}", _stored(values)) for name, values in asdict(first).items())
    if second:
        # The two should be the same, so their distances do. The 1 is the scale of comparison.
        distances = map(_distance, astuple(first), astuple(second))
        yield "forecast.fuf_distance", _stored([1.0, *(round(gap, 12) for gap in distances)])


def _distance(first: tuple[float, ...], second: tuple[float, ...]) -> float:
    """The largest difference, as a share of the largest value."""
    if list(map(math.isfinite, first)) != list(map(math.isfinite, second)):
        return math.inf
    pairs = [pair for pair in zip(first, second, strict=True) if math.isfinite(pair[0])]
    size = max((abs(value) for pair in pairs for value in pair), default=0.0)
    return max(abs(a - b) for a, b in pairs) / size if size else 0.0


def _model_digest(model: Model) -> str:
    labels = (model.dated, model.name, model.bands, model.forecast)
    return text_digest(f"{model.digest()} {labels!r}")


def _stored(values: Iterable[float]) -> tuple[float | str, ...]:
    """Eleven digits: a thousandth of what a comparison allows."""
    return tuple(float(f"{v:.11g}") if math.isfinite(v) else repr(v) for v in values)


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
