"""The tools that the engine runs, one module for each family: their arguments, and what an assistant is told.

The module of the same name in `engine.commands` does the work. A class that ends in `Spec`, or that is a `Value`, is
also stored in worlds, so it gains only fields with defaults.
"""

from typing import Any

from pydantic import model_validator

import gamemcp

DRAWING_TIMEOUT = 300
"""Seconds. A software renderer on a busy machine compiles its shaders slowly."""
FILE_TIMEOUT = 300
"""Seconds, for the largest worlds on a busy machine."""


_TARGET_NAMES = ("entity_id", "entity", "npc_id", "source_id", "name")


class Arguments(gamemcp.Arguments):
    # The tools came with several names for the entity that they work on, and callers mix them up.
    @model_validator(mode="before")
    @classmethod
    def _in_its_own_words(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = cls.model_fields
        if given.get("parent") == "":
            given = given | {"parent": None}
        for used in ("name", "entity", "entity_id"):
            if used in given and used not in fields:
                # An optional name is that of something new, never of a target.
                own = next((n for n in _TARGET_NAMES if n in fields and (n != "name" or fields[n].is_required())), None)
                if own and own not in given:
                    given = {own if name == used else name: value for name, value in given.items()}
        return given


class NoArguments(Arguments):
    pass


class Request:
    """Something that the server may ask of the engine. `engine.registry.command` ties it to a function."""

    def __init__(self, name: str, arguments: type[gamemcp.Arguments] = NoArguments) -> None:
        self.name = name
        self.arguments = arguments


class EngineTool(Request):
    """A tool whose arguments go to the engine as they are. `options` are those of `gamemcp.Tool`."""

    def __init__(self, name: str, arguments: type[Arguments], description: str, **options: Any) -> None:
        super().__init__(name, arguments)
        self.description = description
        self.options = {"destructive": False, **options}  # An edit can be undone.
