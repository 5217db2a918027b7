import pytest

from harness.toolchain.sdist_contents import in_its_sdist
from harness.toolchain.source import from_tree

DATA = "src/fue/tables/critical.csv"
PROJECT = b'[build-system]\nbuild-backend = "setuptools.build_meta"\n'


def shipped(**files):
    tree = {"csrc/fue_api.h": b"", "csrc/fue_api.c": b"", DATA: b"1", "pyproject.toml": PROJECT}
    names = {"manifest": "MANIFEST.in", "project": "pyproject.toml", "cfg": "setup.cfg"}
    tree |= {names.get(key, "setup.py"): content for key, content in files.items()}
    return in_its_sdist(from_tree("an engine", tree))


@pytest.mark.parametrize(
    "files",
    [
        {"manifest": b"include src/fue/tables/*.csv"},
        {"manifest": b"recursive-include src/ *.txt \\\r\n  *.csv\r\n"},
        {"manifest": b"recursive-include . *.csv"},
        {"manifest": b"global-include *.csv"},
        {"manifest": b"graft src/*/tables"},
        {"project": PROJECT + b'[tool.setuptools.package-data]\nfue = ["tables/*"]'},
        {"project": b'[build-system]\nbuild-backend = "hatchling.build"'},
        {"script": b'open("src/fue/tables/critical.csv")'},
    ],
)
def test_a_data_file_counts_if_anything_may_ship_it(files):
    assert DATA in shipped(**files)


@pytest.mark.parametrize("manifest", [b"", b"recursive-include csrc *.csv", b"# graft src"])
def test_a_data_file_that_nothing_names_is_left_out(manifest):
    assert DATA not in shipped(manifest=manifest)


def test_only_the_setup_cfg_that_setuptools_adds_is_left_out():
    added = b"[egg_info]\ntag_build = \ntag_date = 0\n\n"
    assert "setup.cfg" not in shipped(cfg=added)
    assert "setup.cfg" in shipped(cfg=b"[build_ext]\ndefine = FAST\n\n" + added)
