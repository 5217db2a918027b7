"""Check a bundle offline: its files against their hashes, its statements against a key."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from securesystemslib.signer import Key

from harness import storage
from harness.commands.audit import bundle, signing, statements
from harness.commands.audit.statements import CaseRecord, Statement, Summary, TestResult
from harness.errors import UsageError
from harness.report.reply import Document, Reply, telling
from harness.values.finding import PASSING
from harness.values.outcome import Gap, Outcome

Signature = Literal["verified", "unsigned", "not checked", "invalid"]
_SIGNATURES = {
    "verified": "The signatures are those of the given key.",
    "unsigned": "The bundle is UNSIGNED: anyone could have written it, hashes and all.",
}


class Verification(NamedTuple):
    """What a bundle says, and what is wrong with it."""

    problems: list[str]
    signature: Signature = "not checked"
    summary: Summary | None = None
    cases: dict[str, CaseRecord] = {}  # noqa: RUF012
    hashes: dict[str, str] = {}  # noqa: RUF012 (of all that the test result names)
    uploads: dict[str, str] = {}  # noqa: RUF012 (the hashes of the sdist and the wheels given)
    folder_checked: bool = False  # whether a dist folder was compared with those
    rerun: str | None = None  # what deriving the numbers again showed
    gaps: tuple[Gap, ...] = ()

    @property
    def outcome(self) -> Outcome:
        """True evidence of an audit that did not pass is no pass either."""
        if self.problems or not self.summary:
            told = f"{len(self.problems)} problem(s) with the evidence"
            return Outcome(compared=1, failures=len(self.problems) or 1, summary=told)
        status, gaps = self.summary.status, [*self.gaps, *self.summary.gaps]
        if _below(statements.DIST, self.hashes) and not self.folder_checked:
            what = "The files to upload were not compared with the audited ones"
            gaps.append(Gap(what, "no folder was given", "Name it with --engine.", "stated"))
        if status == "INCOMPLETE":
            gaps.append(Gap("the audit did not compare everything", "see its report.html"))
        if self.signature == "not checked":
            remedy = "Give the signer's public key with --key."
            gaps.append(Gap("the signatures were NOT CHECKED", "there is no key", remedy))
        return Outcome(
            compared=1,
            failures=status == "FAILED",
            gaps=tuple(gaps),
            summary=f"every file matches its hash, and the audit that it records is {status}",
            tested=f"engine {self.summary.builds[0].engine}",
        )

    def reply(self) -> Reply:
        summary, lines = self.summary, [*self.problems, *filter(None, [self.rerun])]
        digest = summary and summary.builds[0].engine_sha256
        if summary and not self.problems:
            lines.append(f"audited {summary.finished}")
            lines += dict.fromkeys(made.hash_in_words() for made in summary.builds)
            if self.folder_checked:
                lines.append(f"The folder holds the {len(self.uploads)} audited file(s), no more.")
            lines += filter(None, [_SIGNATURES.get(self.signature)])
        document: Document = {
            "intact": not self.problems,
            "problems": self.problems,
            "signature": self.signature,
            "audit": summary and summary.status.lower(),
            "engine_sha256": digest,
            "rerun": self.rerun,
        }
        for key in ("unreached", "untested_because", "waived"):
            document[key] = getattr(summary, key, None)
        return telling(document, lines, self.outcome)


def verify(folder: Path, key_file: Path | None) -> Verification:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder")
    if key_file and folder.resolve() in (*key_file.absolute().parents, *key_file.resolve().parents):
        raise UsageError(
            "a key that the bundle supplies proves nothing", "Get it from the signer another way."
        )
    key = signing.load_public_key(key_file) if key_file else None
    files = _Files(folder)
    try:
        content = files.read(bundle.TEST_RESULT)
        envelope = signing.opened(content)
        statement = msgspec.json.decode(envelope.payload if envelope else content, type=Statement)
        summary, hashes, cases = _contents(statement, folder / bundle.TEST_RESULT)
    except (ValueError, KeyError, msgspec.MsgspecError):
        state = "changed, and cannot be read" if bundle.TEST_RESULT in files.names else "missing"
        return Verification([f"{bundle.TEST_RESULT}: {state}"])

    own = _below(statements.FILE, hashes)
    problems = list(files.differences(own))
    verdicts = {result.verdict for record in cases.values() for result in record.results.values()}
    faults = (*summary.irreproducible, *summary.faulty_wheels, *summary.slowdowns)
    if summary.status == "PASSED" and (faults or not verdicts or verdicts - {*PASSING}):
        problems.append(f"{bundle.TEST_RESULT}: says PASSED, which its own results do not show")
    signature: Signature = "not checked" if envelope else "unsigned"
    if key and not envelope:
        problems.append(f"{bundle.TEST_RESULT}: not signed, though a key was given")
    elif key:
        signed = [bundle.TEST_RESULT, *(name for name in own if name.startswith(bundle.PROVENANCE))]
        unsigned = [name for name in signed if not _is_signed(files.read(name), key)]
        problems += [f"{name}: not signed by this key" for name in unsigned]
        signature = "invalid" if unsigned else "verified"
    uploads = _run_as_given(statement, summary) | _below(statements.DIST, hashes)
    return Verification(problems, signature, summary, cases, hashes, uploads)


def _below(prefix: str, hashes: dict[str, str]) -> dict[str, str]:
    return {name.removeprefix(prefix): hashes[name] for name in hashes if name.startswith(prefix)}


def _run_as_given(statement: Statement, summary: Summary) -> dict[str, str]:
    """The sdist and the wheels among the subjects, other than those that the audit built."""
    built = {made.binary_sha256 for made in summary.builds if made.compiler.startswith("built ")}
    hashes = {subject.name: subject.digest.get("sha256", "") for subject in statement.subject}
    archives = (name for name in hashes if name.endswith((".whl", ".tar.gz")))
    return {name: hashes[name] for name in archives if hashes[name] not in ("", *built)}


def _contents(
    statement: Statement, path: Path
) -> tuple[Summary, dict[str, str], dict[str, CaseRecord]]:
    if statement.predicate_type != statements.TEST_RESULT:
        raise ValueError("another kind of statement")
    listed = {r.name: r for r in msgspec.convert(statement.predicate, TestResult).configuration}
    written = listed[statements.SUMMARY].annotations
    if isinstance(written, dict):
        storage.check_format(written.get("format"), path, newest=storage.RESULT_FORMAT)
    hashes, cases = {name: r.digest.get("sha256", "") for name, r in listed.items()}, {}
    for name, resource in listed.items():
        if name.startswith(statements.CASE):
            record = msgspec.convert(resource.annotations, CaseRecord)
            cases[name.removeprefix(statements.CASE)] = record
    summary = msgspec.convert(written, Summary)
    if not summary.builds:
        raise ValueError("no build")
    return summary, hashes, cases


def _is_signed(content: bytes, key: Key) -> bool:
    try:
        envelope = signing.opened(content)
    except ValueError:
        return False
    return envelope is not None and signing.is_signed_by(envelope, key)


class _Files:
    """What is really in the folder. Names from the bundle are never used as paths."""

    def __init__(self, folder: Path) -> None:
        self._paths = {
            str(Path(parent, name).relative_to(folder)): Path(parent, name)
            for parent, folders, names in os.walk(folder)
            for name in (*folders, *names)
        }
        self.names = self._paths.keys()

    def read(self, name: str) -> bytes:
        path = self._paths.get(name)
        plain = path and path.is_file() and not path.is_symlink()
        return storage.read_bytes(path, storage.MAX_STORE_BYTES) if path and plain else b""

    def differences(self, hashes: dict[str, str]) -> Iterator[str]:
        """The test result vouches for the other files, and the checksums for the test result."""
        sums = self.read(bundle.CHECKSUMS)
        own = re.search(rb"^([0-9a-f]{64})  " + re.escape(bundle.TEST_RESULT.encode()), sums, re.M)
        found = storage.sha256(self.read(bundle.TEST_RESULT))
        expected = hashes | {bundle.TEST_RESULT: own[1].decode() if own else found}
        expected[bundle.CHECKSUMS] = storage.sha256(bundle.checksums(expected))
        for name in sorted(self.names | expected.keys()):
            if name not in expected:
                yield f"{name}: added"
            elif name not in self.names:
                yield f"{name}: missing"
            elif storage.sha256(self.read(name)) != expected[name]:
                either = (
                    f", or its line in {bundle.CHECKSUMS} was" if name == bundle.TEST_RESULT else ""
                )
                yield f"{name}: changed{either}"
