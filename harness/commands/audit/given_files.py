"""Are the files that `verify --engine` names the very ones that were audited?"""

from collections.abc import Iterator

from harness.commands.audit.distribution import is_dist_folder
from harness.commands.audit.verify import Verification
from harness.suite.session import Session


def with_given_files(session: Session, verified: Verification) -> Verification:
    return verified._replace(
        problems=list(_differences(session, verified.uploads)),
        folder_checked=is_dist_folder(session),
    )


def _differences(session: Session, audited: dict[str, str]) -> Iterator[str]:
    source = session.source
    given = dict(source.published)
    if source.sdist_name:
        given[source.sdist_name] = source.sdist_sha256
    for name in sorted(given.keys() & audited.keys()):
        if given[name] != audited[name]:
            yield f"{name}: changed since the audit"
    # Only a folder is all that will be uploaded.
    if is_dist_folder(session):
        yield from (f"{name}: added, and not audited" for name in sorted(given.keys() - audited))
        yield from (f"{name}: audited, and now missing" for name in sorted(audited.keys() - given))
