"""Saving the world, in a folder that the server has checked."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from gamemcp import Arguments, Context, Result, Tool
from gamemcp_bevy.server.game import BevyGame
from gamemcp_bevy.shared import requests
from gamemcp_bevy.shared.tools import FILE_TIMEOUT
from gamemcp_bevy.shared.values import PathText

_NOT_A_FOLDER_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.|\.$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE)


def _as_folder_name(name: str) -> str:
    if not name.strip() or _NOT_A_FOLDER_NAME.search(name.strip()):
        raise ValueError(
            "a world's name is its folder's name on any system, so it cannot hold <>:\"/\\|?*, start or end with a "
            "dot, or be a device such as CON. To save elsewhere, give path"
        )
    return name.strip()


WorldName = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_as_folder_name)]


class SaveWorld(Arguments):
    name: WorldName
    description: str | None = Field(None, max_length=10_000, description="Left out, an earlier save's is kept.")
    path: PathText | None = Field(None, description="The folder to save in; skills/NAME in the workspace by default.")
    overwrite: bool = Field(False, description="Replace a save that this world did not come from.")


async def _save_world(ctx: Context[BevyGame], args: SaveWorld) -> Result:
    folder = ctx.writable(args.path or f"skills/{args.name}")
    return await ctx.game.run(requests.SAVE_WORLD, args, path=str(folder))


TOOLS = [
    Tool(
        "gen_save_world",
        "Save the whole 3D world, with its models and textures, as a folder that gen_load_world opens. Its last 20 "
        "saves are kept. A path outside the workspace needs bevy.write.",
        _save_world,
        arguments=SaveWorld,
        group="worlds",
        idempotent=True,
        timeout=FILE_TIMEOUT,
        keywords="store keep persist level scene project skill backup checkpoint snapshot quicksave disk preserve "
        "progress later tomorrow stash archive bookmark version map lose work commit ctrl",
    ),
]
