"""A record that was merged into another."""

import pytest

from harness.bank.workspace import Workspace
from harness.bugs.store import Store
from tests.support import cli, replace_in


@pytest.mark.parametrize("name", ["BUG-8031", "BUG-0031", "31"])
def test_a_merged_id_leads_to_the_surviving_record(name):
    assert cli("bugs", "show", name, "--json").json["id"] == "BUG-8030"


def test_a_merged_id_leads_to_the_patch_without_the_bank(tmp_path):
    cli("init", tmp_path)
    shown = cli("bugs", "show", "BUG-0031", "--patch", "--json", cwd=tmp_path).json
    assert shown["includes"] == ["BUG-8030"]


@pytest.mark.parametrize("target", ["BUG-8999", "BUG-8031"])
def test_a_duplicate_must_lead_to_a_survivor(bank, target):
    merged = next((bank / "bugs").glob("BUG-8031-*.md"))
    replace_in(merged, "duplicate_of: BUG-8030", f"duplicate_of: {target}")
    (problem,) = Store(Workspace(bank)).problems()
    assert problem.startswith(f"{merged.name}: `duplicate_of` must name")
