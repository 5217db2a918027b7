"""A wheel that no build takes still gets a few cases, where a build runs its platform."""

import dataclasses

from msgspec.structs import replace

from harness.commands.audit.other_wheels import with_short_runs
from harness.suite.session import open_session
from harness.suite.suite import Suite
from harness.toolchain.wheel_tags import short_names
from harness.values.run import Run
from tests.platforms.wheels import LINUX, MACOS, MUSL, PURE, save_wheel
from tests.support import cli, replace_in

LOWER = b"""
_fit = Model.fit
def _lower(self):
    _fit(self)
    self._result.loglik -= 1
    return self
Model.fit = _lower
"""


def short_runs_of(workspace, dist, build="wheel-newest"):
    """As if `wheel-newest` had run another wheel. On Python 3.11 its libraries are pinned."""
    pinned = (workspace / "builds/wheel.yaml").read_text() + "baselines: wheel\n"
    (workspace / "builds/wheel-newest.yaml").write_text(pinned)
    session = open_session(str(workspace), str(dist), "host")
    with session.factory:
        suite = Suite(session, [session.workspace.build(build)])
        suite.run()
        return with_short_runs(suite, Run(findings=()))


def test_only_a_wheel_for_a_builds_platform_gets_a_short_run(quick, dist):
    file = save_wheel(dist)
    save_wheel(dist, MUSL)
    run = short_runs_of(quick, dist)
    (made,), (gap,) = run.builds, run.gaps
    assert made.artifact == file.name
    assert [finding.verdict for finding in run.findings] == ["agrees"] * 3
    assert str(gap) == "At most 8 cases were run on 1 wheel(s) (cp311-manylinux-x86_64)."


def test_a_short_run_finds_a_wrong_loglik(quick, dist):
    def lower(files):
        files["fue/model.py"] += LOWER

    save_wheel(dist, LINUX, lower)
    run = short_runs_of(quick, dist)
    assert [finding.checks["fit.loglik"] for finding in run.findings] == ["failed"] * 3

    alone = cli("run", "f", "-b", "cp311-manylinux-x86_64", "--engine", dist, cwd=quick, code=1)
    assert "BUG-9001 filed" in alone.out


def test_the_pure_wheel_is_held_to_the_baselines_of_the_python_engine(quick, dist):
    one_case = (quick / "builds/wheel.yaml").read_text() + "extension: false\ncases: [f]\n"
    (quick / "builds/python.yaml").write_text(one_case)
    cli("accept", "-b", "python", "--reason", "the start", cwd=quick)
    save_wheel(dist)
    file = save_wheel(dist, PURE)
    run = short_runs_of(quick, dist, "python")
    assert [(made.build, made.artifact) for made in run.builds] == [("py3-any", file.name)]
    assert [finding.verdict for finding in run.findings] == ["agrees"]


def test_a_wheel_has_the_known_faults_of_its_twin(bank):
    """The twin stands in for `wheel-windows`, whose baseline of this case is 46 too low."""
    case, baselines = "platform/other_basin_on_windows", bank / "reference_runs/baselines"
    (baselines / "wheel-windows").rename(baselines / "wheel-newest")
    (record,) = bank.glob("bugs/BUG-8049-*")
    replace_in(record, '["wheel-windows"]', '["wheel-newest"]')
    session = open_session(str(bank), None, "host")
    with session.factory:
        build = session.build("cp311-manylinux-x86_64")
        suite = Suite(session, [build], [case])
        low = suite.baselines[build.name][case].fit
        package = session.subject("wheel")
        replaying = dataclasses.replace(
            package, provenance=replace(package.provenance, build=build.name), death=low
        )
        (finding,) = suite.judge(replaying, suite.cases)
    assert (round(low.loglik), finding.verdict, finding.bugs) == (1273, "known", ("BUG-8049",))


def test_wheels_that_differ_only_in_their_tags_get_names_of_their_own():
    wheels = [f"fue-1-cp311-cp311-{tag}.whl" for tag in (MACOS, "macosx_11_0_arm64", MUSL)]
    assert list(short_names(wheels).values()) == [
        "cp311-macosx-aarch64-cp311-cp311-macosx_14_0_arm64",
        "cp311-macosx-aarch64-cp311-cp311-macosx_11_0_arm64",
        "cp311-musllinux-x86_64",
    ]
