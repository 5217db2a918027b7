"""fue-py and fue-bug write the right files, and leave their input alone."""

import re
from pathlib import Path

import fue
from _commands import in_new_process, in_this_process
from _samples import close, write_sales


def observe():
    given = write_sales("sales.inp").read_bytes()
    observed = {"fit": fit(), "options": options(), "usage": usage()}
    assert Path("sales.inp").read_bytes() == given
    check_bug_tracker()
    return observed


def files():
    return sorted(path.name for path in Path().iterdir())


def without_estimates(output):
    """Their last digits depend on the platform."""
    return re.sub(r"= -?\d+\.(\d+)", lambda found: f"= {len(found[1])} decimals", output)


def fit():
    output = in_new_process("fue-py", "sales")
    assert files() == ["sales.inp", "sales.out", "sales.pre"]
    model = fue.load("sales.inp")[1].fit()
    model.write_out("own.out", inp_name="sales.inp", out_name="sales.out")
    model.write_pre("own.pre")
    for suffix in (".out", ".pre"):
        assert Path(f"sales{suffix}").read_text() == Path(f"own{suffix}").read_text(), suffix
    for label, value in (("loglik", model.loglik), ("AIC", model.aic), ("BIC", model.bic)):
        assert close(float(re.search(rf"{label} += (\S+)", output)[1]), value, 1e-6), label
    return without_estimates(output)


def options():
    outputs = {}
    for words, method, search, horizon in (
        ("aml nochk -f 6", "approximate", "unconstrained", 6),
        ("aml eml nochk chk -f", "exact", "constrained", 24),
        ("-f 1 aml", "approximate", "constrained", 1),
        ("-f 0 nochk", "exact", "unconstrained", 24),
        ("-f fast", "exact", "constrained", 24),
    ):
        outputs[words] = without_estimates(in_this_process("fue-py", "sales.inp", *words.split()))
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
    in_new_process("fue-bug", "new", "A wrong sign", "--component", "forecast")
    (record,) = Path("bugs").glob("BUG-0002-*.md")
    assert in_this_process("fue-bug", "check").endswith("exit 1")  # the first has no title
    first.unlink()
    assert "A wrong sign" in record.read_text(errors="replace")
    assert "A wrong sign" in in_this_process("fue-bug", "list")
    assert in_this_process("fue-bug", "check").endswith("exit 0")
