"""An unsigned bundle can be forged, and `verify --rerun` must expose that."""

import json
from functools import partial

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
