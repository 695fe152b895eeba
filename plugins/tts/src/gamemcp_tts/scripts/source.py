"""Where the scripts of a push come from, as the caller says it."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from gamemcp import Arguments
from gamemcp_tts.link.wire import GLOBAL
from gamemcp_tts.scripts.parts import MAX_SCRIPT_CHARACTERS, Kind

Guid = Annotated[str, Field(max_length=64, description='The object. "-1" is Global.')]


class Replacement(Arguments):
    guid: Guid = GLOBAL
    lua: str | None = Field(None, max_length=MAX_SCRIPT_CHARACTERS, description='The whole script. "" removes it.')
    xml: str | None = Field(None, max_length=MAX_SCRIPT_CHARACTERS, description='The whole UI. "" removes it.')

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.lua is None and self.xml is None:
            raise ValueError("give lua, xml or both")
        return self


class Edit(Arguments):
    guid: Guid = GLOBAL
    kind: Kind = "lua"
    old: str = Field(min_length=1, description="Text that occurs exactly once in the script and its modules.")
    new: str


class Source(Arguments):
    folder: str | None = Field(None, description="A pulled folder, or an editor's project folder.")
    scripts: list[Replacement] = Field([], max_length=1000, description="Whole scripts, given here.")
    edits: list[Edit] = Field([], max_length=1000, description="Replacements within the game's current scripts.")
    backup: str | None = Field(None, description="A backup that an earlier push named, to restore its scripts.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.folder) + bool(self.scripts or self.edits) + bool(self.backup) > 1:
            raise ValueError("give only one of folder, backup, or scripts and edits")
        return self
