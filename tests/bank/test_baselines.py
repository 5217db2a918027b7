"""A baseline's file holds its whole result, under any name that a case can have."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from harness.bank.baseline_text import baseline_text, read_baseline
from harness.bank.baselines import BaselineFolder, baseline_file, baseline_files
from harness.bank.workspace import USUAL_BUILDS, Workspace
from harness.commands.init.workspace import init_workspace
from harness.suite.stored import builds_with_baselines
from tests.check.samples import BASELINE, judged
from tests.support import ROOT, cli, needs_git
from tests.support import baseline_files as files_in

texts = st.text(st.sampled_from('ab \n\r\t"\\<=>|é\u2028'))
numbers = st.floats(allow_nan=False, allow_infinity=False)
outputs = st.dictionaries(texts, texts | st.lists(numbers | texts, max_size=14).map(tuple))
names = st.lists(st.text(st.sampled_from("a.% :\\*\né"), max_size=3), min_size=1, max_size=3)


@given(outputs)
def test_any_result_reads_back(tmp_path_factory, outputs):
    baseline = replace(BASELINE, fit=replace(BASELINE.fit, outputs=outputs), before=BASELINE.fit)
    path = tmp_path_factory.getbasetemp() / "baseline.json"
    path.write_bytes(baseline_text(baseline).encode())
    assert read_baseline(path) == baseline
    assert json.loads(path.read_bytes())["format"] == 2


@given(names.map("/".join))
def test_any_name_stays_in_the_folder_of_its_build(tmp_path_factory, case):
    workspace = Workspace(tmp_path_factory.mktemp("names"))
    workspace.write_together(baseline_files(workspace, {"program:a/b": {case: BASELINE}}))
    path = baseline_file(workspace, "program:a/b", case)
    assert path.resolve().is_relative_to(workspace.baselines)
    assert list(BaselineFolder(workspace, "program:a/b")) == [case]


def test_the_shipped_baselines_are_as_accept_would_write_them():
    for path in files_in(ROOT):
        baseline = read_baseline(path)
        assert (baseline_text(baseline), baseline.format1) == (path.read_text(), None), path


def test_init_copies_the_baselines_that_run_and_audit_use(tmp_path):
    init_workspace(tmp_path, with_bank=True)
    expected = sorted([*USUAL_BUILDS, "python", "wheel-windows", "cp311-musllinux-x86_64"])
    assert builds_with_baselines(Workspace(tmp_path)) == expected


@needs_git
@pytest.mark.parametrize("style", ["--no-diff3", "--diff3"])
def test_a_result_is_judged_against_both_sides_of_a_conflict(tmp_path, style):
    for name, gain in (("ours", 0.0), ("base", -1.0), ("theirs", 1.0)):
        fit = replace(BASELINE.fit, loglik=BASELINE.fit.loglik + gain)
        (tmp_path / name).write_text(baseline_text(replace(BASELINE, fit=fit)))
    cli("merge-file", style, "ours", "base", "theirs", program=["git"], cwd=tmp_path, code=1)
    finding = judged(baseline=read_baseline(tmp_path / "ours"))
    assert [found.quantity for found in finding.differences] == ["loglik"]
    assert "a lower optimum" in finding.obstacle
