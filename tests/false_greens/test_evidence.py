"""An unsigned bundle can be forged, and `verify --rerun` must expose that."""

import json

from tests.support import LOWER, cli, records, renew_checksums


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


def test_true_fits_with_false_verdicts(quick, engine):
    def absolve(result):
        result.update(verdict="agrees", differences=[])
        result["review"].pop("objections", None)

    options = ("--engine", engine(LOWER))
    assert "A lower optimum" in cli("audit", "--out", "b", *options, cwd=quick, code=1).out
    assert len(records(quick)) == 1
    assert "records is FAILED" in cli("verify", "b", cwd=quick, code=1).out
    forge(quick / "b", lambda summary: summary.update(status="PASSED"), lambda result: None)
    assert "its own results" in cli("verify", "b", cwd=quick, code=1).out
    forge(quick / "b", lambda summary: None, absolve)
    done = cli("verify", "b", "--rerun", *options, cwd=quick, code=1)
    assert "a2 on sse2: regression, bundle agrees" in done.out


def test_false_fits_with_a_band_to_match(quick):
    def move(summary):
        for build in summary["builds"]:
            build["cpu"] = "another"

    def raise_loglik(result):
        result["fit"]["loglik"] += 5
        result["band"] = {"reason": "trust me", "widths": {"loglik": 20}}

    cli("audit", "--out", "b", cwd=quick)
    forge(quick / "b", move, raise_loglik)
    assert "a2 on sse2: loglik" in cli("verify", "b", "--rerun", cwd=quick, code=1).out
