"""Where the scripts of a push or a build come from, as the caller says it."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from gamemcp import Arguments
from gamemcp_tts.link.wire import GLOBAL
from gamemcp_tts.scripts.parts import MAX_SCRIPT_CHARACTERS, Kind

EVERY_SCRIPT = "*"


def as_guid(value: Any) -> Any:
    """A GUID that is all digits is often sent as a number, and Global by its name."""
    return GLOBAL if str(value).lower() == "global" else str(value) if type(value) is int else value


Guid = Annotated[str, Field(max_length=1000, description='The object. "-1" is Global.'), BeforeValidator(as_guid)]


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
    guid: Guid = Field(GLOBAL, description='The object. "-1" is Global, and "*" every script that has the old text.')
    kind: Kind = "lua"
    module: str | None = Field(None, description="The bundled file to edit, whichever objects have it.")
    old: str = Field(min_length=1, description="Text that occurs exactly once in the script and its modules.")
    new: str


class Changes(Arguments):
    folder: str | None = Field(None, description="A pulled folder, or an editor's project folder.")
    scripts: list[Replacement] = Field([], max_length=1000, description="Whole scripts, given here.")
    edits: list[Edit] = Field([], max_length=1000, description="One in a module reaches every script that bundles it.")
    check_syntax: bool = Field(True, alias="checkSyntax", description="Refuse Lua or XML that would not load.")

    @model_validator(mode="after")
    def _check_changes(self) -> Self:
        if self.folder and (self.scripts or self.edits):
            raise ValueError("give either folder, or scripts and edits")
        return self


class Source(Changes):
    backup: str | None = Field(None, description="A backup that an earlier push named, to restore its scripts.")
    in_place: bool = Field(
        False, alias="inPlace", description="Change objects' scripts or any UI with no reload. Not for Global's Lua."
    )

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.backup and (self.folder or self.scripts or self.edits):
            raise ValueError("give only one of folder, backup, or scripts and edits")
        return self
