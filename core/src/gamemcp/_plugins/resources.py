"""MCP resources and prompts."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Resource:
    """An MCP resource. `read` gives text, bytes, or a value to be written as JSON."""

    uri: str
    name: str
    read: Callable[[], Awaitable[Any]]
    description: str = ""
    mime_type: str = "text/plain"

    def __post_init__(self) -> None:
        _require_text(self.uri, self.name, self.description, self.mime_type)


@dataclass(frozen=True)
class Prompt:
    """An MCP prompt. `$name` in the template stands for an argument; `arguments` describes each, and all are needed."""

    name: str
    description: str
    template: str
    arguments: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _require_text(self.name, self.description, self.template, *self.arguments, *self.arguments.values())


def _require_text(*values: object) -> None:
    """One that is not would spoil the list that all plugins share."""
    if not all(isinstance(value, str) for value in values):
        raise TypeError(f"the names and descriptions of {values[0]!r} must be strings")
