"""A run in the terminal."""

from collections.abc import Sequence

from harness.report import findings
from harness.report.console import STYLES, number, say, table
from harness.values.build import Provenance
from harness.values.finding import Finding
from harness.values.run import Run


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


def show_builds(builds: Sequence[Provenance]) -> None:
    digest = builds[0].engine_sha256 or builds[0].binary_sha256
    say(f"engine {builds[0].engine}, sha256 {digest[:16]}", "bold")
    table(["", *(build.build for build in builds)], tolerance_rows(builds))
    say()


def show_run(run: Run, verbose: bool = False, notes: Sequence[str] = ()) -> None:
    show_builds(run.builds)
    quiet = () if verbose else ("agrees", "unavailable")
    shown = [finding for finding in run.findings if finding.verdict not in quiet]
    width = max((len(finding.build) for finding in shown), default=0)
    for finding in sorted(shown, key=lambda finding: finding.failed):
        _show_finding(run, finding, verbose, width)
    if shown:
        say()
    for line in (*findings.caveats(run), *notes, *run.filed):
        say(line)


def _show_finding(run: Run, finding: Finding, verbose: bool, width: int) -> None:
    digits = findings.digits(finding)
    matching = "" if digits is None else f"{int(digits)} digits"
    about = "; ".join(filter(None, (matching, findings.headline(finding))))
    row = f"{finding.verdict:<10} {finding.build:<{width}} {finding.case.name}"
    say(f"{row}  ({about})" if about else row, STYLES.get(finding.verdict, "red"))
    lines = (
        findings.details(run, finding, None if verbose else 3) if verbose or finding.failed else []
    )
    if verbose and finding.fit:
        lines += finding.case.notices
        if finding.review:
            lines += [f"the oracle did not check {what}" for what in finding.review.unchecked]
        if finding.banded and finding.baseline and finding.baseline.band:
            lines.append(f"within its band: {finding.baseline.band.reason}")
    for line in lines:
        say(f"    {line}")
