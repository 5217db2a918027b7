"""The examples in the README and in every docstring run."""

import ast
import contextlib
import doctest
import io
import itertools
import re
import shlex
import textwrap
from functools import partial
from importlib import metadata
from pathlib import Path

import fue
import numpy as np
from _commands import entry_points, in_this_process
from _samples import levels, sales, write_sales
from _shown import skip

FENCED_BLOCK = re.compile(r"^#+ ([^\n]*)$|^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LITERAL_BLOCK = re.compile(r"^( *)\S.*::\n\n((?:\1 +.*\n|\n)+)", re.MULTILINE)
RECORD = """\
---
id: BUG-0001
title: A wrong sign
status: open
severity: low
component: forecast
reported: 2020-01-01
---

It is wrong.
"""


def checks():
    write_files_of_examples()
    yield from of_readme()
    yield from of_docstrings()


def write_files_of_examples():
    write_sales("model.inp")
    write_sales("model_name.inp")
    sales().write_fuf(6, 1.25, path="forecast_model.inp")
    Path("bugs").mkdir()
    Path("bugs/BUG-0001-a-wrong-sign.md").write_text(RECORD)


def names_of_examples():
    """What an example may use without defining it."""
    return {"fue": fue, "np": np, "data": levels(60)}


def of_readme():
    """A check is named after its place, so that it keeps its name when its example is mended."""
    readme = metadata.metadata("fue")["Description"]
    assert readme, "the wheel has no README"
    names = names_of_examples()  # an example may go on from the one before
    heading, numbers = "", itertools.count(1)
    for title, language, code in FENCED_BLOCK.findall(readme):
        if title:
            heading, numbers = title, itertools.count(1)
            continue
        for check in examples_in(language, code, names):
            yield f"README, {heading}, example {next(numbers)}", check


def examples_in(language, code, names):
    if language in ("python", "py"):
        return [partial(run_python, code, names)]
    if language == "pycon":
        return [partial(run_session, code, names)]
    if language in ("bash", "sh", "shell"):
        lines = [line for line in code.splitlines() if line.partition("#")[0].strip()]
        return [partial(run_command, line) for line in lines]
    return [partial(skip, "this block is neither Python nor shell")]


def of_docstrings():
    """Read from the source, so that those of private and nested functions are found too."""
    folder = Path(fue.__file__).parent
    for path in sorted(folder.rglob("*.py")):
        examples = []
        for text in docstrings_in(path):
            for _, block in LITERAL_BLOCK.findall(f"{text}\n"):
                if ">>>" not in block:
                    examples.append(partial(run_block, textwrap.dedent(block)))
            if ">>>" in text:
                examples.append(partial(run_session, text, names_of_examples()))
        for number, check in enumerate(examples, 1):
            yield f"docstrings of {path.relative_to(folder).as_posix()}, example {number}", check


def docstrings_in(path):
    source = path.read_text(encoding="utf-8")
    if "::\n" not in source and ">>>" not in source:  # parsing every module would be slow
        return []
    owners = ast.Module | ast.ClassDef | ast.FunctionDef
    nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, owners)]
    return list(filter(None, map(ast.get_docstring, nodes)))


def run_block(code):
    try:
        ast.parse(code)
    except SyntaxError:
        skip("this block is not Python")
    run_python(code, names_of_examples())


def run_python(code, names):
    with contextlib.redirect_stdout(io.StringIO()):
        exec(code.replace("[...]", "data"), names)


def run_session(text, names):
    session = doctest.DocTestParser().get_doctest(text, names, "example", None, 0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    failed = runner.run(session, out=io.StringIO().write).failed
    assert not failed, f"{failed} statement(s) do not give what the example shows"


def run_command(line):
    """Only the package's own commands are run, without their [optional] arguments."""
    command, *arguments = shlex.split(re.sub(r" \[.*?\]", "", line), comments=True)
    if command == "pip":
        declared = metadata.metadata("fue").get_all("Provides-Extra", [])
        missing = set(extras_in(line)) - set(declared)
        assert not missing, f"the package has no extra {min(missing)}"
    elif command in entry_points() or command.startswith(("fue", "fuf")):
        output = in_this_process(command, *arguments)
        assert output.endswith("exit 0"), f"{command} ends with {output.splitlines()[-1]}"
    else:
        skip(f"{command} is no command of the package")


def extras_in(text):
    return re.findall(r"[\w.-]+", " ".join(re.findall(r"fue\[(.*?)\]", text)))
