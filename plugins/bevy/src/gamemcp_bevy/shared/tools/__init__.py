"""The tools that the engine runs, one module for each family: their arguments, and what an assistant is told.

The module of the same name in `engine.commands` does the work. A class that ends in `Spec`, or that is a `Value`, is
also stored in worlds, so it gains only fields with defaults.
"""

from typing import Any

from gamemcp import Arguments

DRAWING_TIMEOUT = 300
"""Seconds. A software renderer on a busy machine compiles its shaders slowly."""
FILE_TIMEOUT = 300
"""Seconds, for the largest worlds on a busy machine."""


class NoArguments(Arguments):
    pass


class Request:
    """Something that the server may ask of the engine. `engine.registry.command` ties it to a function."""

    def __init__(self, name: str, arguments: type[Arguments] = NoArguments) -> None:
        self.name = name
        self.arguments = arguments


class EngineTool(Request):
    """A tool whose arguments go to the engine as they are. `options` are those of `gamemcp.Tool`."""

    def __init__(self, name: str, arguments: type[Arguments], description: str, **options: Any) -> None:
        super().__init__(name, arguments)
        self.description = description
        self.options = {"destructive": False, **options}  # An edit can be undone.
