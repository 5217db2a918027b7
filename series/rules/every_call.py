# /// script
# dependencies = ["jinja2>=3.0", "pandas>=2.0"]
# ///
"""The rules that make every public call.

They share a process, since importing the libraries of those calls costs more than the rules do.
"""

from _calls import public_calls, usual_answers
from _equivalent_inputs import equivalent_inputs
from _nonsense_arguments import nonsense_arguments
from _nothing_else_changes import nothing_else_changes
from _process import without_drawing
from _table import Samples
from _units_and_dates import units_and_dates


def checks():
    with without_drawing():
        calls = public_calls()
        yield from nothing_else_changes(calls)  # first, to see what a call does only once
        usual = list(usual_answers(Samples(), calls))
        yield from equivalent_inputs(usual)
        yield from nonsense_arguments(usual)
        yield from units_and_dates(calls)
