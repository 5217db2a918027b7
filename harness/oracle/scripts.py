"""A script case is its own oracle: it must return, with no exception and no failed assert."""

from harness.oracle.notes import Notes
from harness.values.checks import NAMED_CHECK, NAMED_CHECK_CODE, SCRIPT
from harness.values.fault import Kind
from harness.values.fit import SCRIPT_FAILURE, Fit


def check_script(notes: Notes, fit: Fit) -> None:
    check = notes.start(SCRIPT)
    if fit.status == "raised":
        mark = str(fit.outputs[SCRIPT_FAILURE])
        check.wrong("observe()", "no exception", fit.message, kind=_kind(mark), mark=mark)
    elif fit.status != "observed":
        check.skip("the script did not finish")
    for output, outcome in fit.outputs.items():
        if output.startswith(NAMED_CHECK):
            _note_named_check(notes, output.removeprefix(NAMED_CHECK), str(outcome))


def _note_named_check(notes: Notes, name: str, outcome: str) -> None:
    """Each has a code of its own, so that a record expects it alone and closes when it passes."""
    check = notes.start(NAMED_CHECK_CODE + name)
    ending, _, words = outcome.partition(": ")
    if ending == "skipped":
        check.skip(words)
    elif ending != "passed":
        check.wrong(name, "no exception", outcome, kind=_kind(ending), mark=ending)


def _kind(mark: str) -> Kind:
    return "wrong_value" if mark.startswith("AssertionError") else "fault"
