"""A wheel that no build takes still gets a few cases, where a build runs its platform."""

from harness.commands.audit.short_runs import short_runs
from harness.suite.session import open_session
from harness.suite.suite import Suite
from harness.values.run import Run
from tests.platforms.wheels import LINUX, MUSL, save_wheel

LOWER = b"""
_fit = Model.fit
def _lower(self):
    _fit(self)
    self._result.loglik -= 1
    return self
Model.fit = _lower
"""


def short_runs_of(workspace, dist):
    """As if `wheel-newest` had run another wheel. On Python 3.11 its libraries are pinned."""
    pinned = (workspace / "builds/wheel.yaml").read_text() + "baselines: wheel\n"
    (workspace / "builds/wheel-newest.yaml").write_text(pinned)
    session = open_session(str(workspace), str(dist), "host")
    with session.factory:
        suite = Suite(session, [session.workspace.build("wheel-newest")])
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
