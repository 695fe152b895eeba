"""Saving, loading and recovering worlds, and loading models."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from gamemcp import Arguments, Context, Result, Tool
from gamemcp_bevy.game import BevyGame
from gamemcp_bevy.tools._forward import forward
from gamemcp_bevy.values import Name, Scale, Vec3

FILE_TIMEOUT = 300
"""Seconds, for the largest worlds on a busy machine."""

_NOT_A_FOLDER_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.|\.$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE)


def _as_folder_name(name: str) -> str:
    if not name.strip() or _NOT_A_FOLDER_NAME.search(name.strip()):
        raise ValueError(
            "a world's name is its folder's name on any system, so it cannot hold <>:\"/\\|?*, start or end with a "
            "dot, or be a device such as CON. To save elsewhere, give path"
        )
    return name.strip()


WorldName = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_as_folder_name)]
PathText = Annotated[str, Field(min_length=1, max_length=4096)]
Overwrite = Annotated[bool, Field(description="Replace a file that we did not write, or that has changed since.")]


class SaveWorld(Arguments):
    name: WorldName
    description: str | None = Field(None, max_length=10_000, description="Left out, an earlier save's is kept.")
    path: PathText | None = Field(None, description="The folder to save in; skills/NAME in the workspace by default.")
    overwrite: bool = Field(False, description="Replace a save that this world did not come from.")


class LoadWorld(Arguments):
    path: PathText = Field(description="A saved world's name or folder, a world.json, a world.ron, or a .glb.")
    clear: bool = Field(True, description="False adds to the present world, renaming entities whose names are taken.")


class ListWorlds(Arguments):
    name: PathText | None = Field(None, description="A saved world, to list its 20 earlier saves for gen_load_world.")
    offset: int = Field(0, ge=0, description="Skip so many of each list.")


class RecoverWorld(Arguments):
    id: Name | None = Field(None, description="From gen_list_worlds. Left out, the last unsaved world.")


class LoadGltf(Arguments):
    path: PathText = Field(description="A .glb or .gltf file. A bare name is searched for in the workspace.")
    segment: bool = Field(False, description="Make each connected piece a child entity that can be edited alone.")
    name: Name | None = Field(None, description="Left out, the file's name, numbered if that is taken.")
    position: Vec3 = Field((0, 0, 0), description="Of the model's origin, in metres, relative to the parent.")
    rotation_degrees: Vec3 = (0, 0, 0)
    scale: Scale = (1, 1, 1)
    parent: Name | None = None


async def _save_world(ctx: Context[BevyGame], args: SaveWorld) -> Result:
    folder = ctx.writable(args.path or f"skills/{args.name}")
    return await ctx.game.run("gen_save_world", args, path=str(folder))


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
    forward(
        "gen_load_world",
        LoadWorld,
        "Open a saved 3D world, or one from LocalGPT, in place of the present one. gen_undo reverts it. "
        "The result lists anything that could not be carried over.",
        group="worlds",
        timeout=FILE_TIMEOUT,
        keywords="open restore level scene ron merge reopen reload resume continue previous earlier yesterday "
        "existing map project import switch savefile backup revisit pull old quickload",
    ),
    forward(
        "gen_list_worlds",
        ListWorlds,
        "List the saved 3D worlds of the workspace, and the unsaved ones that gen_recover_world can bring back, by "
        "name, size and age.",
        group="worlds",
        read_only=True,
        keywords="saves browse find levels maps projects scenes library collection catalog previous old existing "
        "stored available recent named called forgot backups autosaves creations",
    ),
    forward(
        "gen_recover_world",
        RecoverWorld,
        "Bring back a 3D world that was left unsaved by a crash, a restart, a clear or a load, with its undo history, "
        "in place of the present one.",
        recorded=False,
        group="worlds",
        timeout=FILE_TIMEOUT,
        keywords="lost work autosave restore resume restart crash yesterday rescue salvage retrieve vanished "
        "disappeared gone forgot power outage died reboot accidentally quit unexpected interrupted session "
        "progress wiped resurrect",
    ),
    forward(
        "gen_load_gltf",
        LoadGltf,
        "Add a glTF or GLB model to the 3D world, with its colour textures and lights. The result gives its size in "
        "metres: files are often in other units, so set scale. The world keeps its own copy of the model.",
        group="worlds",
        timeout=FILE_TIMEOUT,
        keywords="import mesh asset blender file split downloaded sketchfab kenney polyhaven mixamo quaternius "
        "prop character car furniture external existing premade bring insert drop disk pack fbx obj",
    ),
]
