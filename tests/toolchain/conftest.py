import contextlib
import tempfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from harness.bank.workspace import RECIPES
from harness.subjects.factory import SubjectFactory
from harness.toolchain import sysroots
from tests.support import CHECKOUT


@pytest.fixture
def open_sandbox():
    """open_sandbox(backend, **changes) opens sse2 with those changes."""
    with contextlib.ExitStack() as labs:

        def opened(backend, **changes):
            factory = labs.enter_context(SubjectFactory(RECIPES, backend))
            return factory.sandbox(replace(CHECKOUT.build("sse2"), **changes))

        yield opened


@pytest.fixture
def bare_path(monkeypatch):
    """A PATH with what a fresh Debian has, and no compiler."""
    if not sysroots.can_fetch():
        pytest.skip("needs Debian or Ubuntu")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # under root, apt checks signatures as a user of its own
        for program in Path("/usr/bin").iterdir():
            if program.name not in ("gcc", "x86_64-linux-gnu-gcc", "as", "ld"):
                Path(folder, program.name).symlink_to(program)
        monkeypatch.setenv("PATH", folder)
        yield
