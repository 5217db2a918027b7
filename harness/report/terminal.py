"""A run in the terminal."""

from collections.abc import Iterator, Sequence

from harness.report import changes, faults, findings
from harness.report.console import STYLES, number, outline, paragraph, say, table
from harness.values.build import Provenance
from harness.values.change import from_baselines
from harness.values.fault import Difference, name_in_words
from harness.values.finding import Finding, similar_bugs
from harness.values.run import Run

_GROUPS = 12
_DETAILED = 2  # the gravest
_FILES = 3
_CANDIDATES = 3  # a longer list of records is no hint
_CHECKS = 3  # of one script, besides the first that failed
_TOLERANCES = ("macheps", "gradtol", "steptol")
_FACTS = ("word size", *_TOLERANCES, "compiler", "back end")
_LINES = 8  # of a text that changed


def tolerance_rows(builds: Sequence[Provenance]) -> list[list[str]]:
    """A row for each fact, and a column for each build."""
    columns = list(map(_facts, builds))
    return [[name, *(column[name] for column in columns)] for name in _FACTS]


def _facts(build: Provenance) -> dict[str, str]:
    # A build that does not tell a tolerance has 0 for it.
    tolerances = {name: number(getattr(build, name) or None, ".6g") for name in _TOLERANCES}
    return tolerances | {
        "word size": f"{build.arithmetic.word_bits or '?'} bits",
        "compiler": " ".join((build.compiler, *build.flags)),
        "back end": " + ".join(filter(None, (build.backend, build.emulator))),
    }


def show_run(run: Run, verbose: bool = False, notes: Sequence[str] = ()) -> None:
    """Failures come last, by fault. The rows behind them are for -v."""
    _show_builds(run, verbose)
    lines = [*findings.caveats(run), *notes]
    if verbose:
        width = max((len(finding.build) for finding in run.findings), default=0)
        for finding in sorted(run.findings, key=lambda finding: finding.failed):
            _show_finding(run, finding, width)
        lines = [*findings.shortcuts(run), *lines]
    for line in lines:
        paragraph(line)
    if run.failures:
        say()
        _show_failures(run)
        say()
        for line in _advice(run):
            paragraph(line)


def _show_failures(run: Run) -> None:
    groups = faults.groups(run)
    hidden, shown = groups[:-_GROUPS], groups[-_GROUPS:]
    if hidden:
        results = [finding for group in hidden for finding in group.findings]
        paragraph(f"{len(hidden)} less severe kind(s), which -v shows: {changes.where(results)}")
    for group in shown[:-_DETAILED]:
        _show_group(group, detailed=False)
    for group in shown[-_DETAILED:]:
        _show_group(group, detailed=True)
    worst = groups[-1].findings[0]
    if worst.is_suspect:
        paragraph(f"  rerun: {run.rerun.command('run', worst.case.name, worst.build)}")


def _advice(run: Run) -> Iterator[str]:
    yield from run.recognised
    if run.changed:
        more = f" and {len(run.changed) - _FILES} more" if len(run.changed) > _FILES else ""
        yield f"Changed since {run.base}: {', '.join(run.changed[:_FILES])}{more}"
    yield from run.filed
    step = findings.next_step(run)
    if step:
        yield f"Next: {step}"


def _show_builds(run: Run, verbose: bool) -> None:
    if not run.builds:
        return
    first = run.builds[0]
    say(f"engine {first.engine}, {first.hash_in_words(16)}", "bold")
    if not (verbose or run.failures):
        return
    rows = tolerance_rows(run.builds)
    if not verbose:
        told = [name for name in _TOLERANCES if any(getattr(b, name) for b in run.builds)]
        rows = [row for row in rows if row[0] in told]
    if rows:
        table(["", *(build.build for build in run.builds)], rows)


def _show_group(group: faults.Group, detailed: bool) -> None:
    is_better = group.findings[0].verdict == "fixed"
    candidates = similar_bugs(group.findings)
    similar = " or ".join(candidates) if len(candidates) <= _CANDIDATES else ""
    title = f"{group.title}; see {similar}" if similar and not detailed else group.title
    paragraph(title, "bold yellow" if is_better else "bold red")
    if similar and detailed:
        paragraph(f"  on other cases, this check fails because of {similar}")
    quantities = changes.by_quantity(from_baselines(group.findings))
    unsure = [name_in_words(q.name) for q in quantities if not q.is_ever_confirmed]
    if unsure and is_better:
        paragraph(f"  also changed, and no independent check covers it: {', '.join(unsure)}")
    if detailed:
        _show_worst(group, quantities)


def _show_worst(group: faults.Group, quantities: Sequence[changes.Quantity]) -> None:
    worst = group.findings[0]
    label = "worst" if len(group.findings) > 1 else "in"
    paragraph(f"  {label}: {worst.case.name} on {worst.build}")
    lead = faults.leading(worst)
    if lead:
        paragraph(f"  {lead}")
        for quantity in quantities:
            if lead.diff and quantity.name == lead.name:
                lines = changes.at_most(_LINES, changes.examples(quantity))
                outline(f"    {line}" for line in lines)
        outline(f"  {line}" for line in _further_objections(worst, lead))
    if worst.verdict == "regression" and worst.note and worst.is_suspect:
        paragraph(f"  {worst.note}")


def _further_objections(worst: Finding, lead: Difference) -> list[str]:
    objections = [found for found in worst.unexcused if found.against == "oracle"]
    if lead.against != "oracle":  # the oracle says whether that change is a fault
        return [str(found) for found in objections if found.quantity != "status"][:1]
    # Any other objection follows from the first, but a script's checks stand each for itself.
    others = [str(found) for found in objections if found.aspect == "script" and found != lead]
    return changes.at_most(_CHECKS, others, "failed checks")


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
