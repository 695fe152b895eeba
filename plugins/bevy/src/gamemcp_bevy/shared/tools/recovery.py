"""Listing saved worlds, and bringing back those that were never saved."""

from pydantic import Field

from gamemcp_bevy.shared.tools import FILE_TIMEOUT, Arguments, EngineTool
from gamemcp_bevy.shared.values import Name, PathText


class ListWorlds(Arguments):
    name: PathText | None = Field(None, description="A saved world, to list its 20 earlier saves for gen_load_world.")
    offset: int = Field(0, ge=0, description="Skip so many of each list.")


class RecoverWorld(Arguments):
    id: Name | None = Field(None, description="From gen_list_worlds. Left out, the last unsaved world.")


LIST_WORLDS = EngineTool(
    "gen_list_worlds",
    ListWorlds,
    "List the saved 3D worlds of the workspace, and the unsaved ones that gen_recover_world can bring back, by "
    "name, size and age.",
    group="worlds",
    read_only=True,
    keywords="saves browse find levels maps projects scenes library collection catalog previous old existing "
    "stored available recent named called forgot backups autosaves creations",
)

RECOVER_WORLD = EngineTool(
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
)
