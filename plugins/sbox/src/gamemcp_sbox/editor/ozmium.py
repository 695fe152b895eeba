"""An Ozmium server as a source.

Its searches and counts skip the children of any parent with more than 25. Its hierarchy and the recursive details of a
root do not, so only those are used.
"""

import re
from collections.abc import Sequence
from typing import Any, Self

from gamemcp import Host, ToolError
from gamemcp_sbox.editor.link import Link, Reply, reading_reply
from gamemcp_sbox.editor.source import GAME_ELSEWHERE, Json, LiveSource
from gamemcp_sbox.model import Component, Node, Scene, SceneInfo, as_text, descend, sorted_tags
from gamemcp_sbox.transforms import Transform

MAX_ROOTS_READ = 2000
_SEARCHED_CHILDREN = 25
# What follows an object's name. The name itself may hold anything, line breaks included.
_AFTER_NAME = re.compile(r" \(ID: ([0-9a-f-]{36})\)( \(disabled\))?((?: #[^\s#]+)*)(?: \[([^\[\]\n]*)\])?\r?(?:\n|\Z)")


class OzmiumSource(LiveSource):
    name = "ozmium"

    def __init__(self, host: Host[Any], link: Link, info: SceneInfo | None) -> None:
        super().__init__(host, link, info)
        self._described: set[Node] = set()

    @classmethod
    async def greet(cls, host: Host[Any], link: Link) -> Self:
        try:
            reply = await link.call("get_scene_hierarchy", {"rootOnly": True})
        except ToolError as error:
            if "No active scene" in error.message:
                return cls(host, link, None)
            raise
        with reading_reply():
            return cls(host, link, SceneInfo(_split_heading(reply)[0], None, await _is_playing(link)))

    async def read_scene(self) -> Scene:
        info = self._open_scene()
        if await _game_is_elsewhere(self.link):
            self.warnings.append(GAME_ELSEWHERE)
            # It also says "Playing" of the edited scene that the game was started from.
            info = SceneInfo(info.name, None, False if info.playing is False else None)
        name, roots = await self._parse(_read_hierarchy, await self.link.call("get_scene_hierarchy"))
        self._expect_scene(name)
        return Scene(info, roots)

    async def complete_tags(self, nodes: Sequence[Node]) -> None:
        """The hierarchy had them."""

    async def complete(self, nodes: Sequence[Node]) -> None:
        roots = []
        reached = set(self._described)
        for node in nodes:
            for above in node.lineage():
                if above in reached:
                    break
                reached.add(above)
                if above.parent is None:
                    roots.append(above)
        self._spend(len(roots), MAX_ROOTS_READ)
        self._described = reached
        vanished = []
        for root in roots:
            try:
                reply = await self.link.call(
                    "get_game_object_details", {"id": root.id, "includeChildrenRecursive": True}
                )
            except ToolError as error:
                if "No GameObject found" not in error.message:
                    raise
                vanished.append(root.id)
            else:
                await self._parse(_fill_subtree, root, reply)
        self._note_vanished(vanished)

    async def properties(self, node: Node, component: Component) -> Json:
        values = None
        if any(len(above.children) > _SEARCHED_CHILDREN for above in node.lineage() if above is not node):
            problem = f"cannot reach objects under a parent with more than {_SEARCHED_CHILDREN} children"
        else:
            reply = await self.link.call("get_component_properties", {"id": node.id, "componentType": component.type})
            with reading_reply():
                answer = reply.json()
                problem = f"can only read the first component whose name has that in it, {answer['componentType']}"
                if answer["componentType"] == component.type:
                    values, component.enabled = dict(answer["properties"]), bool(answer["enabled"])
        if values is None:
            await self.complete([node])
            component.enabled = next((fresh.enabled for fresh in node.components if fresh.type == component.type), None)
            self.warnings.append(f"Ozmium {problem}. Pass scene for the saved values.")
        return {"propertyValues": "live", "properties": values, "unreadable": None}

    async def convars(self, wanted: str) -> tuple[list[Json], list[str]]:
        reply = await self.link.call("list_console_commands", {"filter": wanted})
        with reading_reply():
            answer = reply.json()
            entries = [entry | {"isCommand": False} for entry in answer["entries"]]
            return entries, list(answer.get("skippedAssemblies") or ())

    async def run(self, command: str) -> str:
        try:
            return (await self.link.call("run_console_command", {"command": command}, changes=True)).text
        except ToolError as error:
            if error.code != "editor_error":
                raise
            raise ToolError("command_failed", error.message, cause="game") from None


