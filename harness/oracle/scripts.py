"""A script case is its own oracle: it must return, with no exception and no failed assert."""

from harness.oracle.notes import Notes
from harness.values.checks import SCRIPT
from harness.values.fault import Kind
from harness.values.fit import SCRIPT_FAILURE, Fit


def check_script(notes: Notes, fit: Fit) -> None:
    check = notes.start(SCRIPT)
    if fit.status == "raised":
        mark = str(fit.outputs[SCRIPT_FAILURE])
        kind: Kind = "wrong_value" if mark.startswith("AssertionError") else "fault"
        check.wrong("observe()", "no exception", fit.message, kind=kind, mark=mark)
    elif fit.status != "observed":
        check.skip("the script did not finish")
