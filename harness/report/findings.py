"""A finding and a run in words, for every report."""

from harness.check.measures import matching_digits
from harness.check.verdict import shortcut_effect
from harness.values.fault import KIND_WORDS
from harness.values.finding import Finding
from harness.values.run import Run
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


def next_step(run: Run, finding: Finding) -> str:
    if finding.verdict == "fixed":
        program = run.rerun.subjects.get(finding.build, ())
        return command("bugs close", finding.bugs[0], *program, *run.rerun.options)
    if finding.verdict in ("new", "input_changed", "missing") and not finding.unexplained:
        return run.rerun.command("accept", finding.case.name, finding.build, "--reason", "TEXT")
    return ""


def details(run: Run, finding: Finding, most: int | None = None) -> list[str]:
    """The lines that explain one finding."""
    lines = [finding.fit.in_words()] if finding.fit else []
    differences = finding.differences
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
        lines += [f"then:  {step}"] if (step := next_step(run, finding)) else []
    return [visible(line) for line in lines]


def caveats(run: Run) -> list[str]:
    """What was compared less strictly, or not at all."""
    lines = []
    if banded := sum(finding.banded for finding in run.findings):
        lines.append(
            f"{banded} result(s) agree only within their rounding bands: "
            "this compiler or CPU is not the baselines'."
        )
    reviewed = [(f, f.fit, f.review) for f in run.findings if f.fit and f.review]
    if partly := sum(bool(review.unchecked) for _, fit, review in reviewed if fit.status == "ok"):
        lines.append(f"The oracle could not check all of {partly} result(s): `run -v` says why.")
    gaps = {
        finding.case.name: abs((review.exact_loglik or 0) - fit.loglik)
        for finding, fit, review in reviewed
        if fit.loglik is not None and shortcut_effect(fit, review) and not review.objections
        if finding.case.settings.likelihood != "approximate"
    }
    if gaps:
        sizes = ", ".join(
            f"{name.rpartition('/')[2]} {gap:.2g}" for name, gap in list(gaps.items())[:8]
        )
        lines.append(f"The engine's shortcuts move logL from exact in {len(gaps)} case(s): {sizes}")
    return lines
