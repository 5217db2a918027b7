"""Turn a function that returns a Reply into a command, with the options that all share."""

import inspect
import os
from collections.abc import Callable, Collection
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import typer

from harness.cli import options as o
from harness.errors import UsageError
from harness.values import text

if TYPE_CHECKING:
    from harness.report.reply import Reply

Action = Callable[..., "Reply"]
_SHARED: dict[str, tuple[Any, object]] = {
    "engine": (o.Engine, None),
    "against": (o.Against, None),
    "replies": (o.Replies, None),
    "backend": (o.Backend, "auto"),
    "workspace": (o.WorkspaceFolder, None),
    "jobs": (o.Jobs, None),
    "timeout": (o.Timeout, 60.0),
    "json": (o.Json, False),
}
# What a command gets by naming one of these parameters, and the options that this brings.
_BRINGS = {
    "session": ["engine", "backend", "workspace", "jobs", "timeout"],
    "workspace": ["workspace"],
}


def command(
    app: typer.Typer,
    name: str | None = None,
    without: Collection[str] = (),
    base: bool = False,
    replies: bool = False,
) -> Callable[[Action], Action]:
    """With `base`, it takes --against, and with `replies`, --replies."""

    def register(action: Action) -> Action:
        own = inspect.signature(action).parameters
        brought = [option for key in _BRINGS if key in own for option in _BRINGS[key]]
        shared = [option for option in brought if option not in without]
        if replies:
            shared.insert(1, "replies")
        if base:
            shared.insert(1, "against")
        parameters = [parameter for key, parameter in own.items() if key not in _BRINGS]
        parameters += map(_shared_parameter, (*shared, "json"))

        def invoke(json: bool, **given: Any) -> None:
            _finish(_call(action, given, shared), json)

        invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        invoke.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command(name or action.__name__, help=action.__doc__)(invoke)
        return action

    return register


def _shared_parameter(key: str) -> inspect.Parameter:
    kind, default = _SHARED[key]
    return inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)


def _call(action: Action, given: dict[str, Any], shared: list[str]) -> "Reply":
    from harness.report.console import TerminalProgress

    own = inspect.signature(action).parameters
    # First of all, so that an earlier report cannot pass for that of a command that failed.
    o.discard_reports(given)
    if "engine" in given:
        given["engine"] = _one_engine(given["engine"])
    empty = next((key for key, value in given.items() if value == ""), None)
    if empty:
        raise UsageError(f"--{empty.replace('_', '-')} is empty", "Is a shell variable unset?")
    with ExitStack() as stack:
        if shared:
            from harness.suite.session import open_session

            settings: dict[str, Any] = {"engine": None} | {key: given.pop(key) for key in shared}
            session = open_session(**settings, progress=TerminalProgress())
            stack.enter_context(session.factory)
            given |= {"session": session} if "session" in own else {"workspace": session.workspace}
        return action(**given)


def _one_engine(engines: list[str] | None) -> str | None:
    if not engines:
        return None
    # The library splits a variable's value at each space, which a path may hold.
    variable = os.environ.get("FUE_HARNESS_ENGINE", "")
    if engines == variable.split():
        return variable
    if len(set(engines)) > 1:
        remedy = f"To compare two: {text.command('diff', None, *engines[:2], 'FILE')}"
        raise UsageError("--engine was given twice, and this command takes one engine", remedy)
    return engines[0]


def _finish(reply: "Reply", json: bool) -> None:
    from harness.report.console import conclude, print_json

    outcome, error = reply.outcome, reply.error
    if json:
        ending = {"error": str(error), "exit_code": error.exit_code} if error else {}
        gaps = {"gaps": outcome.gaps} if outcome else {}
        o.JsonOutput.pending = False
        print_json(reply.document() | gaps | ending)
    else:
        reply.show()
    if error:
        raise error
    if outcome:
        conclude(outcome, stderr=json)
        raise typer.Exit(outcome.exit_code)
