"""The terminal reports of `run`, `accept` and `fit`."""

from collections.abc import Sequence
from itertools import groupby

from harness.commands.accept import Plan
from harness.commands.fit import Fitted
from harness.report import findings
from harness.report.console import STYLES, number, say, table
from harness.values.build import Provenance
from harness.values.finding import Finding
from harness.values.fit import SE_METHODS, termcode_in_words
from harness.values.run import Run


def tolerance_rows(builds: Sequence[Provenance]) -> list[list[str]]:
    return [
        ["word size", *(f"{build.arithmetic.word_bits} bits" for build in builds)],
        ["macheps", *(f"{build.macheps:.6g}" for build in builds)],
        ["gradtol", *(f"{build.gradtol:.6g}" for build in builds)],
        ["steptol", *(f"{build.steptol:.6g}" for build in builds)],
        ["compiler", *(" ".join((build.compiler, *build.flags)) for build in builds)],
        ["back end", *(" + ".join(filter(None, (b.backend, b.emulator))) for b in builds)],
    ]


def show_builds(builds: Sequence[Provenance]) -> None:
    say(f"engine {builds[0].engine}, sha256 {builds[0].engine_sha256[:16]}", "bold")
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
    for line in findings.conclusion(run):
        say(line, STYLES.get(line.partition(":")[0], "bold red" if run.failures else None))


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


def show_plan(plan: Plan) -> None:
    show_builds(plan.run.builds)
    for finding in plan.changes:
        before = finding.baseline.fit.outcome() if finding.baseline else "no baseline"
        after = finding.fit.outcome() if finding.fit else "removed"
        say(f"{finding.build:<5} {finding.case.name}: {before} -> {after}")
        if before == after:
            say(f"    {next(iter(finding.differences), finding.note)}")


def show_fits(results: Sequence[Fitted]) -> None:
    for _, group in groupby(results, key=lambda result: result.case.name):
        side = list(group)
        case, fits = side[0].case, [result.fit for result in side]
        assert case.model
        say(case.name, "bold")
        rows: list[list[object]] = [
            ["status", *(fit.status for fit in fits)],
            ["termcode", *(fit.termcode for fit in fits)],
            ["iterations", *(fit.iterations for fit in fits)],
            ["gradient norm", *(number(fit.gradient_norm, ".3g") for fit in fits)],
            ["logL", *(number(fit.loglik) for fit in fits)],
            ["oracle's logL", *(number(result.review.loglik) for result in side)],
            ["exact logL", *(number(result.review.exact_loglik) for result in side)],
            ["sigma2", *(number(fit.sigma2, ".8g") for fit in fits)],
        ]
        for index, name in enumerate(case.model.parameter_names()):
            estimates = (fit.estimates[index : index + 1] for fit in fits)
            errors = (fit.std_errors[index : index + 1] for fit in fits)
            cells = (
                " ".join([*(f"{x:.6f}" for x in estimate), *(f"({x:.6f})" for x in error)])
                for estimate, error in zip(estimates, errors, strict=True)
            )
            rows.append([name, *cells])
        rows += [
            [name, *(number(getattr(fit, name), ".6g") for fit in fits)]
            for name in ("macheps", "gradtol", "steptol")
        ]
        table(["", *(result.provenance.build for result in side)], rows, "  ")
        for notice in case.notices:
            say(f"  notice: {notice}", "yellow")
        for result in side:
            for remark in _remarks(result):
                say(f"  {result.provenance.build}: {remark}", None if result.sound else "red")
        say()


def _remarks(result: Fitted) -> list[str]:
    fit = result.fit
    if fit.status != "ok":
        return [fit.outcome()] if fit.message else []
    remarks = [] if fit.converged else [f"not converged: {termcode_in_words(fit.termcode)}"]
    remarks += [f"the oracle objects: {objection}" for objection in result.review.objections]
    if fit.se_method not in (None, 0, 1):
        remarks.append(f"standard errors: {SE_METHODS.get(fit.se_method or 0, 'unknown method')}")
    return remarks + [f"the oracle did not check {what}" for what in result.review.unchecked]
