"""An unsigned bundle can be forged, and `verify --rerun` must expose that."""

import json
from functools import partial

import pytest

from tests.support import LOWER, cached_compiles, cli, records, renew_checksums

harness = partial(cli, prelude=cached_compiles())


def forge(bundle, change_summary, change_result):
    statement = json.loads((bundle / "test-result.json").read_text())
    statement["predicate"] |= {"result": "PASSED", "failedTests": []}
    for entry in statement["predicate"]["configuration"]:
        if entry["name"] == "audit":
            change_summary(entry["annotations"])
        if entry["name"].startswith("case/"):
            for result in entry["annotations"]["results"].values():
                change_result(result)
    (bundle / "test-result.json").write_text(json.dumps(statement))
    renew_checksums(bundle)


def test_true_fits_with_false_verdicts(cores, engine):
    def absolve(result):
        result.update(verdict="agrees", differences=[])
        result["review"].pop("objections", None)

    options = ("--engine", engine(LOWER))
    assert "A lower optimum" in harness("audit", "--out", "b", *options, cwd=cores, code=1).out
    assert len(records(cores)) == 1
    assert "records is FAILED" in harness("verify", "b", cwd=cores, code=1).out
    forge(cores / "b", lambda summary: summary.update(status="PASSED"), lambda result: None)
    assert "its own results" in harness("verify", "b", cwd=cores, code=1).out
    forge(cores / "b", lambda summary: None, absolve)
    done = harness("verify", "b", "--rerun", *options, cwd=cores, code=1)
    assert "a2 on sse2: regression, bundle agrees" in done.out


def test_false_fits_with_a_band_to_match(cores):
    def move(summary):
        for build in summary["builds"]:
            build["cpu"] = "another"

    def raise_loglik(result):
        result["fit"]["loglik"] += 5
        result["band"] = {"reason": "trust me", "widths": {"loglik": 20}}

    harness("audit", "--out", "b", cwd=cores)
    forge(cores / "b", move, raise_loglik)
    assert "a2 on sse2: loglik" in harness("verify", "b", "--rerun", cwd=cores, code=1).out


def test_a_waiver_holds_only_for_the_files_that_it_names(cores, engine):
    unreached = "for (j = 1; j <= Ts.nobs; j++) DataMat[i][j] = (double) j;"
    folder = engine(("fue_api.c", unreached, unreached.replace("(double) j", "j + 1.0")))
    added = [f"csrc/notes/{number}.c" for number in range(9)]  # more than a gap shows
    (folder / "csrc/notes").mkdir()
    for name in added:
        (folder / name).write_text("int unused;\n")
    options = ("--engine", folder, "--untested-because", "notes", "--untested-file", "csrc/notes/*")

    done = harness("audit", "--out", "a", *options, "--json", cwd=cores, code=3)
    assert done.json["waived"] == [f"the whole of {name}" for name in added]
    assert "(csrc/fue_api.c:853). Add a case" in done.err.splitlines()[-1]

    harness("audit", "--out", "b", *options, "--untested-file", "csrc/fue_api.c", cwd=cores)
    verified = harness("verify", "b", "--json", cwd=cores)
    assert verified.json["waived"] == ["csrc/fue_api.c:853", *done.json["waived"]]
    assert f"{added[-1]}; allowed because: notes" in verified.err

    forge(cores / "a", lambda summary: summary.update(status="PASSED", gaps=[]), lambda _: None)
    again = harness("verify", "a", "--rerun", "--engine", folder, cwd=cores, code=3)
    assert "(csrc/fue_api.c:853)" in again.out


@pytest.mark.parametrize(
    ("options", "words"),
    [(("--untested-file", "a.c"), "needs a reason"), (("--untested-because", " "), "is empty")],
)
def test_a_waiver_needs_a_reason(tmp_path, options, words):
    assert words in cli("audit", "--out", tmp_path / "b", *options, code=2).err
