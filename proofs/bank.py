"""Does a patch close its records and raise no false alarm, on the bank?

This does what a maintainer would, with the command line, in one scratch checkout of the engine.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from harness.bank.workspace import Workspace
from harness.bugs import fix
from harness.bugs.record import Record
from harness.bugs.store import Store
from harness.errors import EvidenceError
from harness.values.checks import REFERENCE
from harness.values.finding import EVERY, PASSING
from proofs.patches import TOGETHER, Engines, Findings, Patch

_UNTESTED = "some fixes add a branch, such as a refusal, that no case takes"


class Result(NamedTuple):
    """One case on one build."""

    case: str
    build: str
    verdict: str
    moved: list[str]  # the quantities that no record excuses
    objections: list[tuple[str, str]]  # the oracle's, each as a check and a mark


class Checkout:
    """The pinned release in git, with the bank and the baselines of some builds."""

    def __init__(self, folder: Path, tree: Mapping[str, bytes], builds: Sequence[str]) -> None:
        self.folder = folder
        for name, content in tree.items():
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
            raise EvidenceError(f"`fue-harness {words[0]}` exited {done.returncode}:\n{said}")
        return done

    def harness(self, *words: str) -> bool:
        return self.output(*words).returncode == 0

    def run(self, *selection: str) -> list[Result]:
        """Against HEAD no line has changed, which saves tracing them. The audit does that."""
        done = self.output("run", "--strict", "--json", "--against=HEAD", *selection)
        results = []
        for row in json.loads(done.stdout)["results"]:
            moved = [found["quantity"] for found in row["unexcused"]]
            objections = [(found["check"], found["mark"]) for found in row["objections"]]
            results.append(Result(row["case"], row["build"], row["verdict"], moved, objections))
        return results

    def apply(self, diff: bytes) -> None:
        self.git("apply", stdin=diff)
        self.commit("Apply the patch")

    def revert_engine(self) -> None:
        self.git("checkout", "--quiet", "start", "--", ".", ":!cases")
        self.commit("Revert the fix")

    def reset(self) -> None:
        self.git("reset", "--quiet", "--hard", "start")
        self.git("clean", "--quiet", "--force", "-d")

    def records(self) -> dict[str, Record]:
        records = Store(Workspace(self.folder / "cases")).records()
        return {record.id: record for record in records}


class BankProof:
    """The checkout is made once, and reset for each patch."""

    def __init__(self, engines: Engines, scratch: Path) -> None:
        self.engines, self.scratch = engines, scratch

    @cached_property
    def checkout(self) -> Checkout:
        return Checkout(self.scratch / "fue", self.engines.tree, self.engines.builds)

    def __call__(self, patch: Patch) -> Findings | None:
        builds = self.engines.builds_for(patch, self.engines.builds)
        if not builds:
            return None
        checkout, tree = self.checkout, self.engines.tree
        checkout.reset()
        on_record = checkout.records().keys()
        checkout.apply(fix.patch(tree, fix.mended(tree, patch.fixes)))
        remaining = list(self._remaining_in_own_cases(patch, builds))
        if remaining:
            return Findings(remaining)
        results = checkout.run(*_as_options(builds))
        changed = [result for result in results if result.verdict not in PASSING]
        found = Findings(notes=[f"{len(changed)} of {len(results)} results changed"])
        for case, build, verdict, moved, _ in changed:
            if verdict != "fixed":
                found.faults.append(f"{case} on {build}: {verdict} {', '.join(moved[:3])}")
        found.faults += [f"`run` filed {bug}" for bug in checkout.records().keys() - on_record]
        if changed and not found.faults:
            found.faults += self._accept(patch, changed)
        if not found.faults:
            self._check_records(patch, changed, found)
        if changed and not found.faults:
            last = self._audit() if patch.name == TOGETHER else self._revert(patch, changed)
            found.faults += last
        return found

    def _remaining_in_own_cases(self, patch: Patch, builds: Sequence[str]) -> Iterator[str]:
        """A quick first look, which spares a patch that mends too little the whole bank."""
        own = chain.from_iterable(r.listed for r in patch.mends if r.id in patch.own)
        mended = [build for build in builds if patch.name in self.engines.mendable_on(build)]
        listed = [where for where in own if where.build in mended]
        if not listed:
            return
        cases = {where.case for where in listed}
        on_builds = {where.build for where in listed}
        results = self.checkout.run("--no-file", *sorted(cases), *_as_options(sorted(on_builds)))
        objections = {(result.case, result.build): result.objections for result in results}
        for where in listed:
            if (where.check, where.mark) in objections.get(where.result, ()):
                yield f"{where.case} on {where.build} still has {where.fault}"

    def _accept(self, patch: Patch, changed: Sequence[Result]) -> Iterator[str]:
        selection = _selection_of(changed)
        if not self.checkout.harness("accept", *selection, "--reason", patch.name):
            yield "`accept` refuses the changes"
        elif not self.checkout.harness("run", "--no-file", "--against=HEAD", *selection):
            yield "`run` fails after `accept`"

    def _check_records(self, patch: Patch, changed: Sequence[Result], found: Findings) -> None:
        """No failure may still be expected on a build that the record's patch goes into."""
        mendable = {build: self.engines.mendable_on(build) for build in self.engines.builds}
        accepted = self.checkout.records()
        # A past run that had the fault keeps it, so a mended result still departs from that.
        departures = {(result.case, result.build, REFERENCE) for result in changed}
        for record in patch.mends:
            builds = {EVERY, *(build for build in mendable if record.id in mendable[build])}
            now = accepted[record.id]
            left = [
                where for where in now.listed if where.build in builds and where in record.listed
            ]
            left = [where for where in left if (*where.result, where.check) not in departures]
            if left:
                where = f"{left[0].case} on {left[0].build}"
                found.faults.append(f"{record.id} still expects {left[0].check} to fail in {where}")
            elif builds.isdisjoint(where.build for where in record.listed):
                found.notes.append(f"no case shows {record.id} on these builds")
            elif now.is_open:
                found.notes.append(f"{record.id} stays open for other builds")

    def _revert(self, patch: Patch, changed: Sequence[Result]) -> Iterator[str]:
        checkout = self.checkout
        accepted = checkout.records()
        checkout.revert_engine()
        results = checkout.run(*_selection_of(changed))
        failing = {(r.case, r.build) for r in results if r.verdict == "regression"}
        reverted = checkout.records()
        for record in patch.mends:
            if not reverted[record.id].is_open:
                yield f"a revert does not reopen {record.id}"
            # A record that stayed open for other builds cannot reopen, so its cases must fail.
            gone = set(record.listed).difference(accepted[record.id].listed)
            results_here = {w.result for w in gone if w.build in self.engines.builds}
            if results_here and failing.isdisjoint(results_here):
                yield f"after a revert, no case of {record.id} fails"

    def _audit(self) -> Iterator[str]:
        evidence = str(self.scratch / "evidence")
        audit = self.checkout.output("audit", "--out", evidence, "--untested-because", _UNTESTED)
        if audit.returncode:
            yield f"the audit ends with {audit.stdout.decode().splitlines()[-1]}"


def _as_options(builds: Sequence[str]) -> list[str]:
    return [f"--build={build}" for build in builds]


def _selection_of(changed: Sequence[Result]) -> list[str]:
    """A case has the same verdict alone as in the bank, so those that passed are not run again."""
    builds = sorted({result.build for result in changed})
    return [*sorted({result.case for result in changed}), *_as_options(builds)]
