"""Which files are script cases, what their input is, and what `add` copies with them."""

import shutil

import pytest

from harness.bank.cases import Bank, load_file
from harness.bank.workspace import Workspace
from harness.commands.adopt import add_files
from harness.commands.init.workspace import init_workspace
from harness.commands.rename import rename_case
from harness.errors import FileError, UsageError
from tests.support import cli, series

SCRIPT = "import helper\n\ndef observe():\n    return helper.read('new.inp', 'f.inp')\n"
NEW_KEYWORD = series("trend").read_text().replace("\ntrend", "\nsquare")


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "mine").mkdir()
    files = {"check.py": SCRIPT, "helper.py": "TABLE = 'table.csv'", "new.inp": NEW_KEYWORD}
    for name, text in (files | {"table.csv": "1", "check.txt": "2", "notes.md": "3"}).items():
        (folder / name).write_text(text)
    shutil.copy(series("f"), folder)
    return folder


@pytest.fixture
def empty(tmp_path):
    init_workspace(tmp_path / "workspace", with_bank=False)
    return Workspace(tmp_path / "workspace")


def copied(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))


def test_a_script_brings_the_files_that_it_names(folder, empty):
    assert not add_files(empty, [folder / "check.py"], None).error
    assert copied(empty.series) == [name for name in copied(folder) if name != "notes.md"]
    assert Bank(empty).names == ["check", "f"]


def test_a_folder_with_a_script_comes_whole(folder, empty):
    assert not add_files(empty, [folder], None).error
    assert copied(empty.series / "mine") == copied(folder)
    assert Bank(empty).names == ["mine/check", "mine/f"]


def test_no_file_of_another_case_is_replaced(folder, empty):
    (empty.series / "table.csv").write_text("other")
    assert add_files(empty, [folder / "check.py"], None).error
    assert copied(empty.series) == ["table.csv"]


def test_a_script_is_not_renamed_away_from_its_files(folder, empty):
    add_files(empty, [folder / "check.py"], None)
    with pytest.raises(UsageError, match="would be parted from"):
        rename_case(empty, "check", "elsewhere/check")


def test_a_module_without_observe_is_no_case(folder, empty):
    reply = add_files(empty, [folder / "helper.py"], None)
    assert reply.error and "def observe()" in reply.document()["files"][0]["detail"]


def test_its_input_is_its_text_and_the_files_that_it_names(folder):
    def digest_after(name, content):
        (folder / name).write_bytes(content)
        return load_file(folder / "check.py").sha256

    first = digest_after("notes.md", b"")
    assert digest_after("notes.md", b"more") == first
    assert digest_after("check.py", SCRIPT.replace("\n", "\r\n").encode()) == first
    assert digest_after("table.csv", b"9") != first


def wheels(name, sha256="0" * 64, key="wheels"):
    return f"tool.fue-harness.{key} = [{{name = '{name}', sha256 = '{sha256}'}}]"


def test_the_wheels_that_it_lists_are_part_of_its_input(folder):
    def digest_with(line):
        (folder / "check.py").write_text(f"# /// script\n# {line}\n# ///\n{SCRIPT}")
        return load_file(folder / "check.py").script.digest

    first = digest_with(wheels("a-1-py3-none-any.whl"))
    assert digest_with(wheels("a-1-py3-none-any.whl") + "  # why") == first
    assert digest_with(wheels("a-2-py3-none-any.whl")) != first


@pytest.mark.parametrize(
    "line",
    [
        "dependencies = [",
        "dependencies = 'a'",
        "dependencies = ['-']",
        wheels("drtran"),
        wheels("a-1-py3-none-../any.whl"),
        wheels("a-1-py3-none-any.whl", sha256="abc"),
        wheels("a-1-py3-none-any.whl", key="wheel"),
    ],
)
def test_a_bad_header_is_refused(folder, line):
    (folder / "check.py").write_text(f"# /// script\n# {line}\n# ///\n{SCRIPT}")
    with pytest.raises(FileError, match="header is not valid"):
        load_file(folder / "check.py")


def test_the_refusal_of_an_unknown_keyword_says_what_to_do(folder):
    with pytest.raises(FileError, match=r"'square' has no value.* script case"):
        load_file(folder / "new.inp")


def test_a_script_holds_no_model_to_diagnose(folder):
    assert "is a script case" in cli("diagnose", folder / "check.py", code=2).err
