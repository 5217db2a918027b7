"""After any sequence of calls on shared series and models, each gives what it gives alone."""

from functools import partial
from unittest import SkipTest

from _drawing import draw, public_calls
from _history import checks_of, is_repeatable, trial_of


def skip(reason):
    raise SkipTest(reason)


def checks():
    named = dict(checks_of(trial_of(draw(seed=1))))
    _, left_out = public_calls(slow=False)
    for call, reason in left_out.items():
        # The sequence spells out a few calls itself, and those have their checks already.
        named.setdefault(is_repeatable(call), partial(skip, reason))
    return named.items()
