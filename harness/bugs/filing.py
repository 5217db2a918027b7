"""File regressions: one cause, one record. Filing never makes a difference known."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from harness.bugs import wording
from harness.bugs.causes import by_change, by_objection, may_follow_from
from harness.bugs.record import SEVERITIES, Record, merged
from harness.bugs.run_results import FailedResult, RunResults, by_engine
from harness.bugs.store import Store
from harness.values.finding import Occurrence
from harness.values.run import Rerun


class Filing(NamedTuple):
    """What filing did to one record."""

    record: Record
    action: str  # filed, updated or reopened
    results: list[FailedResult]

    def __str__(self) -> str:
        return f"{self.record.id} {self.action}: {self.record.place}"


def file_regressions(store: Store, runs: Sequence[RunResults]) -> list[Filing]:
    return [filing for seen in by_engine(runs) for filing in _file_engine(store, seen)]


def _file_engine(store: Store, seen: RunResults) -> list[Filing]:
    # A ready-made program's faults are its own, and not the engine's.
    by_program: dict[str, list[FailedResult]] = defaultdict(list)
    for result in seen.results:
        if result.unexplained:
            by_program[_program(result.build)].append(result)
    if not by_program:
        return []
    filings = []
    with store.editing():
        # An accepted record excuses what it lists, so it must take in nothing more.
        records = [r for r in store.records() if r.observed and not r.expected]
        for results in by_program.values():
            for home, group in _homes(records, results, seen.builds[0].engine_sha256).items():
                if isinstance(home, Record):
                    filing = _update(home, group, seen)
                else:
                    filing = _create(store, group, seen)
                store.save(filing.record)
                filings.append(filing)
    return filings


def _homes(
    records: Sequence[Record], results: Sequence[FailedResult], engine: str
) -> dict[Record | int, list[FailedResult]]:
    """The results for each record. A number stands for a record that is still to be made."""
    homes: dict[Record | int, list[FailedResult]] = defaultdict(list)
    for group in by_objection(results):
        rest: list[FailedResult] = []
        for result in group:
            closed = [r for r in records if r.status == "fixed" and _has_seen(r, result)]
            if closed:
                homes[closed[0]].append(result)
            else:
                rest.append(result)
        if rest:
            homes[_home_of(records, group, engine) or len(homes)] += rest
    objections = {home: group[0] for home, group in homes.items()}
    for group in by_change(results):
        alike = [home for home, first in objections.items() if may_follow_from(group[0], first)]
        home = alike[0] if len(alike) == 1 else _home_of(records, group, engine) or len(homes)
        homes[home] += group
    return homes


def _home_of(
    records: Sequence[Record], group: Sequence[FailedResult], engine: str
) -> Record | None:
    for record in sorted(records, key=lambda record: not record.is_open):
        seen_before = sum(_has_seen(record, result) for result in group)
        has_fault = any(_is_alike(where, group[0]) for where in record.observed)
        same_engine = has_fault and engine and record.get("engine_sha256") == engine
        if record.is_open and (seen_before or same_engine):
            return record
        # A wide regression that touches one case of a closed record is not its return.
        if record.status == "fixed" and (same_engine or 2 * seen_before >= len(group)):
            return record
    return None


def _has_seen(record: Record, result: FailedResult) -> bool:
    on_case = (where for where in record.observed if where.case == result.case or where.is_general)
    return any(_is_alike(where, result) for where in on_case)


def _is_alike(where: Occurrence, result: FailedResult) -> bool:
    same_subject = _program(where.build) == _program(result.build)
    same_aspect = where.is_objection or where.aspect == result.fault.aspect
    return same_subject and same_aspect and where.is_of(result.fault)


def _program(build: str) -> str:
    return build.partition(":")[2]


def _create(store: Store, results: list[FailedResult], seen: RunResults) -> Filing:
    severity, build = wording.severity(results), seen.builds[0]
    body = wording.new_body(results, seen)
    record = store.draft(wording.title(results), severity, "estimation", build.engine, body)
    observed = merged((), tuple(where for result in results for where in result.unexplained))
    record = record.updated(rated=severity, **_engine_seen(record, seen), observed=observed)
    return Filing(record, "filed", results)


def _update(record: Record, results: list[FailedResult], seen: RunResults) -> Filing:
    action = "updated" if record.is_open else "reopened"
    earlier = record.observed
    if not record.is_open:
        record, earlier = record.updated(status="open", fixed_in="", expected=()), ()
    rated = record.get("rated")
    if rated in SEVERITIES and rated == record.get("severity"):  # otherwise a person chose it
        rated = max(rated, wording.severity(results), key=SEVERITIES.index)
        record = record.updated(severity=rated, rated=rated)
    # Only what the latest run of a case showed may be accepted.
    rerun = {(result.case, result.build) for result in seen.results}
    earlier = tuple(where for where in earlier if where.result not in rerun)
    record = record.updated(
        wording.renewed_body(record.body, results, seen),
        **_engine_seen(record, seen),
        observed=merged(
            earlier, tuple(where for result in results for where in result.unexplained)
        ),
    )
    return Filing(record, action, results)


def _engine_seen(record: Record, seen: RunResults) -> dict[str, str]:
    """Its keys for the engine. `engine` is the --engine of the run, for `bugs accept`."""
    keys = {"engine_sha256": seen.builds[0].engine_sha256, "seen_in": seen.builds[0].engine}
    option = Rerun(seen.options).option("--engine")
    if option:
        keys["engine"] = option[1]
    elif record.get("engine"):
        keys["engine"] = ""
    return keys
