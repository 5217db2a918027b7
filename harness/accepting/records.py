"""What an accepted change does to the records: it closes some, and narrows others."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from packaging.version import Version

from harness.bank.cases import Bank
from harness.bugs import wording
from harness.bugs.record import Record
from harness.bugs.store import Store, with_general_faults
from harness.check.gone import is_gone_everywhere
from harness.errors import RefusedError
from harness.suite.session import Session
from harness.suite.stored import builds_with_baselines
from harness.suite.suite import Suite
from harness.values.finding import EVERY, Baseline, ExpectedFailure, Finding, Occurrence
from harness.values.run import Run


class Settlement(NamedTuple):
    """A record as it will be, and what was done to it."""

    record: Record
    action: str


def settle(suite: Suite, run: Run, stored: Sequence[Finding], reason: str) -> list[Settlement]:
    """The records as they will be once these results are baselines. Nothing is saved here."""
    gone, dropped = _ended_failures(suite, run, stored)
    store, engine = Store(suite.session.workspace), run.builds[0].engine
    settled = []
    for record in store.records():
        if gone[record.id] or dropped[record.id]:
            settled.append(_narrowed(suite, record, gone[record.id], dropped[record.id], engine))
    return settled + _as_intended(store, stored, engine, reason)


def _ended_failures(
    suite: Suite, run: Run, stored: Sequence[Finding]
) -> tuple[dict[str, list[Occurrence]], dict[str, list[Occurrence]]]:
    """By record: the failures that have gone, and those whose input has."""
    gone, dropped = defaultdict(list), defaultdict(list)
    renewed = {finding.result for finding in stored}
    for finding in run.findings:
        if finding.result in renewed or not finding.banded:
            for bug, where in finding.gone:
                gone[bug].append(where)
        if finding.result in renewed and finding.verdict in ("input_changed", "missing"):
            has_its_input = finding.baseline and finding.baseline.is_of(finding.case)
            for entry in () if has_its_input else suite.known.on(*finding.result):
                if entry not in finding.expected:
                    dropped[entry.bug].append(entry.where)
    # A bank in which no case had the fault says nothing of it.
    reviews = [finding.baseline.review for finding in run.findings if finding.baseline]
    shown = [e for e in suite.known.general if any(r.shows(e.where.fault) for r in reviews)]
    for bug, where in gone_everywhere(suite, run, shown):
        gone[bug].append(where)
    return gone, dropped


def gone_everywhere(
    suite: Suite, run: Run, general: Sequence[ExpectedFailure]
) -> list[ExpectedFailure]:
    """The faults of every case whose check now passes wherever it had failed."""
    not_run = _baselines_not_run(suite.session, run) if general else []
    gone = []
    for entry in general:
        checking = {f.build for f in run.findings if entry.where.check in f.checks}
        # A baseline from before the oracle's reviews matters only on a build that has this check.
        others = (old for build, old in not_run if old.review.version or build in checking)
        if is_gone_everywhere(entry.where, run.findings, others):
            gone.append(entry)
    return gone


def _baselines_not_run(session: Session, run: Run) -> list[tuple[str, Baseline]]:
    """Each with its build."""
    compared = {finding.result for finding in run.findings if finding.fit}
    not_run = []
    for build in builds_with_baselines(session.workspace):
        for case, baseline in session.baselines(build).items():
            if (case, build) not in compared:
                not_run.append((build, baseline))
    return not_run


def _narrowed(
    suite: Suite,
    record: Record,
    gone: Sequence[Occurrence],
    dropped: Sequence[Occurrence],
    engine: str,
) -> Settlement:
    if gone:
        require_engine_that_had(suite.session, record)
    record = with_general_faults(record)
    left = [where for where in record.listed if not _is_among(where, [*gone, *dropped])]
    if not gone:  # its fault may well be there still, though no case shows it
        return Settlement(record.updated(expected=left), "no longer expected in a changed case")
    # A case or a build that is not in use here holds no record open.
    cases = set(Bank(suite.session.workspace).names)
    open_on = {w.build for w in left if w.is_general or _is_in_use(suite.session, w, cases)}
    if not open_on:
        return Settlement(record.closed(engine), "closed")
    fixed_on = {where.build for where in gone} - open_on
    fixed = f"on {_builds(fixed_on)}" if fixed_on else "in some cases"
    action = f"fixed {fixed}, and still open on {_builds(open_on)}"
    return Settlement(record.updated(expected=left), action)


def _is_among(where: Occurrence, others: Sequence[Occurrence]) -> bool:
    return any(where.result == other.result and where.is_of(other.fault) for other in others)


def _builds(names: set[str]) -> str:
    return "every build" if EVERY in names else ", ".join(sorted(names))


def _is_in_use(session: Session, where: Occurrence, cases: Collection[str]) -> bool:
    if where.build in session.workspace.build_names():
        baselines = session.baselines_for(session.workspace.build(where.build))
    else:
        baselines = session.baselines(where.build)
    return bool(baselines) and (where.case in cases or where.case in baselines)


def _as_intended(
    store: Store, stored: Sequence[Finding], engine: str, reason: str
) -> list[Settlement]:
    """What a run filed for this very change is no fault. A past run stays, so its record does."""
    accepted = {finding.result: finding for finding in stored}
    departures = [finding.departure for finding in stored if finding.departure]

    def is_accepted(where: Occurrence) -> bool:
        finding = accepted.get(where.result)
        return bool(finding and where in finding.unexplained and not where.is_objection)

    settled = []
    for record in store.records():
        if not record.is_open or record.listed or not any(map(is_accepted, record.observed)):
            continue
        left = [where for where in record.observed if not is_accepted(where)]
        if left:
            settled.append(Settlement(record.updated(observed=left), "accepted in some cases"))
        else:
            settled.append(_closed_as_intended(record, departures, reason))
            departures = []
    if departures:
        body = wording.sections(
            Summary="An accepted change moved results away from past runs.",
            Impact="Published figures of these cases will not be reproduced.",
        )
        record = store.draft("Results depart from past runs", "medium", "estimation", engine, body)
        settled.append(_closed_as_intended(record, departures, reason))
    return settled


def _closed_as_intended(
    record: Record, departures: Sequence[Occurrence], reason: str
) -> Settlement:
    record = record.updated(status="wontfix", accepted=reason, expected=departures, observed=())
    listing = f", and lists {len(departures)} departure(s) from past runs" if departures else ""
    return Settlement(record, f"closed as intended{listing}")


def require_engine_that_had(session: Session, record: Record) -> None:
    """The pinned release, taken by default, shows nothing about a fault that it never had."""
    seen, releases = record.get("seen_in") or record.get("found_in"), session.workspace.releases()
    earlier = seen in releases.releases and Version(seen) <= Version(releases.pinned)
    if session.tests_pinned_by_default and not earlier:
        cause = f"{record.id} was seen in another engine than the pinned release"
        raise RefusedError(cause, "Name the mended engine with --engine.")
