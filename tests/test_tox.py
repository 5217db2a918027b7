import shutil

import pytest

from tests.support import ROOT, cli

TOX = ROOT / ".tox/.bootstrap/bin/python"


@pytest.mark.skipif(not TOX.exists(), reason="./tox has not been run")
def test_the_logs_of_tox_hold_no_credentials(tmp_path):
    shutil.copy(ROOT / "toxfile.py", tmp_path)
    settings = ["[testenv]", "skip_install = true", "pass_env = PIP_*", "commands = python -V"]
    (tmp_path / "tox.ini").write_text("\n".join(settings))
    secrets = {
        "UV_DEFAULT_INDEX": "http://ana:sesame@127.0.0.1:1/simple",
        "PIP_INDEX_URL": "http://127.0.0.1:1/sesame/simple",
        "https_proxy": "ana:sesame@127.0.0.1:1",
    }
    cli("-m", "tox", "-e", "py", program=[TOX], cwd=tmp_path, TOX_WORK_DIR=None, **secrets)
    logs = [log.read_text() for log in tmp_path.glob(".tox/*/log/*")]
    assert any("env PIP_INDEX_URL:" in log for log in logs)
    assert not any("sesame" in log for log in logs)
