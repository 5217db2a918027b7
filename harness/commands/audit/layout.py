"""The reports of `audit`, `verify` and `attribute`."""

from collections.abc import Sequence

from harness.commands.attribute import Attribution
from harness.commands.audit.release import Audit
from harness.commands.audit.verify import Verification
from harness.commands.bisect.releases import Move
from harness.report.console import STYLES, say, table
from harness.report.documents import Document, run_document
from harness.report.terminal import show_run
from harness.values.finding import KIND_WORDS
from harness.values.run import PROGRAM_PREFIX

_LISTED = 10
_SIGNATURES = {
    "verified": "The signatures are those of the given key.",
    "unsigned": "The bundle is UNSIGNED: anyone could have written it, hashes and all.",
    "not checked": "The signatures were NOT CHECKED. Give the signer's public key with --key.",
}


def audit_lines(audit: Audit) -> list[str]:
    """What an audit adds to a run."""
    lines = [
        f"Two clean compiles of {build} gave different binaries." for build in audit.irreproducible
    ]
    lines = lines or ["Two clean compiles in different folders gave identical binaries."]
    if audit.program:
        own = [f for f in audit.run.findings if f.build.startswith(PROGRAM_PREFIX)]
        agreeing = sum(finding.verdict == "agrees" for finding in own)
        lines.append(f"{audit.program.name} reproduces {agreeing} of {len(own)} preserved runs.")
        if skipped := sum(bool(finding.note) for finding in own):
            lines.append(
                f"In {skipped}, its standard errors are of another kind, and not compared."
            )
    if audit.against:
        lines.append(f"Since {audit.against}, {len(audit.moves)} result(s) moved.")
        lines += _moves(audit.moves)
    return lines


def _moves(moves: Sequence[Move]) -> list[str]:
    lines = []
    ordered = sorted(moves, key=lambda move: list(KIND_WORDS).index(move.kind))
    groups: dict[str, dict[str, Move]] = {}
    for move in ordered:
        groups.setdefault(_heading(move), {}).setdefault(move.case, move)
    for heading, by_case in groups.items():
        lines.append(f"  {heading}, in {len(by_case)} case(s):")
        shown = list(by_case.values())[:_LISTED]
        for move in shown:
            same = move.before == move.after
            what = (
                move.differences[0].described("before")
                if same
                else f"{move.before} -> {move.after}"
            )
            lines.append(f"    {move.case} on {move.build}: {what}")
        lines += (
            [f"    and {more} more, listed by --json"]
            if (more := len(by_case) - len(shown))
            else []
        )
    return lines


def _heading(move: Move) -> str:
    if move.kind == "fault" and move.before.startswith("crash") and move.after.startswith("term"):
        return "a mended crash"
    return "new standard errors" if move.kind == "uncertainty" else KIND_WORDS[move.kind]


def verdict_line(audit: Audit) -> str:
    engine = f"engine {audit.run.builds[0].engine}"
    return f"{audit.status}: {engine} {'may not' if audit.exit_code else 'may'} ship."


def audit_document(audit: Audit) -> Document:
    return run_document(audit.run) | {
        "status": audit.status.lower(),
        "irreproducible": audit.irreproducible,
        "against": audit.against,
        "moves": audit.moves,
    }


def show_audit(audit: Audit, evidence: str) -> None:
    show_run(audit.run, notes=audit_lines(audit))
    say(evidence)
    say(f"Audit {verdict_line(audit)}", STYLES.get(audit.status, "bold red"))


def verification_document(result: Verification) -> Document:
    return {
        "intact": not result.problems,
        "problems": result.problems,
        "signature": result.signature,
        "audit": result.summary and result.summary.status.lower(),
        "engine_sha256": result.summary and result.summary.builds[0].engine_sha256,
        "rerun": result.rerun,
    }


def show_verification(result: Verification) -> None:
    for problem in result.problems:
        say(problem, "red")
    if result.rerun:
        say(result.rerun)
    if result.problems or not result.summary:
        say(f"FAILED: the bundle has {len(result.problems)} problem(s).", "bold red")
        return
    summary, made = result.summary, result.summary.builds[0]
    say(f"engine {made.engine}, sha256 {made.engine_sha256}, audited {summary.finished}")
    say(_SIGNATURES[result.signature], None if result.signature == "verified" else "yellow")
    say(f"Every file matches its hash. The audit that it records is {summary.status}.", "bold")


def show_attribution(result: Attribution) -> None:
    say(f"{result.report}: {result.outcome}", "bold")
    rows = (
        [c.build, c.outcome, c.differences[0].described("report") if c.differences else "none"]
        for c in result.candidates
    )
    table(["build", "refit", "first difference"], rows)
    for build, cause in result.not_tried.items():
        say(f"{build} was not tried: {' '.join(cause.split())}", "yellow")
    names = ", ".join(result.builds)
    if len(result.builds) > 1:
        say(f"Several builds reproduce it, and it cannot tell them apart: {names}.", "bold")
    else:
        say(
            f"Only {names} reproduces it." if names else "No build that was tried reproduces it.",
            "bold",
        )
