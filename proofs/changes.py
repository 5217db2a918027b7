"""May a patch change this result? Only where its record's check failed, or for the better."""

from collections.abc import Collection, Iterator

from msgspec.structs import replace

from harness.check.accuracy import gain_in_accuracy
from harness.check.bands import disturbed, measure_band
from harness.check.better_or_worse import improvement, is_exact, obstacle
from harness.check.diff import SAME_OPTIMUM, USUAL_ROUNDING, diff
from harness.check.evidence import Comparison, Evidence
from harness.subjects.subject import Subject
from harness.values.checks import EXACT
from harness.values.fault import Aspect, Difference, Fault, gravest
from harness.values.finding import Acceptance, Band, Baseline, CaseInput
from harness.values.fit import SHORTFALL, Fit

# All else is computed from the model that was read and from its fit.
_SOURCES: tuple[Aspect, ...] = ("read", "fit")
# Our driver watches the searches inside `Model.fit`. A user never sees these.
_INTERNAL = ("fit.searches", "fit.estimates_before_inversion", "fit.std_errors_before_inversion")


def _changes(before: Fit, after: Fit, band: Band = USUAL_ROUNDING) -> list[Difference]:
    """The oracle cannot tell whether a change within the band is for the better."""
    ignored = list(_INTERNAL)
    if _warnings_of_the_file(before) == _warnings_of_the_file(after):
        # The refit starts at the optimum, where the seeds' last digits decide whether it freezes
        # and warns. Its logL is still compared, and so are the warnings of the first fit.
        ignored.append("rewrite.warnings")
    return [found for found in diff(before, after, band) if found.name not in ignored]


def _warnings_of_the_file(fit: Fit) -> list[str]:
    return [*fit.calls.write_pre.warnings, *fit.calls.reload.warnings] if fit.calls else []


def objections_to_change(
    before: Evidence, after: Evidence, claimed: Collection[str], faults: Collection[Fault]
) -> Iterator[tuple[Aspect, str]]:
    """Each aspect needs its own reason, or a mended report would excuse any change of the fit.

    `claimed` has the checks that the patch's records expect to fail, and `faults` what `hunt`
    finds in the unpatched result.
    """
    changes = _changes(before.fit, after.fit)
    for aspect in dict.fromkeys(found.aspect for found in changes):
        objections = [f for f in before.review.objections if f.aspect in (aspect, *_SOURCES)]
        failed = {found.check for found in objections}
        if is_exact(before.fit, before.review) is False:
            failed.add(EXACT)
        if failed.intersection(claimed):
            continue
        evidence = _against(before, objections, after)
        loss = obstacle(evidence, changes)
        if loss:
            yield aspect, loss
            continue
        better = improvement(evidence, after.review.checks()) or gain_in_accuracy(evidence)
        if better or _searched_further(before.fit, after):
            continue
        if not _is_hidden(aspect, before, claimed, faults):
            worst = gravest(found for found in changes if found.aspect == aspect)
            yield aspect, f"it changes, and is no better: {worst}"


def _is_hidden(
    aspect: Aspect, before: Evidence, claimed: Collection[str], faults: Collection[Fault]
) -> bool:
    """Whether the record's check could not pass or fail, since another fault came first."""
    own = {check for check in claimed if check.startswith(f"{aspect}.")}
    is_wrong_already = any(fault.aspect in (aspect, *_SOURCES) for fault in faults)
    return is_wrong_already and bool(own.difference(before.review.passed))


def _searched_further(before: Fit, after: Evidence) -> bool:
    """Whether a search that had failed now converges, or at least ends higher."""
    now, passed = after.fit, after.review.passed
    if before.converged or before.loglik is None or now.loglik is None:
        return False
    if now.converged and "fit.maximum" in passed:
        return True
    # The package also counts a frozen search as converged, if its gradient is small.
    words = [fit.outputs.get("fit.converged") for fit in (before, now)]
    if words == ["no", "yes"] and "fit.converged" in passed:
        return True
    return "fit.loglik" in passed and now.loglik > before.loglik + SAME_OPTIMUM


def _against(before: Evidence, objections: list[Difference], after: Evidence) -> Evidence:
    """The unpatched result takes the place of a baseline, so that `accept`'s rules apply."""
    baseline = Baseline(
        accepted=Acceptance(reason="", date="", engine="", engine_sha256=before.engine_sha256),
        platform="",
        input=CaseInput(digest=before.case.digest(), file_sha256=""),
        fit=before.fit,
        review=replace(before.review, objections=tuple(objections)),
    )
    return replace(after, stored=baseline, comparison=Comparison(diff(before.fit, after.fit)))


def rounding_explains(unpatched: Subject, before: Evidence, after: Fit, aspect: Aspect) -> bool:
    """Whether logL barely moves, or the data's last bits move the unpatched fit as far."""
    fit = before.fit
    moved = {found.aspect for found in _changes(fit, after)}
    if "fit" not in moved or not fit.status == after.status == "ok":
        return False
    if fit.converged and after.converged and 0 < _distance(fit, after) <= SAME_OPTIMUM:
        return True
    requests = disturbed(before.case.request(), unpatched.nudges)
    refits = unpatched.fit(list(filter(unpatched.supports, requests)))
    if any(_distance(fit, refit) > SHORTFALL for refit in refits):
        return True
    beyond_the_band = _changes(fit, after, measure_band(fit, refits) or USUAL_ROUNDING)
    return all(found.aspect != aspect for found in beyond_the_band)


def _distance(one: Fit, other: Fit) -> float:
    if one.loglik is None or other.loglik is None:
        return 0.0
    return abs(one.loglik - other.loglik)
