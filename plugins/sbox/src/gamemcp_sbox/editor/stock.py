"""The built-in server with no library of ours. It gives the outline at once, and the rest object by object."""

import json
from collections.abc import Sequence
from typing import Any, Self

from gamemcp import Host, ToolError
from gamemcp_sbox.editor.cli_link import step_failure
from gamemcp_sbox.editor.console import ConsoleTail
from gamemcp_sbox.editor.link import Link, Reply, reading_reply
from gamemcp_sbox.editor.source import GAME_ELSEWHERE, INSTALL_LIBRARY, Json, LiveSource
from gamemcp_sbox.editor.tabs import open_tabs
from gamemcp_sbox.model import IGNORE_TAG, Component, Node, Scene, SceneInfo, as_text, descend, sorted_tags
from gamemcp_sbox.saved.properties import own_values
from gamemcp_sbox.transforms import parse_vector

MAX_OBJECTS_READ = 20_000
# A request waits for the editor's next frame, and the steps of a batch then share that frame.
_BATCH_SIZE = 250


class StockSource(LiveSource):
    name = "builtin"
    unknown = frozenset(["prefabs", "networkMode", "isNetworkRoot"])

    def __init__(self, host: Host[Any], link: Link, info: SceneInfo | None, console: ConsoleTail) -> None:
        super().__init__(host, link, info)
        self._console = console
        self._asked: set[Node] = set()
        self._in_prefab = False

    @classmethod
    async def greet(cls, host: Host[Any], link: Link, console: ConsoleTail) -> Self:
        tabs = await open_tabs(link)
        active = next((tab for tab in tabs if tab.is_active), None)
        source = cls(host, link, active.info if active else None, console)
        source._in_prefab = active is not None and active.is_prefab
        if active and not active.info.playing and any(tab.info.playing for tab in tabs):
            source.warnings.append(GAME_ELSEWHERE)
        return source

    async def read_scene(self) -> Scene:
        info = self._open_scene()
        reply = await self.link.call("scene_tree")
        name, roots, cut = await self._parse(_read_tree, reply)
        self._expect_scene(name)
        await self._mark_ignored(roots)
        if self._in_prefab:
            roots = [await self._prefab_root(info, roots)]
        # The tree stops at about 5,000 objects. What lies below is read a level at a time.
        scene = Scene(info, roots)
        level = [node for node in scene.nodes if node in cut]
        if not level:
            return scene
        while level:
            await self._describe(level, adopt=True)
            level = [child for node in level if IGNORE_TAG not in (node.tags or ()) for child in node.children]
        return Scene(info, roots)

    async def _prefab_root(self, info: SceneInfo, children: list[Node]) -> Node:
        """A prefab's tab is itself the root object, which the tree leaves out. Only the file has its id."""
        try:
            saved = await self.link.call("asset_read", {"path": info.path or ""})
            with reading_reply():
                data = saved.json()["RootObject"]
                root_id = as_text(data.get("__guid") or data["Id"])
            reply = await self.link.call("get_game_object", {"id": root_id})
        except ToolError as error:
            if error.code not in ("editor_error", "tool_unavailable"):
                raise
            self.warnings.append(f"The prefab's root has no saved id, so its components are unknown. {INSTALL_LIBRARY}")
            root = Node("unsaved/root", [], children, name=info.name)
        else:
            with reading_reply():
                described = reply.json()
                self._expect_scene(described["Scene"])
                root = _outline(described)
                _fill(root, described, adopt=False)
            root.children = children
        self._asked.add(root)
        return root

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
        vanished: list[str] = []
        for start in range(0, len(nodes), _BATCH_SIZE):
            batch = nodes[start : start + _BATCH_SIZE]
            while batch:
                batch = await self._describe_batch(batch, vanished, adopt)
        self._note_vanished(vanished)

    async def _describe_batch(self, batch: Sequence[Node], vanished: list[str], adopt: bool) -> Sequence[Node]:
        """Gives those still to do: a step that fails ends its batch, and is not flagged as an error."""
        calls = [{"name": "get_game_object", "arguments": {"id": node.id}} for node in batch]
        reply = await self.link.call("call_tools", {"calls": calls})
        with reading_reply():
            for index, node in enumerate(batch):
                text = reply.texts[index]
                if failure := step_failure("get_game_object", text):
                    if "No game object" not in text:
                        raise failure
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
        return await self._console.run("console_command", command)


class GameSource(StockSource):
    """A game that was started with -mcp. It has a console, and tools of its own, but none for scenes."""

    name = "game"

    @classmethod
    async def greet(cls, host: Host[Any], link: Link, console: ConsoleTail) -> Self:
        reply = await link.call("instance_status")
        with reading_reply():
            scene = reply.json()["ActiveScene"]
            return cls(host, link, SceneInfo(as_text(scene), None, True) if scene else None, console)

    async def read_scene(self) -> Scene:
        raise self._lacks("show its scene. Open the project in the editor, or pass scene to read a saved file.")

    async def convars(self, wanted: str) -> tuple[list[Json], list[str]]:
        raise self._lacks("list its convars. Open the project in the editor.")

    async def run(self, command: str) -> str:
        return await self._console.run("instance_console_command", command)

    def _lacks(self, what: str) -> ToolError:
        message = f"A game that runs outside the editor cannot {what}"
        return ToolError("unknown_to_source", message, cause="state", details=self.provenance(self.info))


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