async def _call_if_offered(link: Link, tool: str) -> Reply | None:
    """Its first releases have only the nine query tools."""
    try:
        return await link.call(tool)
    except ToolError as error:
        if error.code == "tool_unavailable":
            return None
        raise


async def _is_playing(link: Link) -> bool | None:
    reply = await _call_if_offered(link, "get_play_state")
    return None if reply is None else bool(reply.json()["playState"] == "Playing")


async def _game_is_elsewhere(link: Link) -> bool:
    """The game's tab has the name of the game's scene, and is listed after the tab that it was started from."""
    if (reply := await _call_if_offered(link, "get_editor_context")) is None:
        return False
    with reading_reply():
        context = reply.json()
        name = context.get("activeGameScene")
        tabs = [tab for tab in context.get("editorSessions") or () if name and tab.get("sceneName") == name]
        return bool(tabs) and not tabs[-1]["isActive"]


def _split_heading(reply: Reply) -> tuple[str, str]:
    heading, _, body = reply.text.partition("\n")
    if not heading.startswith("Scene: "):
        raise ValueError("the hierarchy does not start with the scene's name")
    return heading.removeprefix("Scene: ").rstrip("\r"), body


def _read_hierarchy(reply: Reply) -> tuple[str, list[Node]]:
    scene_name, body = _split_heading(reply)
    # The list that an object of each depth goes into.
    levels: list[list[Node]] = [[]]
    start = 0
    for match in _AFTER_NAME.finditer(body):
        indent, name = body[start : match.start()].split("- ", 1)
        start = match.end()
        object_id, disabled, tags, types = match.groups()
        components = [Component(type_name) for type_name in types.split(", ")] if types else []
        node = Node(object_id, components, [], name=name, enabled=not disabled, tags=sorted_tags(tags.split(" #")))
        depth = len(indent) // 2
        levels[depth].append(node)
        levels[depth + 1 :] = [node.children]
    if body[start:].strip():
        raise ValueError("the hierarchy ends in a line that is not an object")
    return scene_name, levels[0]


def _fill_subtree(root: Node, reply: Reply) -> None:
    nodes = {node.id: node for node in descend([root])}
    pending = [(reply.json(), None)]
    while pending:
        entry, prefab_above = pending.pop()
        prefab = entry.get("prefabSource")
        pending += [(child, prefab) for child in entry["children"]]
        if (node := nodes.get(entry["id"])) is None:
            continue
        # Every descendant of an instance names its prefab, so a root is where that name changes.
        node.prefab = prefab.lower() if prefab and prefab != prefab_above else None
        node.world, node.local = _transform(entry["worldTransform"]), _transform(entry["localTransform"])
        node.network_mode, node.network_root = as_text(entry["networkMode"]), bool(entry["isNetworkRoot"])
        node.components = [Component(as_text(c["type"]), None, bool(c["enabled"])) for c in entry["components"]]


def _transform(parts: Json) -> Transform:
    return (
        tuple(float(parts["position"][axis]) for axis in "xyz"),
        tuple(float(parts["rotation"][angle]) for angle in ("pitch", "yaw", "roll")),
        tuple(float(parts["scale"][axis]) for axis in "xyz"),
    )
