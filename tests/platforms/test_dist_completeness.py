"""A dist folder serves every user that the base served: with a wheel, or from its sdist."""

from functools import partial

from harness.commands.audit.missing_wheels import missing_wheels
from harness.commands.audit.sdist import build_sdist
from tests.platforms.wheels import edit_sdist, save_wheel
from tests.support import CHECKOUT, cached_compiles, cli, copy_of

harness = partial(cli, prelude=cached_compiles())
PINNED = sorted(CHECKOUT.releases().wheels_of("0.1.17"))


def test_a_folder_without_the_bases_windows_wheel_stops_until_that_is_waived(cores, dist, tmp_path):
    base = copy_of(dist, tmp_path / "base")
    (base / (windows := "fue-0.1.17-cp311-cp311-win_amd64.whl")).touch()
    audit = partial(harness, "audit", "--engine", dist, "--against", base, cwd=cores)
    reason = ("--untested-because", "no more Windows")

    last = audit("--out", "a", *reason, code=3).out.splitlines()[-1]
    assert "INCOMPLETE: The base has wheels that the folder lacks (cp311-cp311-win_amd64)" in last
    done = audit("--out", "b", *reason, "--untested-file", "*win_amd64.whl", "--json")
    assert done.json["waived"] == [f"no wheel in place of {windows}"]
    assert "win_amd64; allowed because: no more Windows" in cli("verify", "b", cwd=cores).out


def test_each_python_and_platform_of_the_pinned_release_needs_a_wheel(session, dist):
    def missing(*names):
        for wheel in dist.glob("*.whl"):
            wheel.unlink()
        for name in names:
            (dist / name).touch()
        return missing_wheels(session.with_engine(str(dist)))

    def but(words):
        return [name for name in PINNED if words not in name]

    assert missing() == PINNED
    assert missing(*PINNED) == []
    arm = [name for name in PINNED if "aarch64" in name]
    assert missing(*but("aarch64"), "fue-0.1.17-cp311-cp311-musllinux_1_2_aarch64.whl") == arm
    assert missing(*but("aarch64"), "fue-0.1.17-cp311-abi3-manylinux_2_34_aarch64.whl") == arm[:1]
    assert len(missing(*but("cp310"))) == 3
    edit_sdist(dist, "PKG-INFO", b"Requires-Python: >=3.10", b"Requires-Python: >=3.11")
    assert missing(*but("cp310")) == []


def test_an_sdist_that_does_not_build_fails_beside_a_sound_wheel(quick, dist):
    save_wheel(dist)
    sdist = edit_sdist(dist, "setup.py", b"import os\n", b"import os\nopen('VERSION.txt')\n")
    done = harness("audit", "--engine", dist, "--out", "a", "--json", cwd=quick, code=1)
    assert done.json["faulty_wheels"] == [f"{sdist.name}: it does not build"]
    assert "No such file or directory: 'VERSION.txt'" in done.err


def test_an_sdist_that_leaves_out_its_extension_fails(session, dist):
    sdist = edit_sdist(dist, "setup.py", b"cffi_modules=_cffi_modules", b"")
    (fault,) = build_sdist(session.with_engine(str(dist))).faults
    assert fault == f"{sdist.name}: it builds a package whose C engine does not run"
