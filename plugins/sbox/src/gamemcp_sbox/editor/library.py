"""Our editor library, through the built-in server."""

import os
from typing import Any, Self

from gamemcp import Host, ToolError, __version__
from gamemcp_sbox.editor.console import PRINTED_NOTHING, Line, command_output
from gamemcp_sbox.editor.link import Link, Reply, reading_reply
from gamemcp_sbox.editor.source import Json, LiveSource
from gamemcp_sbox.model import Component, Node, Scene, SceneInfo, as_text, sorted_tags
from gamemcp_sbox.transforms import parse_transform

TOOL_PREFIX = "gamemcp_"
PROTOCOL_VERSION = 1


class LibrarySource(LiveSource):
    name = "library"

    @classmethod
    async def greet(cls, host: Host[Any], link: Link, activity: str) -> Self | None:
        """Tell the dock what is about to be done. None if the library is not loaded."""
        client = f"game-mcp {__version__}, process {os.getpid()}"
        try:
            reply = await link.call("gamemcp_hello", {"client": client, "activity": activity})
        except ToolError as error:
            if error.code == "tool_unavailable":
                return None
            raise
        with reading_reply():
            greeting = reply.json()
            if greeting["version"] != PROTOCOL_VERSION:
                message = "The editor library is from a newer game-mcp. Upgrade game-mcp, or run: gamemcp setup sbox"
                raise ToolError("library_version", message, cause="config")
            if not greeting["enabled"]:
                message = "The user has switched game-mcp off in the editor. Only they can switch it on, in its dock."
                raise ToolError("switched_off", message, cause="state")
            return cls(host, link, greeting["scene"] and _scene_info(greeting["scene"]))

    async def read_scene(self) -> Scene:
        self._open_scene()
        scene = await self._parse(read_snapshot, await self.link.call("gamemcp_snapshot"))
        self.info = scene.info
        return scene

    async def properties(self, node: Node, component: Component) -> Json:
        reply = await self.link.call("gamemcp_component", {"id": component.id})
        with reading_reply():
            answer = reply.json()
            self._expect_scene(answer["scene"]["name"])
            return {"propertyValues": "live", "properties": answer["properties"], "unreadable": answer["unreadable"]}

    async def convars(self, wanted: str) -> tuple[list[Json], list[str]]:
        reply = await self.link.call("gamemcp_convars", {"filter": wanted})
        with reading_reply():
            answer = reply.json()
            return list(answer["entries"]), list(answer["skippedAssemblies"])

    async def run(self, command: str) -> str:
        reply = await self.link.call("gamemcp_console", {"command": command}, changes=True)
        with reading_reply():
            answer = reply.json()
            lines = [Line(as_text(line["level"]), as_text(line["text"])) for line in answer["lines"]]
            value = answer["value"]
        output = command_output(command, lines)
        if value is None:
            return output or PRINTED_NOTHING
        name, *assigned = command.split(maxsplit=1)
        return f"Set {name} = {value}\n{output}".rstrip("\n") if assigned else f"{name} = {value}"


def _scene_info(scene: Json) -> SceneInfo:
    return SceneInfo(as_text(scene["name"]), scene["path"], bool(scene["playing"]))


def read_snapshot(reply: Reply) -> Scene:
    """Each object names its parent by its index in the list, where the parent comes first."""
    snapshot = reply.json()
    roots: list[Node] = []
    nodes: list[Node] = []
    for entry in snapshot["objects"]:
        node = Node(
            as_text(entry["id"]),
            [Component(as_text(part["type"]), part["id"], bool(part["enabled"])) for part in entry["components"]],
            [],
            prefab=entry["prefab"] and entry["prefab"].lower(),
            name=as_text(entry["name"]),
            enabled=bool(entry["enabled"]),
            tags=sorted_tags(entry["tags"]),
            world=parse_transform(*entry["world"]),
            local=parse_transform(*entry["local"]),
            network_mode=as_text(entry["networkMode"]),
            network_root=bool(entry["networkRoot"]),
        )
        (roots if entry["parent"] is None else nodes[entry["parent"]].children).append(node)
        nodes.append(node)
    return Scene(_scene_info(snapshot["scene"]), roots)
