"""Run a sequence, and keep for each model the recipe that makes it again.

A statement does one of three things.

- `a = ...` makes a model.
- `a.d = 1`, or any other assignment, edits one.
- An expression is a call. One that returns its own model, as `fit` does, may change that model.
  Any other may only renew results that are absent or outdated. Nothing may change another model.

A *recipe* builds a model as it was before its last fit, fits it, and sets what was edited since.
"""

import re
from typing import NamedTuple

from _fresh_process import new_namespace
from _statements import as_text, call_in, is_a_call, look_at, makes_a_model, outcome

FAILED_FIT = "a failed fit leaves no results of its own"


def keeps(call, part):
    return f"{call} keeps the {part}"


def is_independent(maker):
    return f"a model from {maker} is independent of others"


class Departure(NamedTuple):
    """A breach of one rule. `expression` shows it after `history`, and not after `alone`."""

    statement: str
    history: list
    alone: list  # of the lists of statements that give an allowed answer
    expression: str


class Answer(NamedTuple):
    """What an expression gave in the sequence, which it must also give after `recipe`."""

    call: str
    place: int  # of its statement
    is_after: bool  # whether it is a look at what the statement left, or the statement itself
    origin: tuple  # the start of its recipe, as far as the last fit
    recipe: tuple
    expression: str
    value: str
    disturbs: bool = False


class Tracked:
    """A model of the sequence, with the way to make it again."""

    def __init__(self, model, maker, place):
        self.model, self.maker, self.place = model, maker, place
        self.is_fitted = False
        self.start_from([f"model = {as_text(model)}"])

    def start_from(self, statements):
        """These make the model as it is now, under the name `model`."""
        self.look = look_at(self.model)
        self.origin, self.settings_at_origin = tuple(statements), self.look.settings

    def making(self):
        edits = [
            f"model.{name} = {text}"
            for name, text in self.look.settings.items()
            if text != self.settings_at_origin.get(name)
        ]
        return [*self.origin, *edits]

    def has_its_fit(self):
        return self.is_fitted and self.look.settings == self.settings_at_origin

    def recipe(self, name):
        return (*self.making(), f"{name} = model")

    def restore(self, attributes, namespace):
        """Undo a change, so that the recipe still holds for all that follows."""
        vars(self.model).update(attributes)
        for name in self.look.differing(look_at(self.model)):
            if name in self.look.settings:
                setattr(self.model, name, outcome(self.look.settings[name], namespace))
        self.look = look_at(self.model)


