import hashlib
import json

import pytest

from harness.commands.audit.distribution import wheel_faults
from harness.errors import UsageError
from harness.toolchain.source import load_distribution
from tests.platforms.wheels import WINDOWS, save_wheel
from tests.support import cli

METADATA = "fue-0.1.17.dist-info/METADATA"
COMMANDS = "fue-0.1.17.dist-info/entry_points.txt"
PYD = "fue/_fue_engine.pyd"


def replacing(name, old, new):
    def edit(files):
        assert old in files[name]
        files[name] = files[name].replace(old, new)

    return edit


def renaming(old, new):
    return lambda files: files.update({new: files.pop(old)})


STALE = replacing("fue/forecast.py", b"xi[nobs + l]", b"xi[nobs + l - 1]")


def test_the_published_wheels_are_those_of_their_sdist(dist):
    save_wheel(dist)
    save_wheel(dist, WINDOWS)  # which has CRLF, and its requirements in another order
    assert wheel_faults(load_distribution(dist)) == []


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (STALE, "fue/forecast.py differs from the sdist's"),
        (lambda files: files.pop("fue/plots.py"), "fue/plots.py is missing"),
        (lambda files: files.update({"fue/old.py": b""}), "fue/old.py is not in the sdist"),
        (lambda files: files.pop(PYD), "lacks the extension"),
        (lambda files: files.update({PYD: b""}), "lacks the extension"),
        (lambda files: files.update({PYD: b"\x7fELF"}), "lacks the extension"),
        (renaming(PYD, "fue/_fue_engine.cp310-win_amd64.pyd"), "lacks the extension"),
        (replacing(METADATA, b"Version: 0.1.17", b"Version: 0.1.16"), "0.1.16 for Version"),
        (replacing(METADATA, b"numpy>=1.24", b"numpy>=1.2"), "the sdist has numpy>=1.24"),
        (replacing(METADATA, b"Python: >=3.10", b"Python: >=3.9"), ">=3.9 for Requires-Python"),
        (replacing(METADATA, b"numpy>=1.24", b"numpy>>1"), "cannot be read"),
        (replacing(COMMANDS, b"fue.cli:main", b"fue.cli:old"), "fue-py = fue.cli:old"),
    ],
)
def test_a_wheel_that_is_not_the_sdists_is_named(dist, edit, fault):
    save_wheel(dist)
    wheel = save_wheel(dist, WINDOWS, edit)
    (found,) = wheel_faults(load_distribution(dist))
    assert found.startswith(wheel.name) and fault in found


def test_a_wheel_of_another_version_or_a_cut_one_is_a_fault(dist):
    wheel = save_wheel(dist)
    wheel.with_name(wheel.name.replace("0.1.17", "0.1.16")).write_bytes(wheel.read_bytes())
    wheel.write_bytes(wheel.read_bytes()[:-1000])
    old, cut = wheel_faults(load_distribution(dist))
    assert "its name is not that of the sdist" in old and "cannot be read" in cut


def test_a_folder_needs_exactly_one_sdist(dist, tmp_path):
    with pytest.raises(UsageError, match="has none"):
        load_distribution(save_wheel(tmp_path / "wheels").parent)
    (dist / "fue-0.1.16.tar.gz").touch()
    with pytest.raises(UsageError, match=r"has fue-0\.1\.16\.tar\.gz, fue-0\.1\.17\.tar\.gz"):
        load_distribution(dist)


def test_an_audit_fails_on_a_wheel_that_it_cannot_run(quick, dist, tmp_path):
    sound = save_wheel(dist)
    stale = save_wheel(tmp_path / "other", edit=STALE)
    stale = stale.rename(dist / "fue-0.1.17-cp311-cp311-musllinux_1_2_x86_64.whl")
    bare = save_wheel(tmp_path / "other", WINDOWS, lambda files: files.pop(PYD))
    bare = bare.rename(dist / "fue-0.1.17-cp311-cp311-win_arm64.whl")
    done = cli("audit", "--engine", dist, "--out", tmp_path / "out", cwd=quick, code=1)
    assert f"{stale.name}: fue/forecast.py differs" in done.out
    assert f"{bare.name}: it lacks the extension" in done.out
    assert "not run (cp311-cp311-musllinux_1_2_x86_64, cp311-cp311-win_arm64)" in done.out

    evidence = json.loads((tmp_path / "out/test-result.json").read_text())
    hashes = {r["name"]: r["digest"].get("sha256") for r in evidence["predicate"]["configuration"]}
    for file in (sound, stale, bare):
        assert hashes[f"dist/{file.name}"] == hashlib.sha256(file.read_bytes()).hexdigest()
    assert evidence["predicate"]["result"] == "FAILED"
