"""Declaring commands."""

import base64
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from gamemcp import ToolError
from gamemcp_bevy.engine.engine import Call, Engine
from gamemcp_bevy.shared.tools import EngineTool, NoArguments, Request

F = TypeVar("F", bound=Callable[..., Any])
Json = dict[str, Any]


@dataclass(frozen=True)
class Command:
    function: Callable[..., Any]
    arguments: type[BaseModel] | None
    background: bool
    is_a_tool: bool

    def run(self, call: Call, params: Mapping[str, Any]) -> Any:
        with refusing_invalid_values():
            given = () if self.arguments is None else (self.arguments.model_validate(params),)
            if self.background:
                return self.function(call, *given)
            with call.world.lock:
                return self.function(call, *given)


COMMANDS: dict[str, Command] = {}
START_HOOKS: list[Callable[[Engine], None]] = []


def command(request: Request, *, background: bool = False) -> Callable[[F], F]:
    """Register `def f(call: Call[, args: request.arguments])` as the answer to a request or a tool. It returns JSON.

    Commands run one at a time, in order, with the world's lock held. A `background` one runs on a thread of its
    own and takes the lock when it needs it: use that for anything that draws, waits or takes seconds.
    """

    def register(function: F) -> F:
        if request.name in COMMANDS:
            raise TypeError(f"there are two commands for {request.name}")
        arguments = None if request.arguments is NoArguments else request.arguments
        COMMANDS[request.name] = Command(function, arguments, background, isinstance(request, EngineTool))
        return function

    return register


def on_start(hook: Callable[[Engine], None]) -> Callable[[Engine], None]:
    """Register a function to run once the world is open, before any command."""
    START_HOOKS.append(hook)
    return hook


def pictures(*pngs: bytes) -> Json:
    """Merge this into a result, and the client gets the pictures as image blocks."""
    return {"pictures": [base64.b64encode(png).decode() for png in pngs]}


@contextmanager
def refusing_invalid_values() -> Iterator[None]:
    """Turn a component's objection to its values into a refusal."""
    try:
        yield
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        place = ".".join(map(str, first["loc"])) or error.title
        raise ToolError("invalid_argument", f"{place}: {first['msg'].removeprefix('Value error, ')}.") from error


@contextmanager
def batch_item(place: str) -> Iterator[None]:
    """Name the item, such as `entities[3]`, in a refusal raised inside."""
    try:
        with refusing_invalid_values():
            yield
    except ToolError as error:
        message = f"{place}: {error.message} Nothing in the batch was applied."
        raise ToolError(error.code, message, cause=error.cause, details={"path": place}) from error
