"""What a definition holds, and short ways to write JSON schemas."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Realm = Literal["server", "client"]
Schema = dict[str, Any]

REALMS: tuple[Realm, ...] = ("server", "client")
SERVER: tuple[Realm, ...] = ("server",)
CLIENT: tuple[Realm, ...] = ("client",)
SUFFIXES: dict[Realm, str] = {"server": "_sv", "client": "_cl"}

DEFAULT_TIMEOUT = 10
LONGEST_RUN = 30
RUN_TIMEOUT = 40
LONGEST_TIMEOUT = 60
# Less than the 45 s after which a call turns into a job.
DEFAULT_WAIT = 40

_ASYNC = {
    "type": "boolean",
    "description": "If it has to wait, return a job_id at once, for this realm's job_collect.",
}


class Definition(NamedTuple):
    """A function of the addon, which is one tool in each of its realms.

    Attributes:
        requires: The in-game capability that every call needs.
        code_arguments: Arguments that hold Lua, and so need `unsafe` when they are given.
        verdict: The fields of its result that a saved scenario expects again.
        asyncable: It takes `async`, to run as one of the game's own jobs.
    """

    id: str
    realms: tuple[Realm, ...]
    description: str
    properties: Mapping[str, Schema]
    keywords: str
    group: str
    required: tuple[str, ...] = ()
    requires: str | None = None
    code_arguments: tuple[str, ...] = ()
    read_only: bool = False
    asyncable: bool = False
    timeout: int = DEFAULT_TIMEOUT
    verdict: tuple[str, ...] = ()

    def describe(self, realm: Realm) -> str:
        switch = f" Needs mcp_allow_{self.requires} 1 in the game." if self.requires else ""
        return self.description.replace("$realm", realm).replace("$suffix", SUFFIXES[realm]) + switch

    @property
    def schema(self) -> Schema:
        properties = {**self.properties, "async": _ASYNC} if self.asyncable else dict(self.properties)
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": properties, **required}


def text(description: str, *choices: str) -> Schema:
    return {"type": "string", "description": description, **({"enum": list(choices)} if choices else {})}


def flag(description: str) -> Schema:
    return {"type": "boolean", "description": description}


def number(description: str, minimum: float | None = None, maximum: float | None = None) -> Schema:
    bounds = {"minimum": minimum, "maximum": maximum}
    return {"type": "number", "description": description} | {k: v for k, v in bounds.items() if v is not None}


def integer(description: str, minimum: int | None = None, maximum: int | None = None) -> Schema:
    return number(description, minimum, maximum) | {"type": "integer"}


def array(description: str, items: Schema, most: int) -> Schema:
    return {"type": "array", "description": description, "items": items, "maxItems": most}


def triple(description: str) -> Schema:
    return array(description, {"type": "number"}, 3) | {"minItems": 3}


def color(description: str) -> Schema:
    return array(f"{description} [r,g,b] or [r,g,b,a], 0-255.", {"type": "number"}, 4) | {"minItems": 3}


def record(description: str, required: tuple[str, ...], **properties: Schema) -> Schema:
    shape = {"properties": properties, "required": list(required), "additionalProperties": False}
    return {"type": "object", "description": description, **shape}


def seconds(description: str) -> Schema:
    return number(description, 0.05, LONGEST_RUN)


ANGLES = triple("[pitch,yaw,roll] in degrees.")
WAIT = number(f"Seconds to wait for it to finish. Default {DEFAULT_WAIT}; 0 only looks.", 0, 55)
