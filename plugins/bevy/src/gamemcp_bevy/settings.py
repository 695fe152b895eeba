"""The `[bevy]` table of config.toml, and what the engine process is told when it starts."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from gamemcp import Settings, UserPath


class BevySettings(Settings):
    headless: bool = Field(False, description="Never open a window. Without a display there is none anyway.")
    scene: UserPath | None = Field(None, description="A saved world or a .glb file to start with.")
    font: UserPath | None = Field(None, description="A TrueType or OpenType file for signs, labels and the HUD.")


class EngineConfig(BaseModel):
    """The first line on the engine's stdin, which keeps the token out of the process list.

    Attributes:
        folder: Holds this world's journal and assets, and the engine's log.
    """

    model_config = ConfigDict(defer_build=True)

    token: str
    folder: Path
    workspace: Path
    state_dir: Path
    settings: BevySettings
