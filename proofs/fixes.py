"""Does each record's fix mend its fault, and bring no other? tox -e fixes"""

import argparse
import os
import secrets
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from harness.bank.workspace import SHIPPED, USUAL_BUILDS
from harness.bugs.store import Store
from harness.cli.everyday import parse_shard
from harness.errors import INTERRUPTED, CompileError, HarnessError, UsageError
from harness.report.console import conclude, say
from harness.search.examples import require_folder
from harness.suite.session import open_session
from harness.values.outcome import Gap, Outcome
from proofs.bank import BankProof
from proofs.patches import TOGETHER, Engines, Findings, Patch, with_fixes_of
from proofs.random_inputs import RandomInputs
from proofs.reproductions import reproductions_pass
from proofs.speed import LongSeries
from proofs.upstream_tests import UpstreamTests

BUILDS = [*USUAL_BUILDS, "python"]
STEPS = ["reproduction", "speed", "models", "sequences", "tests", "bank"]  # the cheapest first
MODELS = 500

Step = Callable[[Patch], Findings | None]  # None if no chosen build can take the step


def parser() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(prog="tox -e fixes --", description=__doc__)
    add = options.add_argument
    add("ids", nargs="*", metavar="ID", help=f"only these; `{TOGETHER}` is all fixes at once")
    add("--from", dest="first", metavar="ID", help="resume at this patch")
    add("--shard", default="1/1", metavar="I/N", help="one part of the patches")
    add("--seed", type=int, default=secrets.randbelow(10**6), help="by default a new one")
    add("--models", type=int, default=MODELS, help=f"in place of {MODELS}")
    add("--step", action="append", choices=STEPS, help="only these steps")
    add("--build", action="append", choices=BUILDS, help="only these builds")
    add("--fixes-of", metavar="REVISION", help="take the fix blocks from a git revision")
    add("--out", type=Path, default=Path("results/finds"), help="for models that reject a patch")
    return options


def chosen_patches(engines: Engines, options: argparse.Namespace) -> list[Patch]:
    patches = [*engines.patches, engines.all_fixes]

    def place_of(name: str) -> int:
        if name == TOGETHER:
            return len(patches) - 1
        bug = Store(engines.session.workspace).find(name).id
        for place, patch in enumerate(patches):
            if bug in patch.own:
                return place
        raise UsageError(f"there is no patch for {bug}")

    places = sorted(set(map(place_of, options.ids))) or range(len(patches))
    shard, shards = parse_shard(options.shard)
    first = place_of(options.first) if options.first else 0
    return [patches[place] for place in places[shard - 1 :: shards] if place >= first]


def steps_for(engines: Engines, options: argparse.Namespace, scratch: Path) -> dict[str, Step]:
    inputs = RandomInputs(engines, options.seed, options.models, options.out)
    steps: dict[str, Step] = {
        "reproduction": lambda patch: reproductions_pass(engines, patch),
        "speed": LongSeries(engines, options.seed, options.out),
        "models": inputs.models,
        "sequences": inputs.sequences,
        "tests": UpstreamTests(engines),
        "bank": BankProof(engines, scratch),
    }
    return {name: steps[name] for name in STEPS if name in (options.step or STEPS)}


def prove(patch: Patch, steps: Mapping[str, Step]) -> bool | None:
    """Print each step as it ends, and stop at the first that fails. None if none could run."""
    others = [record.id for record in patch.mends if record.id != patch.name]
    say(f"{patch.name}, with {' '.join(others)}" if others and patch.own else patch.name, "bold")
    passed = None
    for name, step in steps.items():
        start = time.monotonic()
        try:
            found = step(patch)
        except (CompileError, UsageError) as error:  # it does not compile, or does not apply
            found = Findings([error.cause])
        if found is None:
            say(f"  {name:<12}  skipped: it needs a build that was not chosen")
            continue
        passed = not found.faults
        seconds = time.monotonic() - start
        row = f"  {name:<12}  {'passed' if passed else 'FAILED'} {seconds:4.0f} s"
        say(f"{row}  {'; '.join(found.notes)}".rstrip())
        for fault in found.faults:
            say(f"    {fault}")
        if not passed:
            break
    return passed


def cpu_seconds() -> float:
    """With those of the child processes that have ended."""
    return sum(os.times()[:4])


def outcome_of(verdicts: Mapping[str, bool | None], options: argparse.Namespace) -> Outcome:
    rejected = [name for name, passed in verdicts.items() if passed is False]
    untried = [name for name, passed in verdicts.items() if passed is None]
    gaps = list(_limits(options))
    if untried:
        gaps.append(Gap(f"{' '.join(untried)} took no step", "it goes into no chosen build"))
    summary = f"{len(verdicts)} patch(es) in {cpu_seconds():.0f} s of CPU"
    return Outcome(
        compared=len(verdicts) - len(untried),
        failures=len(rejected),
        gaps=tuple(gaps),
        summary=f"{summary}; rejected: {' '.join(rejected) or 'none'}",
        tested=f"seed {options.seed}",
    )


def _limits(options: argparse.Namespace) -> Sequence[Gap]:
    left_out = [step for step in STEPS if step not in (options.step or STEPS)]
    left_out += [build for build in BUILDS if build not in (options.build or BUILDS)]
    if options.models < MODELS:
        left_out.append(f"{MODELS - options.models} of the models")
    gap = Gap("This is only part of the proof", f"without {', '.join(left_out)}", weight="stated")
    return [gap] if left_out else []


def main() -> int:
    options = parser().parse_args()
    if options.models < 1:
        raise UsageError("--models must be at least 1")
    require_folder(options.out)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    session = open_session(str(SHIPPED), None, "host")
    records = Store(session.workspace).records()
    if options.fixes_of:
        records = with_fixes_of(options.fixes_of, records)
    verdicts = {}
    with session.factory, tempfile.TemporaryDirectory() as scratch:
        engines = Engines(session, records, options.build or BUILDS)
        patches = chosen_patches(engines, options)
        engines.source(engines.all_fixes)  # or a collision would be blamed on another patch
        steps = steps_for(engines, options, Path(scratch))
        say(f"Seed {options.seed}")
        for patch in patches:
            try:
                with engines.for_one_patch():
                    verdicts[patch.name] = prove(patch, steps)
            except (KeyboardInterrupt, HarnessError):
                say(f"To resume, add --seed {options.seed} --from {patch.name}")
                raise
    outcome = outcome_of(verdicts, options)
    conclude(outcome)
    return outcome.exit_code


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except HarnessError as error:
        say(str(error), stderr=True)
        sys.exit(error.exit_code)
