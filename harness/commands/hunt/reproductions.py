"""Write a sequence that fails as a script case, which needs only `fue`."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from harness.formats.inp_writer import write_inp
from harness.values.fit import Request

_SCRIPT = '''\
"""{title}"""

import json
import subprocess
import sys

HISTORY = {history}
ALONE = [{alone}]
QUESTION = {question!r}
PROGRAM = """
import contextlib, copy, json, sys
from pathlib import Path
import fue

def plain(value):
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "__dict__"):
        return {{name: part for name, part in vars(value).items() if name[0] != "_"}}
    return repr(value)

*statements, question = json.load(sys.stdin)
for statement in statements:
    with contextlib.suppress(Exception):
        exec(statement)
try:
    answer = eval(question)
except Exception as error:
    answer = repr(error)
print(json.dumps(answer, default=plain))
"""


def answer_after(statements):
    """In a process of its own."""
    sent = json.dumps([*statements, QUESTION])
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, input=sent, capture_output=True, text=True)
    assert done.returncode == 0, "the process died"
    return done.stdout.splitlines()[-1]


def observe():
    assert answer_after(HISTORY) in [answer_after(statements) for statements in ALONE]
    return {{}}


if __name__ == "__main__":
    print("After the history:", answer_after(HISTORY))
    print("Alone:", answer_after(ALONE[0]))
'''


class Reproduction(Struct, frozen=True):
    """`expression` has another value after `history` than after any of the lists in `alone`."""

    statement: str  # the one that shows it
    history: tuple[str, ...]
    alone: tuple[tuple[str, ...], ...]
    expression: str

    def as_script(self, title: str) -> str:
        return _SCRIPT.format(
            title=title,
            history=_as_list(self.history),
            alone=", ".join(map(_as_list, self.alone)),
            question=self.expression,
        )


def _as_list(statements: Sequence[str]) -> str:
    lines = [f"    {statement!r},\n" for statement in statements]
    return f"[\n{''.join(lines)}]"


def of_fits(requests: Sequence[Request]) -> Reproduction:
    """The same fits through the package. It cannot set the tolerances or the iteration limit."""
    history: list[str] = []
    for request in requests:
        history += _fitting(request)
    results = "model.summary(), model.loglik, model.params, model.std_errors, model.residuals"
    alone = tuple(_fitting(requests[-1]))
    return Reproduction(history[-1], tuple(history), (alone,), results)


def _fitting(request: Request) -> Iterator[str]:
    yield f"Path('model.inp').write_text({write_inp(request.model)!r})"
    yield "_, model = fue.load('model.inp')"
    if request.settings.hessian == "bfgs":
        yield "model.hessian = 'bfgs'"
    if request.settings.likelihood == "approximate":
        yield "model.eml = False"
    if request.settings.invertible is False:
        yield "model.chkma = False"
    yield "model.fit()"
