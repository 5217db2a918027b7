import contextlib

import pytest
from msgspec.structs import replace

from harness.bank.workspace import RECIPES
from harness.subjects.lab import Lab
from tests.support import CHECKOUT


@pytest.fixture
def open_sandbox():
    """open_sandbox(backend, **changes) opens sse2 with those changes."""
    with contextlib.ExitStack() as labs:

        def opened(backend, **changes):
            lab = labs.enter_context(Lab(RECIPES, backend))
            return lab.sandbox(replace(CHECKOUT.build("sse2"), **changes))

        yield opened
