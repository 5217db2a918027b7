"""Write the folder of evidence."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
from securesystemslib.signer import Signer

from harness import storage
from harness.commands.audit import signing, statements
from harness.commands.audit.release import Audit
from harness.errors import UsageError
from harness.report.agreement import agreement_table
from harness.report.comparison import release_notes
from harness.suite.agreement import agreements

TEST_RESULT = "test-result.json"
CHECKSUMS = "SHA256SUMS"
PAGE = "report.html"
RELEASE_NOTES = "changes.md"
AGREEMENT = "agreement.md"
PROVENANCE = "provenance-"  # and then the name of a build


def require_empty(folder: Path) -> None:
    """Earlier evidence is never overwritten, nor left to pass for this audit's."""
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder", "Give --out a new one.")


def write_bundle(folder: Path, audit: Audit, page: str, signer: Signer | None) -> None:
    """The checksums come last, so a bundle that was cut short fails `verify`."""

    def encoded(statement: statements.Statement) -> bytes:
        content = msgspec.json.encode(statement)
        return signing.sealed(content, signer) if signer else content + b"\n"

    files = {PAGE: page.encode(errors="backslashreplace")}
    if audit.comparison:
        files[RELEASE_NOTES] = release_notes(audit.comparison).encode(errors="backslashreplace")
    with_programs = agreements(audit.run, audit.suite.known)
    if with_programs:
        files[AGREEMENT] = agreement_table(with_programs).encode(errors="backslashreplace")
    for build, made in statements.compiled(audit):
        statement = statements.provenance_statement(audit, build, made)
        files[f"{PROVENANCE}{build.name}.json"] = encoded(statement)
    files[TEST_RESULT] = encoded(statements.test_statement(audit, files))
    files[CHECKSUMS] = checksums({name: storage.sha256(files[name]) for name in files})
    require_empty(folder)
    storage.write_together({folder / name: content for name, content in files.items()})


def checksums(hashes: Mapping[str, str]) -> bytes:
    """As `sha256sum` writes them."""
    return "".join(f"{hashes[name]}  {name}\n" for name in sorted(hashes)).encode()
