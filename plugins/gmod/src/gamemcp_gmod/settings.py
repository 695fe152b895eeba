"""The `[gmod]` table of config.toml."""

from typing import Literal

from pydantic import Field

from gamemcp import Settings, UserPath


class GmodSettings(Settings):
    game_dir: UserPath | None = Field(None, description="The garrysmod folder. By default it is found through Steam.")
    launch_via: Literal["auto", "steam", "direct"] = Field(
        "auto", description="How host_launch starts the game: as Steam would, by asking Steam, or the bare program."
    )
    program: str | None = Field(None, description="The program to start, below the install. By default 64-bit first.")
    ping_timeout: float = Field(3, gt=0, le=60, description="Seconds of silence after which a realm counts as absent.")
