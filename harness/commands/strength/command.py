"""`strength`: measure the cases by line coverage and mutation testing."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from harness.commands.strength.layout import show_strength, strength_document
from harness.commands.strength.result import Strength
from harness.commands.strength.trial import Trial
from harness.errors import EvidenceError
from harness.report.reply import Reply
from harness.search.examples import require_folder, save
from harness.suite.selection import default_builds
from harness.suite.session import Session
from harness.suite.suite import Suite


def measure_strength(
    session: Session,
    names: Sequence[str] | None,
    count: int,
    seed: int,
    strict: bool,
    out: Path | None,
) -> Reply:
    if out:
        require_folder(out)
    # A mutated package is built here, so the original must pass when built here too.
    session = session.with_engine(replace(session.source, published={}))
    if names:
        builds = session.workspace.builds(names)
    else:
        builds = [build for build in default_builds(session)[0] if build.subject == "core"]
    suite = Suite(session, builds)
    unmutated = suite.run(strict=strict)
    if unmutated.outcome.exit_code:
        raise EvidenceError(
            "the engine fails even without a mutation, so no result would count:\n"
            + unmutated.outcome.conclusion()[-1],
            "Get `fue-harness run` to pass first.",
        )
    trial = Trial(suite, builds, unmutated, seed, shrink=bool(out))
    attempts = trial.run(count)
    absent = sum(not case.model for case in suite.cases)
    result = Strength(
        builds=unmutated.builds,
        language=trial.language,
        seed=seed,
        cases=len(suite.cases) - absent,
        not_compared=absent,
        lines=trial.lines,
        uncalled=trial.uncalled,
        attempts=attempts,
        inputs={
            a.mutant: save(
                a.witness, out, f"{Path(a.mutant.line.file).stem} {a.mutant.line.number}"
            )
            for a in attempts
            if a.witness and out
        },
    )
    outcome = replace(unmutated.outcome, summary="")
    return Reply(lambda: strength_document(result), lambda: show_strength(result), outcome)
