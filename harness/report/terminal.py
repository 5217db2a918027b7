"""A run in the terminal."""

from collections.abc import Sequence

from harness.report import changes, faults, findings
from harness.report.console import STYLES, number, outline, paragraph, say, table
from harness.values.build import Provenance
from harness.values.change import from_baselines
from harness.values.fault import name_in_words
from harness.values.finding import Finding
from harness.values.run import Run

_GROUPS = 12
_DETAILED = 2  # the gravest
_FILES = 3
_CANDIDATES = 3  # a longer list of records is no hint
_LINES = 8  # of a text that changed


def tolerance_rows(builds: Sequence[Provenance]) -> list[list[str]]:
    return [
        ["word size", *(f"{b.arithmetic.word_bits or '?'} bits" for b in builds)],
        *(
            [name, *(number(getattr(build, name) or None, ".6g") for build in builds)]
            for name in ("macheps", "gradtol", "steptol")
        ),
        ["compiler", *(" ".join((build.compiler, *build.flags)) for build in builds)],
        ["back end", *(" + ".join(filter(None, (b.backend, b.emulator))) for b in builds)],
    ]


def show_run(run: Run, verbose: bool = False, notes: Sequence[str] = ()) -> None:
    """Failures come last, by fault. The rows behind them are for -v."""
    _show_builds(run, verbose)
    width = max((len(finding.build) for finding in run.findings), default=0)
    for finding in sorted(run.findings, key=lambda finding: finding.failed) if verbose else ():
        _show_finding(run, finding, width)
    for line in (*(findings.shortcuts(run) if verbose else ()), *findings.caveats(run), *notes):
        paragraph(line)
    if not (groups := faults.groups(run)):
        return
    say()
    if slighter := [finding for group in groups[:-_GROUPS] for finding in group.findings]:
        hidden = len(groups) - _GROUPS
        paragraph(f"{hidden} less severe kind(s), which -v shows: {changes.where(slighter)}")
    for group in groups[-_GROUPS:]:
        _show_group(group, detailed=any(group is other for other in groups[-_DETAILED:]))
    if (worst := groups[-1].findings[0]).is_suspect:
        paragraph(f"  rerun: {run.rerun.command('run', worst.case.name, worst.build)}")
    say()
    for line in run.recognised:
        paragraph(line)
    if run.changed:
        more = f" and {len(run.changed) - _FILES} more" if len(run.changed) > _FILES else ""
        paragraph(f"Changed since {run.base}: {', '.join(run.changed[:_FILES])}{more}")
    for line in run.filed:
        paragraph(line)
    if step := findings.next_step(run):
        paragraph(f"Next: {step}")


def _show_builds(run: Run, verbose: bool) -> None:
    if not (builds := run.builds):
        return
    say(f"engine {builds[0].engine}, {builds[0].hash_in_words(16)}", "bold")
    rows = [
        row
        for row in tolerance_rows(builds)
        if verbose or (row[0] in ("macheps", "gradtol", "steptol") and {*row[1:]} != {"-"})
    ]
    if rows and (verbose or run.failures):
        table(["", *(build.build for build in builds)], rows)


def _show_group(group: faults.Group, detailed: bool) -> None:
    worst = group.findings[0]
    candidates = sorted({bug for f in group.findings for bug in f.similar_bugs})
    similar = " or ".join(candidates) if len(candidates) <= _CANDIDATES else ""
    title = f"{group.title}; see {similar}" if similar and not detailed else group.title
    paragraph(title, "bold yellow" if worst.verdict == "fixed" else "bold red")
    if similar and detailed:
        paragraph(f"  on other cases, this check fails because of {similar}")
    quantities = changes.by_quantity(from_baselines(group.findings))
    unsure = [name_in_words(q.name) for q in quantities if not q.is_ever_confirmed]
    if unsure and worst.verdict == "fixed":
        paragraph(f"  also changed, and no independent check covers it: {', '.join(unsure)}")
    if not detailed:
        return
    paragraph(
        f"  {'worst' if len(group.findings) > 1 else 'in'}: {worst.case.name} on {worst.build}"
    )
    if lead := faults.leading(worst):
        paragraph(f"  {lead}")
        for quantity in quantities:
            if lead.diff and quantity.name == lead.name:
                lines = changes.at_most(_LINES, changes.examples(quantity))
                outline(f"    {line}" for line in lines)
        objections = (d for d in worst.unexcused if d.against == "oracle" != lead.against)
        for objection in [d for d in objections if d.quantity != "status"][:1]:
            paragraph(f"  {objection}")
    if worst.verdict == "regression" and worst.note and worst.is_suspect:
        paragraph(f"  {worst.note}")


def _show_finding(run: Run, finding: Finding, width: int) -> None:
    digits = findings.digits(finding)
    matching = "" if digits is None else f"{int(digits)} digits"
    about = "; ".join(filter(None, (matching, findings.headline(finding))))
    row = f"{finding.verdict:<10} {finding.build:<{width}} {finding.case.name}"
    say(f"{row}  ({about})" if about else row, STYLES.get(finding.verdict, "red"))
    lines = findings.details(run, finding)
    if finding.fit:
        lines += finding.case.notices
        if finding.review:
            lines += findings.skipped_checks(finding.review)
        if finding.banded and finding.baseline and finding.baseline.band:
            lines.append(f"within its wider tolerance: {finding.baseline.band.reason}")
    for line in lines:
        say(f"    {line}")
