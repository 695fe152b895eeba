"""Arguments and results that several tools share."""

from typing import Annotated, Literal

from pydantic import Field

from gamemcp import Context
from gamemcp_tts.game import Tabletop

TtsContext = Context[Tabletop]

Guid = Annotated[str, Field(min_length=1, max_length=64, description="The object's GUID, such as a1b2c3.")]
Query = Annotated[str, Field(min_length=1, max_length=1000, description="Plain text, not a pattern.")]
CaseSensitive = Annotated[bool, Field(alias="caseSensitive")]
Offset = Annotated[int, Field(ge=0, le=10_000_000, description="How many results to skip.")]
Limit = Annotated[int, Field(ge=1, le=1000, description="How many results to give.")]
Module = Annotated[str | None, Field(max_length=1000, description="A file bundled in it, from `modules` or an error.")]
StartLine = Annotated[int, Field(alias="startLine", ge=1)]
LineCount = Annotated[int, Field(alias="lineCount", ge=1, le=100_000)]
Seat = Literal["White", "Brown", "Red", "Orange", "Yellow", "Green", "Teal", "Blue", "Purple", "Pink", "Black"]
