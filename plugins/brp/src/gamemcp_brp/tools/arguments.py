"""The kinds of argument that the tools share, with the loose forms that models send."""

import json
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field, WithJsonSchema

from gamemcp import Context, ToolError
from gamemcp_brp.game import BevyGame

BrpContext = Context[BevyGame]


def _as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _as_names(value: Any) -> Any:
    if isinstance(value, str):
        if value.lstrip().startswith("["):
            return json.loads(value)
        # A generic type may have commas of its own.
        return [value] if "<" in value else [name.strip() for name in value.split(",") if name.strip()]
    return [value] if type(value) is int else value


_SCALARS = [{"type": kind} for kind in ("number", "string", "boolean", "object")]
_ANY_JSON = {"anyOf": [*_SCALARS, {"type": "array", "items": {"anyOf": _SCALARS}}]}

Name = Annotated[str, Field(min_length=1, max_length=1000), BeforeValidator(_as_text)]
Names = Annotated[list[Name], Field(max_length=100), BeforeValidator(_as_names)]
_TARGET = Field(validation_alias=AliasChoices("entity", "entity_id", "name"), description="Its name or id.")
Entity = Annotated[Name, _TARGET]
OptionalEntity = Annotated[Name | None, _TARGET]
Parent = Annotated[
    Annotated[str, Field(max_length=1000), BeforeValidator(_as_text)] | None,
    Field(description="The parent's name or id."),
]
Resource = Annotated[Name | None, Field(description="A resource's type, instead of an entity.")]
FieldPath = Annotated[str, Field(max_length=500, description="A field, such as translation.x or items[0].")]
Offset = Annotated[int, Field(ge=0, description="The nextOffset of the last page.")]
Value = Annotated[Any, WithJsonSchema(_ANY_JSON)]
Components = Annotated[
    dict[str, Any],
    WithJsonSchema({"type": "object"}),
    Field(max_length=100, description='Values by type: {"Transform": {"translation": [0, 1, 0]}, "Player": {}}.'),
]


def usage(text: str) -> ToolError:
    return ToolError("invalid_argument", text, executed=False)
