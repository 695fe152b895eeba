"""The editor's open scenes, and which of them an edit goes to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gamemcp import ToolError
from gamemcp_sbox.editor.link import Link, reading_reply
from gamemcp_sbox.model import SceneInfo, as_text

# These change no scene, or say themselves which they went to. Any other tool that changes things may edit one.
_NO_SCENE_EDIT = re.compile(
    r"asset|package|console|play|^(open|switch|close)_scene$|^(log|ui|perf|network|hammer)_", re.IGNORECASE
)
_PLAYING = "This is the running game: the change ends with play mode."
_OWNER_UNKNOWN = "Several scenes are open, and a component's id does not tell which holds it. This is the active one."


@dataclass(frozen=True)
class Tab:
    info: SceneInfo
    is_active: bool
    is_prefab: bool


async def open_tabs(link: Link) -> list[Tab]:
    reply = await link.call("list_scenes")
    with reading_reply():
        return [
            Tab(
                SceneInfo(as_text(tab["Name"]), tab.get("ResourcePath"), tab["Type"] == "Game"),
                bool(tab["IsActive"]),
                tab["Type"] == "Prefab",
            )
            for tab in reply.json()["Scenes"]
        ]


def may_edit_scene(tool: str) -> bool:
    return not _NO_SCENE_EDIT.search(tool.lower().replace("player", ""))


async def scene_to_edit(link: Link, arguments: Mapping[str, Any]) -> tuple[SceneInfo | None, list[str]]:
    """The scene that an edit is about to change, and any warnings. The editor looks for an id in every tab."""
    tabs = sorted(await open_tabs(link), key=lambda tab: not tab.is_active)
    tab = tabs[0] if tabs and tabs[0].is_active else None
    warnings = []
    if len(tabs) > 1 and isinstance(object_id := arguments.get("id"), str):
        try:
            reply = await link.call("get_game_object", {"id": object_id})
        except ToolError as error:
            if error.code != "editor_error":
                raise
            warnings.append(_OWNER_UNKNOWN)
        else:
            with reading_reply():
                name = reply.json()["Scene"]
            tab = next((other for other in tabs if other.info.name == name), tab)
    if tab is not None and tab.info.playing:
        warnings.append(_PLAYING)
    return tab.info if tab else None, warnings
