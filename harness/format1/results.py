"""Format 1 kept only a hash of each text, and nothing of some quantities.

So an old result is completed from today's before the two are compared. Where a hash is that of
today's text, the text is known. What was never stored is taken as it is today, and that is listed.
"""

import hashlib

import msgspec
from msgspec.structs import replace

from harness.check.diff import USUAL_ROUNDING
from harness.check.measures import OTHER_WORDS
from harness.format1.pins import Pin, script_mark
from harness.format1.sums import has_sums_of
from harness.values.finding import EVERY, Band, Baseline
from harness.values.fit import LEAKS, PRE_FILE, REPORT, SCRIPT_FAILURE, Fit, Output
from harness.values.model import Model
from harness.values.outcome import Gap
from harness.values.package import STEPS, PackageCalls
from harness.values.text import FOREIGN_WORDS, is_same_answer

IN_PART = Gap(
    "case(s) were compared only in part",
    "their baselines are of format 1, which lacks some outputs",
    "Run `fue-harness accept --reason TEXT` on an engine that you trust.",
    "stated",
)
# The outputs that were hashes, with the names that they have now.
_HASHED = {
    "read.model": "read.model",
    "rewrite.model": "rewrite.model",
    "rewrite.printed_seeds": "rewrite.seeds",
    "rewrite.printed": PRE_FILE,
    "report.printed": REPORT,
}
_MESSAGES = (".warnings", ".library_warnings", ".stdout", ".exception")


def completed_baseline(baseline: Baseline, today: Fit) -> Baseline:
    assert baseline.format1
    fit = completed(baseline.fit, today)
    before = completed(baseline.before, today) if baseline.before else None
    if baseline.format1.pin:
        if has_sums_of(msgspec.convert(baseline.format1.pin, Pin), fit, today):
            fit = today.stored()
        else:
            lost = "another result, of which 0.1.0 kept only sums"
            fit = replace(fit, outputs=fit.outputs | {"report.expected": lost})
    return replace(baseline, fit=fit, before=before, band=_widened(baseline.band, fit))


def completed_claim(claimed: Fit, band: Band, today: Fit) -> tuple[Fit, Band]:
    """The same for a result in an audit bundle."""
    fit = completed(claimed, today)
    return fit, _widened(band, fit) or band


def _widened(band: Band | None, fit: Fit) -> Band | None:
    """Rounding on another platform changes a hash altogether, so there it proves nothing."""
    unknown = [name for name in (REPORT, PRE_FILE) if _is_unknown(fit.outputs.get(name))]
    if not unknown:
        return band
    band = band or USUAL_ROUNDING
    return replace(band, widths=band.widths | dict.fromkeys(unknown, OTHER_WORDS))


def is_whole(old: Fit, today: Fit) -> bool:
    """Whether format 1 kept all of such a result. It did for the core, but for its leaks."""
    is_of_the_core = not today.calls and SCRIPT_FAILURE not in today.outputs
    return is_of_the_core and today.outputs.keys() <= old.outputs.keys()


def completed(old: Fit, today: Fit) -> Fit:
    if len(old.estimates) == len(today.parameters):
        old = replace(old, parameters=today.parameters)
    if old.status != today.status:
        return old
    if not old.outputs:  # 0.1.0 stored none
        return replace(old, outputs=today.outputs)
    if old.message == today.message.removesuffix(FOREIGN_WORDS):  # d28794c did not say whose
        old = replace(old, message=today.message)

    hashes = _hashes(today.calls) if today.calls else {}
    outputs: dict[str, Output] = {}
    for name, value in old.outputs.items():
        if name in _HASHED:
            is_same = value == hashes.get(name) and _HASHED[name] in today.outputs
            outputs[_HASHED[name]] = today.outputs[_HASHED[name]] if is_same else _unknown(value)
        elif _is_same_failure(name, str(value), today):
            outputs[name] = today.outputs[name]
        else:
            outputs[name] = value
    for name, value in today.outputs.items():
        if name not in outputs and _was_never_stored(name, old, today):
            outputs[name] = value
    return replace(old, outputs=outputs)


def _was_never_stored(name: str, old: Fit, today: Fit) -> bool:
    if name == LEAKS:
        return old.leaked_blocks == today.leaked_blocks
    if name == REPORT:  # the package's was kept as a hash, and a ready-made program's not at all
        return not today.calls
    if name.startswith("script."):
        return today.status == "raised" or name.endswith(" (index)")
    return name.startswith(("forecast.fuf.", "forecast.text")) or name.endswith(_MESSAGES)


def _is_same_failure(name: str, old: str, today: Fit) -> bool:
    """A failure was stored with the function that raised it."""
    if name == SCRIPT_FAILURE:
        return script_mark(old) in (EVERY, today.outputs.get(name))
    for step, aspect in STEPS.items():
        failure = today.calls and getattr(today.calls, step).failure
        if failure and name == f"{aspect}.{step}_failure":
            words = old.removesuffix(f" {failure.function}") if failure.function else old
            unmarked = str(failure).removesuffix(FOREIGN_WORDS)
            return is_same_answer(words, str(failure)) or words.strip() == unmarked.strip()
    return False


def _hashes(calls: PackageCalls) -> dict[str, str]:
    hashes = {}
    if calls.load.value:
        hashes["read.model"] = _model_hash(calls.load.value)
    model = calls.reload.value
    if model:
        hashes["rewrite.model"] = _model_hash(model.seeded([0.0] * len(model.seeds())))
        hashes["rewrite.printed_seeds"] = _hash(repr(model.seeds()))
    if calls.write_pre.value is not None:
        hashes["rewrite.printed"] = _hash(calls.write_pre.value)
    if calls.write_out.value is not None:
        hashes["report.printed"] = _hash(calls.write_out.value)
    return hashes


def _model_hash(model: Model) -> str:
    labels = (model.dated, model.name, model.bands, model.forecast)
    return _hash(f"{model.digest()} {labels!r}")


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _unknown(digest: Output) -> str:
    return f"(format 1 kept only its hash, {digest})"


def _is_unknown(output: Output | None) -> bool:
    return str(output).startswith("(format 1 kept only")
