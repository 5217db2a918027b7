"""Files as released versions stored them. They are never regenerated."""

from tests.support import DATA, WIDER_ERRORS, cli, copy_of


def test_format_1_opens_whole(tmp_path, engine):
    home = copy_of(DATA / "format-1", tmp_path / "home")
    done = cli("run", "-b", "sse2", "--engine", engine(WIDER_ERRORS), "--json", cwd=home)
    assert [(r["verdict"], r["bug"]) for r in done.json["results"]] == [("known", "BUG-0001")]
    assert "all valid" in cli("bugs", "check", cwd=home).out
    assert cli("drift", "--json", cwd=home).json["charts"][0]["values"] == [7]
    checked = cli("verify", "bundle", "--key", "key.pub", "--json", cwd=home).json
    assert (checked["signature"], checked["audit"]) == ("verified", "passed")
