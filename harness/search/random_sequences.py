"""Sequences as cases, by their seeds: of fits for the core, and of calls for the package."""

from collections.abc import Sequence
from itertools import count

from harness.bank.workspace import SEQUENCES
from harness.search.random_models import draw
from harness.values.finding import Case
from harness.values.fit import Script, Settings
from harness.values.model import Model

FINDINGS = "findings"  # the entry in which a script returns the departures of its sequence
_MOST_OBSERVATIONS, _MOST_FREE = 80, 5  # since the model is fitted some 300 times
_SCRIPT = """\
import json

{start}
from _history import checks_of, trial_of

TRIAL = trial_of(STATEMENTS)


def observe():
    found = {{rule: departure._asdict() for rule, departure in TRIAL.departures.items()}}
    return {{{findings!r}: json.dumps(found)}}


def checks():
    yield from checks_of(TRIAL)
"""
_DRAWING = "from _drawing import draw\nSTATEMENTS = draw({seed!r}, slow=True)"


def fits_case(seed: int, number: int) -> Case:
    """Sequence `number` of `seed`, for a build of the core."""
    own_seed = seed * 10**6 + number
    models = (draw(own_seed, attempt) for attempt in count())
    model = next(filter(_is_small, models))
    return Case(f"fits_{seed}_{number}", model, settings=Settings(sequence=own_seed))


def calls_case(seed: int, number: int) -> Case:
    """Sequence `number` of `seed`, for a build of the package. It is drawn there."""
    return _script_case(f"calls_{seed}_{number}", _DRAWING.format(seed=f"{seed}/{number}"))


def case_of_statements(name: str, statements: Sequence[str]) -> Case:
    return _script_case(name, f"STATEMENTS = {list(statements)!r}")


def _is_small(model: Model) -> bool:
    return len(model.data) <= _MOST_OBSERVATIONS and len(model.seeds()) <= _MOST_FREE


def _script_case(name: str, start: str) -> Case:
    files = {module.name: module.read_bytes() for module in SEQUENCES.glob("_*.py")}
    files["case.py"] = _SCRIPT.format(start=start, findings=FINDINGS).encode()
    return Case(name, Model(()), script=Script("case.py", tuple(files.items())))
