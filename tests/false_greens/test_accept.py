"""`accept` stores nothing that it does not show, and loses nothing."""

from tests.support import cli, needs_archive, snapshot

COSINE = "case FUE_ITV_COS:"
ENDLESS_COSINE = ("fue_api.c", COSINE, f"{COSINE} for (volatile int ever = 1; ever;) {{}}")


@needs_archive
def test_a_hang_deletes_no_baseline(bank, engine):
    options = ("PRICES", "-b", "sse2", "--timeout", 1, "--engine", engine(ENDLESS_COSINE))
    before = snapshot(bank)
    refusal = cli("accept", *options, "--reason", "x", cwd=bank, code=1)
    assert "nothing was accepted" in refusal.err
    assert snapshot(bank) == before
    last_line = cli("run", *options, "--no-file", cwd=bank, code=1).out.splitlines()[-1]
    assert last_line.startswith("FAILED")
