"""A wheel that no build takes still gets a few cases, where a build runs its platform."""

from harness.commands.audit.short_runs import short_runs
from harness.suite.session import open_session
from harness.suite.suite import Suite
from harness.values.run import Run
from tests.platforms.wheels import LINUX, MUSL, PURE, save_wheel
from tests.support import cli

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
        return short_runs(suite, Run(findings=()))


def test_only_a_wheel_for_a_builds_platform_gets_a_short_run(quick, dist):
    file = save_wheel(dist)
    save_wheel(dist, MUSL)
    (wheel,), (gap,) = short_runs_of(quick, dist)
    assert wheel.provenance.artifact == file.name
    assert [finding.verdict for finding in wheel.findings] == ["agrees"] * 3
    assert str(gap) == "At most 8 cases were run on 1 wheel(s) (cp311-manylinux-x86_64)."


def test_a_short_run_finds_a_wrong_loglik(quick, dist):
    def lower(files):
        files["fue/model.py"] += LOWER

    save_wheel(dist, LINUX, lower)
    (wheel,), _ = short_runs_of(quick, dist)
    assert [finding.checks["fit.loglik"] for finding in wheel.findings] == ["failed"] * 3


def test_the_pure_wheel_is_held_to_the_baselines_of_the_python_engine(quick, dist):
    one_case = (quick / "builds/wheel.yaml").read_text() + "extension: false\ncases: [f]\n"
    (quick / "builds/python.yaml").write_text(one_case)
    cli("accept", "-b", "python", "--reason", "the start", cwd=quick)
    save_wheel(dist)
    file = save_wheel(dist, PURE)
    (wheel,), _ = short_runs_of(quick, dist, "python")
    assert (wheel.name, wheel.provenance.artifact) == ("py3-any", file.name)
    assert [finding.verdict for finding in wheel.findings] == ["agrees"]
