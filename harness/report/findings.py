"""A finding and a run in words, for every report."""

from collections import Counter

from harness.check.measures import matching_digits
from harness.check.verdict import shortcut_effect
from harness.values.fault import KIND_WORDS
from harness.values.finding import Finding
from harness.values.run import Run, spans
from harness.values.text import command, visible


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
    if reference := finding.case.reference:
        printed = reference.report.loglik
        found.append(matching_digits(printed.value, round(loglik, printed.decimals)))
    return min((count for count in found if count is not None), default=None)


def next_step(run: Run) -> str:
    """One command to go on with."""
    failures, options = run.failures, run.rerun.options
    if regressions := [finding for finding in failures if finding.verdict == "regression"]:
        worst = min(
            regressions, key=lambda finding: list(KIND_WORDS).index(finding.kind or "fault")
        )
        if run.changed and worst.build not in run.rerun.subjects:
            return command("bisect", None, *options)
        return run.rerun.command("run", worst.case.name, worst.build, "-v")
    programs = {word: None for f in failures for word in run.rerun.subjects.get(f.build, ())}
    return command("accept", None, *programs, *options, "--reason", "TEXT") if failures else ""


def details(run: Run, finding: Finding, most: int | None = None) -> list[str]:
    """The lines that explain one finding."""
    lines = [finding.fit.in_words()] if finding.fit else []
    differences = finding.unexcused or finding.differences
    if most is not None and len(differences) > most:
        # The first of each source says the most.
        firsts = {(d.against, d.kind): d for d in reversed(differences)}.values()
        chosen = [*reversed(firsts), *differences]
        shown = list(dict.fromkeys(chosen))[: max(most, len(firsts))]
        lines += [*map(str, shown), f"and {len(differences) - len(shown)} more (-v shows them)"]
    else:
        lines += map(str, differences)
    if finding.failed:
        lines.append(f"rerun: {run.rerun.command('run', finding.case.name, finding.build)}")
    return [visible(line) for line in lines]


def caveats(run: Run) -> list[str]:
    """What was compared less strictly, or not at all."""
    lines = []
    if banded := sum(finding.banded for finding in run.findings):
        lines.append(
            f"{banded} result(s) agree only within their rounding bands: "
            "this compiler or CPU is not the baselines'."
        )
    skipped = Counter(
        part
        for f in run.findings
        if f.review and f.fit and f.fit.status == "ok"
        for part in {_part(note) for note in f.review.unchecked}
    )
    if listed := ", ".join(f"{count} {part}" for part, count in skipped.most_common()):
        lines.append(f"Not checked by the oracle (-v says why): {listed}")
    if run.unreached:
        lines.append(
            f"Changed, and run by no case: {spans(run.unreached)}. Add a case that gets there."
        )
    return lines


def _part(note: str) -> str:
    """What kind of thing the oracle left unchecked."""
    what = note.partition(":")[0]
    kinds = {"everything": "fits", "maximum": "maxima", "standard errors": "sets of errors"}
    return next((kinds[word] for word in kinds if word in what), "minor outputs")


def shortcuts(run: Run) -> list[str]:
    gaps = {
        f.case.name: abs((f.review.exact_loglik or 0) - f.fit.loglik)
        for f in run.findings
        if f.fit and f.review and f.fit.loglik is not None and not f.review.objections
        if shortcut_effect(f.fit, f.review) and f.case.settings.likelihood != "approximate"
    }
    sizes = ", ".join(
        f"{name.rpartition('/')[2]} {gap:.2g}" for name, gap in list(gaps.items())[:8]
    )
    return [f"The engine's shortcuts move logL from exact in {len(gaps)} case(s): {sizes}"] * bool(
        gaps
    )
