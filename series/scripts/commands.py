"""fue-py and fue-bug write the right files, print true figures, and leave their input alone."""

from functools import partial
from pathlib import Path

import _theory as theory
import fue
from _commands import entry_points, in_new_process, in_this_process
from _samples import write_sales
from _shown import checks_of_text, merged, skip, without_figures

KNOWN_COMMANDS = {"fue-py", "fue-bug", "fuf-py"}  # forecast_report has the last


def observe():
    given = write_sales("sales.inp").read_bytes()
    observed = {"fit": fit(), "options": options(), "usage": usage()}
    assert Path("sales.inp").read_bytes() == given
    check_bug_tracker()
    return observed


def checks():
    write_sales("sales.inp")
    found = []
    for method in ("eml", "aml"):
        _, model = fue.load("sales.inp")
        model.eml = method == "eml"
        stated = {"forecast file ./forecast_sales.inp horizon #": 7, "exit #": 0}
        output = in_this_process("fue-py", "sales", method, "-f", "7")
        found += checks_of_text("fue-py", output, theory.of_fit(model.fit()) | stated)
    for command in sorted(entry_points().keys() - KNOWN_COMMANDS):
        found.append((command, partial(skip, "no case runs this command")))
    return merged(found)


def files():
    return sorted(path.name for path in Path().iterdir())


def fit():
    output = in_new_process("fue-py", "sales")
    assert files() == ["sales.inp", "sales.out", "sales.pre"]
    model = fue.load("sales.inp")[1].fit()
    model.write_out("own.out", inp_name="sales.inp", out_name="sales.out")
    model.write_pre("own.pre")
    for suffix in (".out", ".pre"):
        assert Path(f"sales{suffix}").read_text() == Path(f"own{suffix}").read_text(), suffix
    return without_figures(output)


def options():
    outputs = {}
    for words, method, search, horizon in (
        ("aml nochk -f 6", "approximate", "unconstrained", 6),
        ("aml eml nochk chk -f", "exact", "constrained", 24),
        ("-f 1 aml", "approximate", "constrained", 1),
        ("-f 0 nochk", "exact", "unconstrained", 24),
        ("-f fast", "exact", "constrained", 24),
    ):
        outputs[words] = without_figures(in_this_process("fue-py", "sales.inp", *words.split()))
        report = Path("sales.out").read_text()
        assert f": {method} maximum" in report and f": {search} search" in report, words
        assert fue.load_fuf("forecast_sales.inp")[1].forecast_fuf().horizon == horizon, words
        Path("forecast_sales.inp").unlink()
    return outputs


def usage():
    explosive = write_sales("explosive.inp")
    explosive.write_text(explosive.read_text().replace("0.3 1", "1.5 1"))
    before = files()
    assert in_this_process("fue-py", "explosive").endswith("exit 1")
    calls = [
        (command, *arguments)
        for command in ("fue-py", "fuf-py")
        for arguments in ((), ("--help",), ("--version",), ("absent",))
    ]
    outputs = {" ".join(call): in_this_process(*call) for call in calls}
    assert files() == before
    return outputs


def check_bug_tracker():
    Path("bugs").mkdir()
    (first := Path("bugs/BUG-0001-first.md")).write_text("---\nid: BUG-0001\n---\n")
    made = in_this_process("fue-bug", "new", "A wrong sign", "--component", "forecast")
    assert made.endswith("exit 0")
    (record,) = Path("bugs").glob("BUG-0002-*.md")
    assert in_this_process("fue-bug", "check").endswith("exit 1")  # the first has no title
    first.unlink()
    assert "A wrong sign" in record.read_text(errors="replace")
    listing = in_this_process("fue-bug", "list")
    assert "A wrong sign" in listing and "1 report(s), 1 open" in listing
    assert in_this_process("fue-bug", "check").endswith("exit 0")
