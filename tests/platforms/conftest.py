import os

import pytest

from harness import storage

WANTED = bool(os.environ.get("FUE_HARNESS_TEST_WINE"))


@pytest.fixture
def wine():
    if not WANTED:
        pytest.skip("it takes 1.2 GB for Wine; FUE_HARNESS_TEST_WINE=1 runs it")


@pytest.fixture
def dist(session, tmp_path):
    """A folder with the sdist of 0.1.17, and no wheel yet."""
    (folder := tmp_path / "dist").mkdir()
    sdist = storage.cache_get("downloads", session.source.sdist_sha256)
    (folder / session.source.sdist_name).write_bytes(sdist)
    return folder
