"""The `[tts]` table of config.toml."""

import ipaddress
import sys
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from gamemcp import Settings, UserPath

STEAM_APP_ID = 286160


class TtsSettings(Settings):
    host: str = Field("127.0.0.1", min_length=1, description="Where the game and any gateway are.")
    command_port: int = Field(39999, ge=1, le=65535, description="The port that the game listens on.")
    editor_port: int = Field(39998, ge=1, le=65535, description="The port that the game answers to.")
    gateway_port: int = Field(39997, ge=1, le=65535, description="The port on which the editor port is shared.")
    mode: Literal["auto", "client", "direct"] = Field(
        "auto", description="auto joins a gateway or becomes one; client only joins; direct holds the port unshared."
    )
    include_paths: list[str] = Field(
        default_factory=list, description="More folders for require and includes, absolute or within the pushed folder."
    )
    data_dir: UserPath | None = Field(None, description="The game's folder that holds Saves and Mods, if it was moved.")

    @field_validator("host")
    @classmethod
    def _prefer_ipv4(cls, host: str) -> str:
        # localhost may resolve to ::1, where the game is not known to listen.
        return "127.0.0.1" if host.lower() == "localhost" else host

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len({self.command_port, self.editor_port, self.gateway_port}) < 3:
            raise ValueError("command_port, editor_port and gateway_port must differ")
        if self.mode == "direct" and not self.is_local:
            raise ValueError("the game only answers to its own machine, so mode direct needs a loopback host")
        return self

    @property
    def is_local(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return False


def usual_data_dir() -> Path:
    if sys.platform == "win32":
        import platformdirs

        # Not under the profile, where OneDrive has moved Documents.
        return platformdirs.user_documents_path() / "My Games" / "Tabletop Simulator"
    return Path.home() / ("Library" if sys.platform == "darwin" else ".local/share") / "Tabletop Simulator"
