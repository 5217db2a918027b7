"""A wheel that the harness builds is held to the same top level as one that it is given."""

from functools import partial

from tests.support import cached_compiles, cli

harness = partial(cli, prelude=cached_compiles())
FAULT = "it installs tests at the top level, beside the package"


def test_a_checkout_whose_wheel_installs_its_tests_fails(quick, engine):
    checkout = engine(whole=True)
    (checkout / "src/tests").mkdir()
    (checkout / "src/tests/__init__.py").touch()
    options = ("--engine", checkout, "--no-file")
    assert FAULT in harness("run", "-b", "wheel", *options, cwd=quick, code=1).out
    audited = harness("audit", "--out", "evidence", *options, cwd=quick, code=1).out
    assert FAULT in audited and "may not ship" in audited
