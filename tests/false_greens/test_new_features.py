"""A feature that no case runs stops an audit, and a script case protects it."""

import json
import re
import sys

from tests.support import cached_compiles, cli, commit, series, without_slow_audit_builds

PYTEST = [sys.executable, "-m", "pytest"]
KEYWORD = (
    ("src/fue/inp.py", '"easter", "trend"):', '"easter", "trend", "square"):'),
    ("src/fue/intervention.py", '"trend": 10}', '"trend": 10, "square": 11}'),
    (
        "src/fue/cast_us.py",
        'elif t == "trend":',
        'elif t == "square":\n        ind[:] = np.arange(nobs + 1) ** 2\n    elif t == "trend":',
    ),
)
SCRIPT = """\
from pathlib import Path

import fue
import numpy as np


def observe():
    series, model = fue.load(Path(__file__).with_name("square.inp"))
    column = fue.load(Path(__file__).with_name("square.inp"))[1]
    squares = np.arange(1, len(series) + 1) ** 2
    column.interventions = [fue.Intervention("custom", omega=[0.0], data=squares)]
    model.interventions[0].omega = [0.0]
    assert np.allclose(model.fit().params, column.fit().params)
    return {"forecast": model.forecast(3).level}
"""


def in_c(factor):
    case = f"case 11:\nfor (j = 1; j <= Ts.nobs; j++)\nDataMat[i][j] = {factor} * j * j;\nbreak;\n"
    return ("fue_api.c", "case FUE_ITV_TREND:", f"{case}case FUE_ITV_TREND:")


def untested(done):
    return {(p["file"].rpartition("/")[2], p.get("deleted", False)) for p in done.json["unreached"]}


def test_a_new_keyword_is_untested_until_a_script_case_runs_it(project, tmp_path):
    # The second has a regressor, for which the reader's test of the keyword is false.
    fue = project("trend", "transfer_function", builds=("wheel",))
    fue.edit(*KEYWORD, in_c(1.0))
    assert untested(fue("run", "--json")) == {("fue_api.c", False), ("cast_us.py", False)}

    (tmp_path / "square.inp").write_text(series("trend").read_text().replace("\ntrend", "\nsquare"))
    (tmp_path / "square.py").write_text(SCRIPT)
    fue("add", tmp_path / "square.py")
    fue.accept()
    assert not untested(fue("run", "--json"))

    commit(fue.folder, "Add a keyword")
    fue.edit(*KEYWORD, in_c(10.0))
    refusal = fue.accept("square", code=1).err
    assert "observe() raised AssertionError at `assert np.allclose(" in refusal
    assert "csrc/fue_api.c" in fue("bisect", "square").out


def test_a_branch_that_no_case_takes_is_listed_though_its_line_runs(project):
    in_c, in_python = "spec->sper : 1;", "ts.freq > 0 else 1\n"
    statements = (
        "if spec.sper == 260: spec.sper = 12",
        "spec.sper = 12 if spec.sper == 261 else spec.sper",
        "spec.sper == 262 and setattr(spec, 'sper', 12)",
    )
    fue = project("f", builds=("wheel",))
    fue.edit(
        ("fue_api.c", in_c, f"{in_c}\nif (Tm.sper == 260) Tm.sper = 12;"),
        ("src/fue/_engine.py", in_python, in_python + "".join(f"    {s}\n" for s in statements)),
    )
    assert [place["branch"] for place in fue("run", "--json").json["unreached"]] == [
        "`Tm.sper == 260` was never true",
        *(f"`spec.sper == {period}` was never true" for period in (260, 261, 262)),
    ]


def test_untested_changes_stop_an_audit_unless_it_is_told_why(workspace, engine, tmp_path):
    without_slow_audit_builds(workspace)
    for name in ("wheel", "sanitized"):  # quicker builds stand in for these too
        held = (workspace / "builds/x87.yaml").read_text() + "baselines: x87\n"
        (workspace / f"builds/{name}.yaml").write_text(held)
    deleted = ("fue_api.c", "for (j = 1; j <= Ts.nobs; j++) DataMat[i][j] = (double) j;", "")
    folder = engine(deleted, whole=True)
    (folder / "src/fue/__main__.py").unlink()
    changes = "lines deleted from csrc/fue_api.c:853, src/fue/__main__.py was removed"

    def audit(name, *options, code):
        arguments = ("--engine", folder, "--out", tmp_path / name, *options)
        done = cli("audit", *arguments, cwd=workspace, code=code, prelude=cached_compiles())
        verified = cli("verify", tmp_path / name, cwd=workspace, code=code)
        assert changes in done.out and changes in verified.out
        return verified.out

    audit("first", code=3)
    assert "it was dead code" in audit("second", "--untested-because", "it was dead code", code=0)
    statement = json.loads((tmp_path / "second/test-result.json").read_text())
    summary = statement["predicate"]["configuration"][0]["annotations"]
    assert summary["untested_because"] == "it was dead code"


def test_pytest_shows_a_diff_of_the_report_and_lists_untested_changes(project):
    fue = project("f", builds=("wheel",))
    fue.edit(
        ("src/fue/report.py", "Estimated covariance matrix:", "Estimated covariance Matrix:"),
        ("src/fue/diagnostics.py", "k - df_correction", "k + df_correction"),
        ("src/fue/model.py", '        if hessian not in ("fd", "bfgs"):\n', ""),
        (
            "src/fue/model.py",
            """            raise ValueError("hessian must be 'fd' or 'bfgs'")\n""",
            "",
        ),
    )
    done = fue("--fue", "-p", "no:cacheprovider", "series", program=PYTEST, code=1)
    assert "+Estimated covariance Matrix:" in done.out
    # The deleted `if` ran in the base, and its `raise` did not.
    deleted = r"lines deleted from src/fue/model.py:\d+ \(`hessian not in .*` was never true\), \d+"
    assert re.search(rf"diagnostics.py:\d+, {deleted}\)", done.out)
