"""Does each record's fix mend its fault, and raise no false alarm? tox -e fixes

It does what a maintainer would, with the command line, in one scratch checkout of the engine.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from harness.bank.workspace import SHIPPED, USUAL_BUILDS, Workspace
from harness.bugs.fix import fix_of, with_needed_fixes
from harness.bugs.record import Record
from harness.bugs.store import Store
from harness.errors import HarnessError
from harness.report.console import say, table
from harness.toolchain.source import CORE, load_release
from harness.values.checks import REFERENCE

BUILDS = [*USUAL_BUILDS, "python"]
UNTESTED = "some fixes add a branch, such as a refusal, that no case takes"
QUIET = {"agrees", "known", "fixed"}
HEADER = ["record", "with", "fixed", "regressions", "filed", "accept", "revert", "seconds", ""]


class Checkout:
    """The pinned release in git, with the bank and the baselines of some builds."""

    def __init__(self, folder: Path, builds: list[str]) -> None:
        self.folder, self.builds = folder, builds
        releases = Workspace(SHIPPED).releases()
        for name, content in load_release(releases.pinned, releases).tree().items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        self.git("init", "--quiet")
        self.harness("init", "cases", "--with-bank")
        for baselines in Workspace(folder / "cases").baselines.iterdir():
            if baselines.name not in builds:  # a record stays open for a build that is not tried
                shutil.rmtree(baselines)
        self.git("add", "--all")
        self.commit("The release, with the bank")
        self.git("branch", "start")

    def git(self, *words: str, stdin: bytes = b"") -> None:
        subprocess.run(["git", *words], cwd=self.folder, input=stdin, check=True)

    def commit(self, message: str) -> None:
        author = ("-c", "user.name=fue-harness", "-c", "user.email=", "-c", "commit.gpgsign=false")
        self.git(*author, "commit", "--quiet", "--all", "--message", message)

    def output(self, *words: str) -> subprocess.CompletedProcess[bytes]:
        """Exit code 1 is a verdict. Any higher one means that nothing was shown."""
        command = [sys.executable, "-m", "harness", *words]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, check=False)
        if done.returncode not in (0, 1):
            said = (done.stderr or done.stdout).decode(errors="replace")[-2000:]
            sys.exit(f"`fue-harness {words[0]}` ended with exit code {done.returncode}:\n{said}")
        return done

    def harness(self, *words: str) -> bool:
        return self.output(*words).returncode == 0

    def run(self, *selection: str) -> list[dict]:
        """Against HEAD no line has changed, which saves tracing them. The audit does that."""
        done = self.output("run", "--strict", "--json", "--against=HEAD", *selection)
        return json.loads(done.stdout)["results"]

    def run_all(self) -> list[dict]:
        """The whole bank on every build. Each result that a fix must not give is named."""
        results = self.run(*as_options(self.builds))
        for result in (result for result in results if result["verdict"] not in QUIET):
            moved = ", ".join(found["quantity"] for found in result["unexcused"][:3])
            say(f"{result['case']} on {result['build']}: {result['verdict']} {moved}", stderr=True)
        return results

    def apply(self, bug: str) -> None:
        self.git("apply", stdin=self.output("bugs", "show", bug, "--patch").stdout)
        self.commit(f"Fix {bug}")

    def revert_engine(self) -> None:
        self.git("checkout", "--quiet", "start", "--", ".", ":!cases")
        self.commit("Revert the fix")

    def reset(self) -> None:
        self.git("reset", "--quiet", "--hard", "start")
        self.git("clean", "--quiet", "--force", "-d")

    def records(self) -> list[Record]:
        return Store(Workspace(self.folder / "cases")).records()

    def statuses(self) -> dict[str, str]:
        return {r.id: "fixed" if is_left_only_in_the_core(r) else r.status for r in self.records()}


def is_left_only_in_the_core(record: Record) -> bool:
    """A fix that edits no C has then done all that it can."""
    fix = fix_of(record)
    if not fix or any(edit.file.startswith(CORE) for edit in fix.edits):
        return False
    # A past run that had the fault keeps it, so the mended package departs from that run.
    places = (*record.listed, *record.observed)
    builds = {where.build for where in places if where.check != REFERENCE}
    return "sse2" in builds and builds.isdisjoint({"wheel", "python"})


class Trial(NamedTuple):
    """What one patch did."""

    results: list[dict]  # of the first run
    filed: set[str]  # the records that this run made
    green: bool  # after one accept
    accepted: dict[str, str]  # the status of each record by then
    reverted: dict[str, str]  # and after a run without the patch

    def count(self, *verdicts: str) -> int:
        return sum(result["verdict"] in verdicts for result in self.results)

    def regressions(self) -> int:
        return len(self.results) - self.count(*QUIET)


def as_options(builds: list[str]) -> list[str]:
    return [f"--build={build}" for build in builds]


def try_patch(checkout: Checkout, bug: str) -> Trial:
    checkout.reset()
    before = checkout.statuses()
    checkout.apply(bug)
    results = checkout.run_all()
    filed = checkout.statuses().keys() - before.keys()
    if not (changed := [r for r in results if r["verdict"] not in ("agrees", "known")]):
        return Trial(results, filed, True, before, before)
    # A case has the same verdict alone as in the bank, so those that passed are not run again.
    selection = sorted({r["case"] for r in changed})
    selection += as_options(sorted({r["build"] for r in changed}))
    green = checkout.harness("accept", *selection, "--reason", f"The fix of {bug}")
    green = green and checkout.harness("run", "--no-file", "--against=HEAD", *selection)
    accepted = checkout.statuses()
    checkout.revert_engine()
    regressed = {
        (r["case"], r["build"]) for r in checkout.run(*selection) if r["verdict"] == "regression"
    }
    reverted = checkout.statuses()
    # A record that stayed open for the core cannot reopen, so its cases must fail instead.
    for record in filter(is_left_only_in_the_core, checkout.records()):
        listed = Store(Workspace(SHIPPED)).find(record.id).listed
        if regressed.intersection(where.result for where in listed if where.check != REFERENCE):
            reverted[record.id] = "open"
    return Trial(results, filed, green, accepted, reverted)


def columns(record: Record, trial: Trial) -> tuple[list[object], str]:
    """What to show of one record, and its verdict."""
    shown: list[object] = [trial.count("fixed"), trial.regressions(), len(trial.filed)]
    quiet = trial.green and not trial.regressions() and not trial.filed
    if not record.listed:
        return [*shown, "", ""], "harmless; no case shows its fault" if quiet else "FAILED"
    closed = trial.accepted[record.id] == "fixed"
    reopened = closed and trial.reverted[record.id] == "open"
    shown.append(("closes it" if closed else "leaves it open") if trial.green else "not green")
    shown.append("reopens it" if reopened else "no")
    return shown, "proven" if quiet and reopened else "FAILED"


def each_alone(checkout: Checkout, chosen: list[Record], records: list[Record]) -> bool:
    trials: dict[tuple[str, ...], Trial] = {}  # fixes that need each other are one patch
    rows = []
    for record in chosen:
        start, included = time.monotonic(), tuple(with_needed_fixes(record.id, records))
        if included not in trials:
            trials[included] = try_patch(checkout, record.id)
        shown, verdict = columns(record, trials[included])
        others = " ".join(bug.removeprefix("BUG-") for bug in included if bug != record.id)
        rows.append([record.id, others, *shown, round(time.monotonic() - start), verdict])
        say(f"{record.id}: {verdict}", stderr=True)
    table(HEADER, rows)
    return all(row[-1] != "FAILED" for row in rows)


def all_together(checkout: Checkout, chosen: list[Record], records: list[Record]) -> bool:
    checkout.reset()
    applied: set[str] = set()
    for record in chosen:
        if record.id not in applied:
            checkout.apply(record.id)
            applied.update(with_needed_fixes(record.id, records))
    verdicts = Counter(result["verdict"] for result in checkout.run_all())
    say(f"All {len(applied)} together: {', '.join(f'{n} {v}' for v, n in verdicts.items())}.")
    accepted = checkout.harness("accept", "--reason", "All the fixes")
    statuses = checkout.statuses()
    left = [record.id for record in chosen if record.listed and statuses[record.id] != "fixed"]
    say(f"accept {'passed' if accepted else 'FAILED'}, and left open: {' '.join(left) or 'none'}.")
    evidence = str(checkout.folder.parent / "evidence")
    audit = checkout.output("audit", "--out", evidence, "--untested-because", UNTESTED)
    say(audit.stdout.decode().splitlines()[-1])
    quiet = verdicts.keys() <= QUIET
    return quiet and accepted and not left and audit.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", metavar="ID", help="try only these, each alone")
    parser.add_argument("--build", action="append", help=f"in place of {', '.join(BUILDS)}")
    parser.add_argument("--together", action="store_true", help="skip the trials of single fixes")
    options = parser.parse_args()
    start, store = time.monotonic(), Store(Workspace(SHIPPED))
    records = store.records()
    chosen = [store.find(name) for name in options.ids] or list(filter(fix_of, records))
    passed = []
    with tempfile.TemporaryDirectory() as scratch:
        checkout = Checkout(Path(scratch, "fue"), options.build or BUILDS)
        if not options.together:
            passed.append(each_alone(checkout, chosen, records))
        if options.together or not options.ids:
            passed.append(all_together(checkout, chosen, records))
    status = "PASSED" if all(passed) else "FAILED"
    say(f"{status}: {len(chosen)} fix(es) in {time.monotonic() - start:.0f} s.")
    sys.exit(not all(passed))


if __name__ == "__main__":
    try:
        main()
    except HarnessError as error:
        sys.exit(str(error))
