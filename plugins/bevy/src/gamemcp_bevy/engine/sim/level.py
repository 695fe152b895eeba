"""A world that is played, as it was built."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gamemcp import ToolError
from gamemcp_bevy.engine.world import World


@dataclass(frozen=True)
class Level:
    """Only a world that play has gone on to has a name and a folder."""

    world: World
    name: str | None = None
    folder: Path | None = None


OpenLevel = Callable[[str, Level], Level]
"""Opens the saved world that a level names. Raises ToolError."""


def no_other_level(name: str, after: Level) -> Level:
    raise ToolError("world_not_found", f"There is no saved world {name!r}.")
