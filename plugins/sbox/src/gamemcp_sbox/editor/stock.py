"""The built-in server with no library of ours. It gives the outline at once, and the rest object by object."""

import json
from collections.abc import Sequence
from typing import Any, Self

import anyio

from gamemcp import Host, ToolError
from gamemcp_sbox.editor.builtin_link import editor_failure
from gamemcp_sbox.editor.console import PRINTED_NOTHING, ConsoleTail, command_output
from gamemcp_sbox.editor.link import Link, Reply, reading_reply
from gamemcp_sbox.editor.source import GAME_ELSEWHERE, INSTALL_LIBRARY, Json, LiveSource
from gamemcp_sbox.model import IGNORE_TAG, Component, Node, Scene, SceneInfo, as_text, descend, sorted_tags
from gamemcp_sbox.saved.properties import own_values
from gamemcp_sbox.transforms import parse_vector

MAX_OBJECTS_READ = 20_000
# Each step of a batch waits for the editor's next frame, so several batches run side by side.
_BATCHES_AT_ONCE = 16
_BATCH_SIZE = 50
_STEP_FAILED = "get_game_object failed: "


class StockSource(LiveSource):
    name = "builtin"
    unknown = frozenset(["prefabs", "networkMode", "isNetworkRoot"])

    def __init__(self, host: Host[Any], link: Link, info: SceneInfo | None, console: ConsoleTail) -> None:
        super().__init__(host, link, info)
        self._console = console
        self._asked: set[Node] = set()

    @classmethod
    async def greet(cls, host: Host[Any], link: Link, console: ConsoleTail) -> Self:
        # editor_status would name the game's scene, which is a placeholder while editing.
        reply = await link.call("list_scenes")
        with reading_reply():
            tabs = reply.json()["Scenes"]
            tab = next((tab for tab in tabs if tab["IsActive"]), None)
            info = tab and SceneInfo(as_text(tab["Name"]), tab.get("ResourcePath"), tab["Type"] == "Game")
            source = cls(host, link, info, console)
            if info and not info.playing and any(other["Type"] == "Game" for other in tabs):
                source.warnings.append(GAME_ELSEWHERE)
        return source

    async def read_scene(self) -> Scene:
        info = self._open_scene()
        reply = await self.link.call("scene_tree")
        name, roots, cut = await self._parse(_read_tree, reply)
        self._expect_scene(name)
        await self._mark_ignored(roots)
        # The tree stops at about 5,000 objects. What lies below is read a level at a time.
        scene = Scene(info, roots)
        level = [node for node in scene.nodes if node in cut]
        if not level:
            return scene
        while level:
            await self._describe(level, adopt=True)
            level = [child for node in level if IGNORE_TAG not in (node.tags or ()) for child in node.children]
        return Scene(info, roots)

    async def _mark_ignored(self, roots: list[Node]) -> None:
        """The tree has no tags. A search gives the first 500 objects with one, counting those that inherit it."""
        reply = await self.link.call("find_game_objects", {"tag": IGNORE_TAG, "limit": 500})
        with reading_reply():
            answer = reply.json()
            tagged = {found["Id"] for found in answer["Results"]}
            total = int(answer["Total"])
        unmarked = []
        for node in descend(roots):
            if node.id in tagged:
                node.tags = (IGNORE_TAG,)
                tagged.update(child.id for child in node.children)
            else:
                unmarked.append(node)
        if len(tagged) < total:
            await self._describe(unmarked)

    async def complete(self, nodes: Sequence[Node]) -> None:
        await self._describe([node for node in nodes if node not in self._asked])

    async def _describe(self, nodes: Sequence[Node], *, adopt: bool = False) -> None:
        self._spend(len(nodes), MAX_OBJECTS_READ)
        self._asked.update(nodes)
        size = max(1, min(_BATCH_SIZE, len(nodes) // _BATCHES_AT_ONCE))
        batches = (nodes[start : start + size] for start in range(0, len(nodes), size))
        vanished: list[str] = []

        async def work() -> None:
            for batch in batches:
                while batch:
                    batch = await self._describe_batch(batch, vanished, adopt)

        try:
            async with anyio.create_task_group() as group:
                for _ in range(min(_BATCHES_AT_ONCE, len(nodes))):
                    group.start_soon(work)
        except* ToolError as failures:
            raise failures.exceptions[0] from None
        self._note_vanished(vanished)

    async def _describe_batch(self, batch: Sequence[Node], vanished: list[str], adopt: bool) -> Sequence[Node]:
        """Gives those still to do: a step that fails ends its batch, and is not flagged as an error."""
        calls = [{"name": "get_game_object", "arguments": {"id": node.id}} for node in batch]
        reply = await self.link.call("call_tools", {"calls": calls})
        with reading_reply():
            for index, node in enumerate(batch):
                text = reply.texts[index]
                if text.startswith(_STEP_FAILED):
                    if "No game object" not in text:
                        raise editor_failure("get_game_object", text.removeprefix(_STEP_FAILED))
                    vanished.append(node.id)
                    return batch[index + 1 :]
                described = json.loads(text)
                self._expect_scene(described["Scene"])
                _fill(node, described, adopt)
        return []

    async def properties(self, node: Node, component: Component) -> Json:
        reply = await self.link.call("get_game_object", {"id": node.id, "includeComponentProperties": True})
        with reading_reply():
            described = reply.json()
            self._expect_scene(described["Scene"])
            found = next((part for part in described["Components"] if part["Type"] == component.type), None)
            if found is None:
                message = f"The {component.type} of '{node.name}' was removed meanwhile. Call again."
                raise ToolError("scene_changed", message, cause="state")
            component.enabled = bool(found["Enabled"])
            values = None if found["Properties"] is None else own_values(found["Properties"])
        return {"propertyValues": "saved", "properties": values, "unreadable": None}

    async def convars(self, wanted: str) -> tuple[list[Json], list[str]]:
        message = f"The editor's stock server cannot list convars. {INSTALL_LIBRARY}"
        raise ToolError("unknown_to_source", message, cause="config", details=self.provenance(self.info))

    async def run(self, command: str) -> str:
        async with self._console.lock:
            self._console.emit(await self._console.read())
            await self.link.call("console_command", {"command": command}, changes=True)
            try:
                lines = await self._console.read()
            except ToolError as error:
                return f"The command ran, but its output could not be read. {error.message}"
        return command_output(command, lines) or PRINTED_NOTHING


def _read_tree(reply: Reply) -> tuple[str, list[Node], set[Node]]:
    """The scene's name, its roots, and the objects whose children were left out."""
    tree = reply.json()
    roots: list[Node] = []
    cut = set()
    pending = [(tree["Objects"], roots)]
    while pending:
        entries, siblings = pending.pop()
        for entry in entries:
            node = _outline(entry)
            node.components = [Component(as_text(name)) for name in entry["Components"]]
            siblings.append(node)
            pending.append((entry.get("Children") or (), node.children))
            if entry.get("ChildrenNotShown"):
                cut.add(node)
    return as_text(tree["Scene"]), roots, cut


def _outline(entry: Json) -> Node:
    return Node(as_text(entry["Id"]), [], [], name=as_text(entry["Name"]), enabled=bool(entry["Enabled"]))


def _fill(node: Node, described: Json, adopt: bool) -> None:
    node.tags = sorted_tags(described["Tags"])
    position, angles, scale = (parse_vector(described[key]) for key in ("WorldPosition", "WorldRotation", "WorldScale"))
    node.world = (position, angles, scale)
    node.components = [Component(as_text(c["Type"]), c["Id"], bool(c["Enabled"])) for c in described["Components"]]
    if adopt:
        node.children = [_outline(child) for child in described["Children"]]
