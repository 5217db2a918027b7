"""A signal between any two of the renames of `accept` leaves all of its change, or none."""

import re
import signal

import pytest

from harness.bank import journal
from harness.errors import FileError
from tests.support import LOOSER_STEPTOL, cli, copy_of, snapshot

SIGNALLED_AT_A_RENAME = """
import os
sent, left, rename = {sent:d}, {rename}, os.replace
def counting(draft, path):
    global left
    left -= str(path).startswith(os.getcwd())
    if not left:
        os.kill(os.getpid(), sent)
    rename(draft, path)
os.replace = counting
"""


def timeless(workspace):
    files = snapshot(workspace).items()
    return {path: re.sub(rb'"accepted":"[^"]*"', b"", content) for path, content in files}


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_next_command_completes_it(workspace, engine, tmp_path, sent):
    options = ("-b", "x87", "--engine", engine(LOOSER_STEPTOL))
    cli("run", *options, cwd=workspace, code=1, says="Changed tolerances or defaults")
    before, whole = timeless(workspace), copy_of(workspace, tmp_path / "whole")
    cli("accept", *options, "--reason", "x", cwd=whole)
    # The journal, the two files of baselines, the record and the index.
    for rename in range(1, 6):
        copy = copy_of(workspace, tmp_path / str(rename))
        prelude = SIGNALLED_AT_A_RENAME.format(sent=sent, rename=rename)
        done = cli("accept", *options, "--reason", "x", prelude=prelude, cwd=copy, code=None)
        assert done.code in (130, -9)
        cli("bugs", "list", cwd=copy)
        assert timeless(copy) == (before if rename == 1 else timeless(whole))


def test_a_journal_touches_nothing_outside_its_workspace(tmp_path):
    (folder := tmp_path / "workspace/reference_runs").mkdir(parents=True)
    (mine := tmp_path / "mine").write_text("kept")
    (folder / ".fue-harness.journal").write_text('{"../mine": null}')
    with pytest.raises(FileError, match="outside"):
        journal.finish(folder)
    assert mine.exists()
