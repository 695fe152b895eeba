"""Arguments and results that several tools share."""

from typing import Annotated, Any, Literal

from pydantic import Field

from gamemcp import Context, ToolError, did_you_mean
from gamemcp_tts.game import Tabletop
from gamemcp_tts.scripts.bundles import unbundle
from gamemcp_tts.scripts.parts import ROOT, Kind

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


def excerpt(kind: Kind, script: str, module: str | None, start_line: int, line_count: int) -> dict[str, Any]:
    """Some lines of a script, or of one of the files bundled in it."""
    files = unbundle(kind, script).files
    modules = [path for path in files if path != ROOT]
    if (text := files.get(module or ROOT)) is None:
        message = f"The {kind} has no module '{module}'.{did_you_mean(str(module), modules)}"
        raise ToolError("module_not_found", message, details={"modules": modules})
    lines = text.split("\n")
    return {
        "kind": kind,
        "startLine": start_line,
        "totalLines": len(lines) if text else 0,
        "text": "\n".join(lines[start_line - 1 : start_line - 1 + line_count]),
        **({"modules": modules} if modules else {}),
    }
