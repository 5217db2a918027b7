"""Hold each call of a sequence to what it gives in a fresh process, after its model's recipe."""

import importlib
from collections import Counter, defaultdict
from functools import partial
from itertools import groupby
from typing import NamedTuple
from unittest import SkipTest

from _drawing import SLOW
from _fresh_process import in_fresh_process, new_namespace
from _statements import as_text, call_in, is_a_call, makes_a_model, outcome, run_all
from _tracking import FAILED_FIT, Departure, Sequence, is_independent, keeps

SURVIVES = "the process survives"


def is_repeatable(call):
    return f"{call} gives what it gives in a fresh process"


class Trial(NamedTuple):
    """How a sequence went."""

    statements: list
    departures: dict  # by the name of the rule
    returned: set  # the calls that ended without an exception at least once
    differing: Counter  # by rule, how many answers differ from those of a fresh process


def trial_of(statements):
    if any(call_in(statement) in SLOW for statement in statements):
        importlib.import_module("scipy.stats")  # once, and not in every fresh process
    ended = in_fresh_process(lambda: Sequence(statements).run())
    if not ended:
        death = Departure(statements[-1], statements, [[]], "None")
        return Trial(statements, {SURVIVES: death}, set(), Counter())
    found, answers, returned = ended
    by_origin, differing = defaultdict(list), Counter()
    for answer in answers:
        by_origin[answer.origin].append(answer)
    for group in by_origin.values():
        for answer in wrong_answers(group, found, differing):
            history = statements[: answer.place + answer.is_after]
            statement = statements[answer.place]
            departure = Departure(statement, history, [answer.recipe], answer.expression)
            found[is_repeatable(answer.call)] = departure
    return Trial(statements, found, returned, differing)


def wrong_answers(group, found, differing):
    """Of the answers of one fitted model, those that break a rule which is not yet in `found`.

    A process costs more than a call. So they first share one, where they run in reverse order:
    no call then follows one that it followed in the sequence. Any that differs gets its own.
    """
    group = group[::-1]
    group.sort(key=lambda answer: answer.disturbs)
    values = in_fresh_process(partial(values_together, group)) or [None] * len(group)
    for answer, value in zip(group, values, strict=True):
        if value == answer.value:
            continue
        rule = is_repeatable(answer.call)
        differing[rule] += 1
        if rule in found:
            continue
        if in_fresh_process(partial(value_alone, answer)) != answer.value:
            yield answer


def values_together(answers):
    namespace, origin = new_namespace(), answers[0].origin
    run_all(origin, namespace)
    fitted, values = namespace.get("model"), []
    for recipe, some in groupby(answers, lambda answer: answer.recipe):
        namespace["model"] = outcome("copy.copy(model)", namespace | {"model": fitted})
        run_all(recipe[len(origin) :], namespace)
        values += [as_text(outcome(answer.expression, namespace)) for answer in some]
    return values


def value_alone(answer):
    namespace = new_namespace()
    run_all(answer.recipe, namespace)
    return as_text(outcome(answer.expression, namespace))


def rules_for(statements):
    """Each with the call that it is about."""
    rules = {SURVIVES: "fit", FAILED_FIT: "fit"}
    for statement in statements:
        call = call_in(statement)
        names = [is_repeatable(call), keeps(call, "model")]
        if makes_a_model(statement):
            rules |= dict.fromkeys([*names, is_independent(call)], call)
        elif is_a_call(statement):
            rules |= dict.fromkeys([*names, keeps(call, "results")], call)
    return rules


def checks_of(trial):
    calls = rules_for(trial.statements)
    for rule in sorted({*calls, *trial.departures}):
        yield rule, partial(require_kept, trial, rule, calls.get(rule))


def require_kept(trial, rule, call):
    if rule in trial.departures:
        message = f"broken by `{trial.departures[rule].statement[:80]}`"
        # With the count, a second fault in this call changes the result of a known one.
        if trial.differing[rule]:
            message += f", and {trial.differing[rule]} answer(s) differ"
        raise AssertionError(message)
    if call not in trial.returned:  # the same exception on both sides shows nothing
        raise SkipTest(f"{call} never returned")
