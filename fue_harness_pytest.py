"""The pytest plugin of fue-harness.

pytest loads it in every project, so it stands outside the package `harness`, and imports nothing
of ours until --fue is given or its fixture is used.
"""

import importlib.util
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from harness.values.fit import Fit

PLUGIN_NAME = "fue-harness-bank"


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("fue-harness").addoption
    add("--fue", action="store_true", help="Add one test for each case and build of the workspace.")
    add("--fue-build", action="append", metavar="NAME", help="A build (default: as in `run`).")
    add(
        "--fue-engine",
        metavar="ENGINE",
        help="The engine (default: this checkout, or the pinned one).",
    )
    add("--fue-against", metavar="ENGINE", help="The base (default: the pinned release).")
    add("--fue-backend", choices=("auto", "docker", "host"), help="Where to compile and run.")
    add("--fue-workspace", metavar="DIR", help="The workspace (default: the nearest one upwards).")
    add("--fue-strict", action="store_true", default=None, help="Fail cases that are unavailable.")


def _require_our_package() -> None:
    found = importlib.util.find_spec("harness")
    if not (found and found.origin and Path(found.origin).with_name("pytest_bank.py").exists()):
        raise pytest.UsageError(
            "this project's own `harness` hides that of fue-harness: use `pytest` rather than "
            "`python -m pytest`, or `fue-harness run`"
        )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("fue"):
        _require_our_package()
        from harness.pytest_bank import BankPlugin

        config.pluginmanager.register(BankPlugin(config), PLUGIN_NAME)


@pytest.fixture(scope="session")
def fue_fit(pytestconfig: pytest.Config) -> Iterator[Callable[..., "Fit"]]:
    """fue_fit(path_or_case, build="sse2") fits a model on the real engine."""
    _require_our_package()
    from harness.pytest_bank import configured_session

    session = configured_session(pytestconfig)

    def fit(file: str | Path, build: str = "sse2") -> "Fit":
        return session.subject(build).fit([session.case(str(file)).request()])[0]

    with session.factory:
        yield fit
