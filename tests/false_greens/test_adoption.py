"""A project may start at any release, and follow upstream's history from there."""

from harness.bank.workspace import Workspace
from harness.bugs.store import Store
from tests.support import LOWER, cli, records

CASES = ("f", "g", "a1", "no_arma", "compimp", "large_units", "infinite_errors*", "huge_first*")


def adopt(work, version):
    """Returns the records that it filed."""
    before = work.statuses()
    work.accept("--expect-failures", "--engine", version)
    work("run", "--engine", version)
    return [bug for bug in work.statuses() if bug not in before]


def test_an_old_release_closes_no_record_whose_case_it_cannot_fit(project):
    work = project(*CASES, "easter", "tiny_ma_dropped", "yearly_*", builds=("sse2",))
    filed = adopt(work, "0.1.3")
    statuses = work.statuses()
    assert {statuses[f"BUG-80{number}"] for number in (28, 30)} == {"open"}

    store = Store(Workspace(work.folder))
    causes = [{w.fault for w in store.find(bug).listed if w.is_objection} for bug in filed]
    assert len(filed) > 2
    assert all(len({fault.check for fault in cause}) <= 3 for cause in causes)
    assert max(path.stat().st_size for path in records(work.folder)) < 40_000

    accepted = {path: path.read_bytes() for path in records(work.folder)}
    work.edit(LOWER)
    assert " filed: " in work("run", code=1).out
    assert {path: path.read_bytes() for path in accepted} == accepted


def test_a_run_passes_after_each_accept_along_the_releases(project):
    work = project(*CASES, builds=("sse2",))
    for version in ("0.1.3", "0.1.7", "0.1.9", "0.1.16", "0.1.17"):
        adopt(work, version)
    statuses = work.statuses()
    assert statuses["BUG-8028"] == "open"
    assert "fixed" in {status for bug, status in statuses.items() if bug.startswith("BUG-9")}


def test_the_record_of_a_wide_regression_stays_short(bank, engine):
    options = ("features", "-b", "x87", "--engine", engine(LOWER))
    cli("run", *options, cwd=bank, code=1, says="A lower optimum")
    record = records(bank)[-1]
    number = 9001
    assert (record.name[:8], record.stat().st_size < 20_000) == (f"BUG-{number:04}", True)
    assert len(cli("bugs", "show", number, "--json", cwd=bank).json["observed"]) > 100
    cli("bugs", "accept", number, "--reason", "for now", cwd=bank)
    cli("rename", "features/step", "features/a step", cwd=bank)
    assert cli("run", *options, "--json", cwd=bank).results()["a step", "x87"]["verdict"] == "known"
