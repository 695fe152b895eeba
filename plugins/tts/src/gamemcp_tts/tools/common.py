"""Arguments and results that several tools share."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from gamemcp import Arguments, Context, files
from gamemcp_tts.game import Tabletop
from gamemcp_tts.scripts.source import as_guid

TtsContext = Context[Tabletop]
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]


class Vector(Arguments):
    x: Coordinate
    y: Coordinate
    z: Coordinate


def as_text(value: Any) -> Any:
    """An index, or a label that is all digits, is often sent as a number."""
    return str(value) if type(value) is int else value


def as_color(value: Any) -> Any:
    return value.strip().capitalize().replace("Gray", "Grey") if isinstance(value, str) else value


def _as_scale(value: Any) -> Any:
    return dict.fromkeys("xyz", value) if type(value) in (int, float) else value


def save_path(ctx: TtsContext, given: str) -> Path:
    path, among_saves = ctx.readable(given), ctx.game.data_dir / "Saves" / files.caller_path(given)
    return among_saves if not path.exists() and among_saves.exists() else path


Scale = Annotated[Vector, BeforeValidator(_as_scale)]
Guid = Annotated[
    str,
    Field(min_length=1, max_length=1000, description="The object's GUID, such as a1b2c3."),
    BeforeValidator(as_guid),
]
SavePath = Annotated[
    str, Field(min_length=1, description="A .json save, mod or Saved Object: absolute, or in the workspace or Saves.")
]
Query = Annotated[str, Field(min_length=1, max_length=1000, description="Plain text, not a pattern.")]
CaseSensitive = Annotated[bool, Field(alias="caseSensitive")]
Offset = Annotated[int, Field(ge=0, le=10_000_000, description="How many results to skip.")]
Limit = Annotated[int, Field(ge=1, le=1000, description="How many results to give.")]
Module = Annotated[str | None, Field(max_length=1000, description="A file bundled in it, from `modules` or an error.")]
StartLine = Annotated[int, Field(alias="startLine", ge=1)]
LineCount = Annotated[int, Field(alias="lineCount", ge=1, le=100_000)]
Seat = Annotated[
    Literal["White", "Brown", "Red", "Orange", "Yellow", "Green", "Teal", "Blue", "Purple", "Pink", "Black"],
    BeforeValidator(as_color),
]