class Sequence:
    """Runs the statements. It notes their answers, and any change that they may not make."""

    def __init__(self, statements):
        self.statements = statements
        self.namespace = new_namespace()
        self.models, self.found, self.answers = {}, {}, []
        self.returned = set()  # the calls that ended without an exception at least once
        self.place = 0

    def run(self):
        for place, statement in enumerate(self.statements):
            self.place = place
            self.step(statement)
        return self.found, self.answers, self.returned

    def step(self, statement):
        saved = {name: dict(vars(tracked.model)) for name, tracked in self.models.items()}
        used = self.models_in(statement)
        if is_a_call(statement):
            changed = self.call(statement, used, saved)
        elif makes_a_model(statement):
            changed = self.make(statement)
        else:
            changed = self.edit(statement, used)
        for name in saved:
            if name not in changed:
                self.require_unchanged(name, statement, used, saved[name])

    def models_in(self, code):
        words = dict.fromkeys(re.findall(r"\w+", code))
        return [word for word in words if word in self.models]

    def recipe_of(self, names):
        recipe = ()
        for name in names:
            recipe += self.models[name].recipe(name)
        return recipe

    def make(self, statement):
        name, _, expression = statement.partition(" = ")
        names = self.models_in(expression)
        sources = [self.models[source] for source in names]
        recipe = (*self.recipe_of(names), statement)
        origin = sources[0].origin if sources else ()
        if isinstance(outcome(statement, self.namespace), Exception):
            return []
        self.returned.add(call_in(statement))
        made = Tracked(self.namespace[name], call_in(statement), self.place)
        for source in sources:
            if made.look == source.look:  # a copy, with any results
                made.start_from(source.making())
                made.is_fitted = source.has_its_fit()
        self.models[name] = made
        self.note_look(name, call_in(statement), origin, recipe)
        return [name]

    def edit(self, statement, used):
        """An edit of a series reaches every model that holds that series."""
        outcome(statement, self.namespace)
        changed = used[:1]
        if used and ".series." in statement:
            series = self.models[used[0]].model.series
            changed = [name for name, one in self.models.items() if one.model.series is series]
        for name in changed:
            self.models[name].look = look_at(self.models[name].model)
        return changed

    def call(self, statement, used, saved):
        call, recipe = call_in(statement), self.recipe_of(used)
        own = self.models[used[0]] if used else None
        is_fit = own and statement == f"{used[0]}.fit()"
        unfitted = [f"model = {as_text(own.model)}"] if is_fit else []
        value = outcome(statement, self.namespace)
        if not isinstance(value, Exception):
            self.returned.add(call)
        if own and value is own.model:
            # A fit starts afresh. Of a new method of this kind, that is not known.
            own.start_from([*(unfitted or own.making()), renamed(statement, used[0])])
            own.is_fitted = True
            self.note_look(used[0], call, own.origin, own.recipe(used[0]))
            return used[:1]
        now = look_at(own.model) if own else None
        disturbs = bool(own) and now != own.look
        origin = own.origin if own else ()
        if is_fit:  # it failed, which it must also do with no fit before it
            origin, recipe = tuple(unfitted), (*unfitted, f"{used[0]} = model")
        text = as_text(value)
        self.answers.append(
            Answer(call, self.place, False, origin, recipe, statement, text, disturbs)
        )
        if not disturbs:
            return used[:1]
        if is_fit:
            self.after_failed_fit(used[0], unfitted, now, saved[used[0]])
        elif not own.has_its_fit() and now.settings == own.look.settings:
            # Such as forecast_fuf, which evaluates a model that has no results, or outdated ones.
            own.restore(saved[used[0]], self.namespace)
        else:
            part = "results" if now.settings == own.look.settings else "model"
            self.note_change(keeps(call, part), used[0], now, saved[used[0]])
        return used[:1]

    def after_failed_fit(self, name, unfitted, now, attributes):
        """The model may keep its earlier results, or have none."""
        tracked, namespace = self.models[name], dict(self.namespace)
        outcome(unfitted[0], namespace)
        if now == look_at(namespace["model"]):
            tracked.start_from(unfitted)
            tracked.is_fitted = False
        else:
            self.note_change(FAILED_FIT, name, now, attributes, (*unfitted, f"{name} = model"))

    def require_unchanged(self, name, statement, used, attributes):
        tracked = self.models[name]
        now = look_at(tracked.model)
        if now == tracked.look:
            return
        if name in used:
            rule = keeps(call_in(statement), "model")
        else:
            # Whatever two models share came with the younger one.
            pair = [tracked, *(self.models[other] for other in used[:1])]
            rule = is_independent(max(pair, key=lambda one: one.place).maker)
        self.note_change(rule, name, now, attributes)

    def note_change(self, rule, name, now, attributes, *also_allowed):
        tracked = self.models[name]
        differing = tracked.look.differing(now)
        if differing and rule not in self.found:
            history = self.statements[: self.place + 1]
            alone = [tracked.recipe(name), *also_allowed]
            shown = ", ".join(f"{name}.{attribute}" for attribute in differing)
            self.found[rule] = Departure(history[-1], history, alone, shown)
        tracked.restore(attributes, self.namespace)

    def note_look(self, name, call, origin, recipe):
        look = self.models[name].look
        for attribute, text in (look.settings | look.results).items():
            expression = f"{name}.{attribute}"
            self.answers.append(Answer(call, self.place, True, origin, recipe, expression, text))


def renamed(statement, name):
    return re.sub(rf"\b{name}\b", "model", statement)
