"""The `[gmod]` table of config.toml."""

from pydantic import Field

from gamemcp import Settings, UserPath


class GmodSettings(Settings):
    game_dir: UserPath | None = Field(None, description="The garrysmod folder. By default it is found through Steam.")
    ping_timeout: float = Field(3, gt=0, le=60, description="Seconds of silence after which a realm counts as absent.")
