"""A finding and a run in words, for every report."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from harness.check.better_or_worse import is_exact
from harness.check.measures import matching_digits
from harness.report import changes
from harness.values.change import from_baselines
from harness.values.fault import KIND_WORDS, gravity
from harness.values.finding import Finding, Review
from harness.values.run import Run
from harness.values.text import command, visible

_SKIPS_SHOWN, _SHORTCUTS_SHOWN = 2, 8
_LINES_OF_A_CHANGE = 60  # `diff` shows them all


def headline(finding: Finding) -> str:
    """What kind of difference it is, and its records."""
    parts = [KIND_WORDS[finding.kind] if finding.kind else "", finding.note, *finding.bugs]
    return "; ".join(filter(None, parts))


def digits(finding: Finding) -> float | None:
    """Matching digits of logL: the fewer of those against the baseline and the reference."""
    if not finding.fit or finding.fit.loglik is None:
        return None
    loglik, found = finding.fit.loglik, []
    if finding.baseline and finding.verdict != "input_changed":
        found.append(matching_digits(finding.baseline.fit.loglik, loglik))
    reference = finding.case.reference
    if reference:
        printed = reference.report.loglik
        found.append(matching_digits(printed.value, round(loglik, printed.decimals)))
    return min((count for count in found if count is not None), default=None)


def next_step(run: Run) -> str:
    """One command to go on with, or nothing. It must lead somewhere else than this report."""
    failures = run.failures
    is_better = any(finding.verdict == "fixed" for finding in failures)
    is_refused = any(finding.obstacle for finding in failures)
    faulty = [finding for finding in failures if finding.to_file]
    if faulty and (is_refused or not is_better):
        return _step_for_a_fault(run, min(faulty, key=lambda f: gravity(f.kind or "fault")))
    if not failures or is_refused:  # the note of a broken reference says what to do
        return ""
    if not run.rerun.has_workspace:
        return command("init", "DIR", "--with-bank")
    return _accept_command(run)


def _step_for_a_fault(run: Run, worst: Finding) -> str:
    if run.changed and worst.baseline and worst.build not in run.rerun.subjects:
        return command("bisect", None, *run.rerun.options)
    if worst.bugs and run.filed:
        return command("bugs", "show", worst.bugs[0], *run.rerun.option("--workspace"))
    return ""


def _accept_command(run: Run) -> str:
    builds = [finding.build for finding in run.failures]
    named = [] if set(builds).issubset(run.rerun.accepted_by_default) else builds
    return run.rerun.command_on("accept", named, "--reason", "TEXT")


def details(run: Run, finding: Finding, most: int | None = None) -> list[str]:
    """The lines that explain one finding: all of them, or its first few differences."""
    lines = [finding.fit.in_words()] if finding.fit else []
    differences = finding.unexcused or finding.differences
    if most is None:
        for change in from_baselines([finding]):
            lines += changes.at_most(_LINES_OF_A_CHANGE, list(changes.details(change)))
        lines += [str(found) for found in differences if found.against != "baseline"]
    else:
        # The first of each source says the most.
        firsts = {(found.against, found.kind): found for found in reversed(differences)}.values()
        shown = list(dict.fromkeys([*reversed(firsts), *differences]))[: max(most, len(firsts))]
        lines += map(str, shown)
        more = len(differences) - len(shown)
        if more:
            lines.append(f"and {more} more (-v shows them)")
    if finding.failed:
        lines.append(f"rerun: {run.rerun.command('run', finding.case.name, finding.build)}")
    return [visible(line) for line in lines]


def skipped_checks(review: Review) -> list[str]:
    """One line for each reason."""
    by_reason = defaultdict(list)
    for code, reason in review.skipped().items():
        by_reason[reason].append(code)
    return [f"skipped {', '.join(codes)}: {reason}" for reason, codes in by_reason.items()]


def reviews_of_answers(run: Run) -> Iterator[tuple[Finding, Review]]:
    """Of the fits and scripts that gave an answer. Without one, every check is skipped anyway."""
    for finding in run.findings:
        has_answered = finding.fit and finding.fit.status in ("ok", "observed")
        if has_answered and finding.review:
            yield finding, finding.review


def caveats(run: Run) -> list[str]:
    """What was compared less strictly, or not at all."""
    lines = []
    banded = sum(finding.banded for finding in run.findings)
    if banded:
        lines.append(
            f"{banded} result(s) agree only within the wider tolerances for another platform: "
            "the baselines were made with another compiler or CPU."
        )
    skipped: Counter[str] = Counter()
    for _, review in reviews_of_answers(run):
        # The named checks of scripts are counted together.
        skipped.update(code.partition(" ")[0] for code in review.skipped())
    if skipped:
        commonest = dict(skipped.most_common(_SKIPS_SHOWN))
        listed = [f"{count} {code}" for code, count in commonest.items()]
        rest = skipped.total() - sum(commonest.values())
        if rest:
            listed.append(f"{rest} others")
        lines.append(f"Skipped checks (see -v): {', '.join(listed)}")
    general = sorted({bug for finding in run.findings for bug in finding.general_bugs})
    if general and not run.failures:
        lines.append(f"Known faults, expected wherever they show: {', '.join(general)}")
    return lines


def shortcuts(run: Run) -> list[str]:
    gaps = {}
    for finding, review in reviews_of_answers(run):
        assert finding.fit
        if finding.passed("fit.loglik") and is_exact(finding.fit, review) is False:
            gaps[finding.case.name] = abs((review.exact_loglik or 0) - (finding.fit.loglik or 0))
    if not gaps:
        return []
    shown = list(gaps.items())[:_SHORTCUTS_SHOWN]
    sizes = ", ".join(f"{name.rpartition('/')[2]} {gap:.2g}" for name, gap in shown)
    return [f"The engine's approximations make logL inexact in {len(gaps)} case(s): {sizes}"]
