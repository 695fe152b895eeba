"""A save in memory, with what its queries need worked out once."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Any

from gamemcp import ToolError
from gamemcp_tts.saves import reading
from gamemcp_tts.saves.reading import NESTINGS, SCRIPT_KEYS, Node
from gamemcp_tts.scripts.parts import Kind
from gamemcp_tts.scripts.views import ScriptIndex

_MOST_LISTED = 30


class Save:
    """It may be shared between calls, so do not change it.

    Attributes:
        nodes: Every object, at any depth, in the order of the file.
    """

    def __init__(self, data: dict[str, Any]) -> None:
        self.root = Node(data)
        self.nodes = reading.grow(self.root)

    @cached_property
    def guids(self) -> list[str]:
        return [node.text("GUID") for node in self.nodes]

    @cached_property
    def scripted(self) -> list[Node]:
        """Global, and the objects with Lua or XML."""
        return [self.root, *(node for node in self.nodes if node.data.get("LuaScript") or node.data.get("XmlUI"))]

    @cached_property
    def scripts(self) -> ScriptIndex[Node]:
        return ScriptIndex((node, kind, node.text(key)) for node in self.scripted for kind, key in SCRIPT_KEYS.items())

    @cached_property
    def _words(self) -> list[str]:
        def words(node: Node) -> str:
            get = node.data.get
            fields = f"{get('GUID') or ''}\n{get('Nickname') or ''}\n{get('Description') or ''}\n{get('GMNotes') or ''}"
            return ("\n".join([fields, *node.tags]) if get("Tags") else fields).casefold()

        return list(map(words, self.nodes))

    @cached_property
    def _types(self) -> list[str]:
        return [node.text("Name") for node in self.nodes]

    @cached_property
    def summary(self) -> dict[str, Any]:
        with_lua = [node for node in self.scripted[1:] if node.text("LuaScript")]
        nestings = Counter([node.nesting for node in self.nodes])
        return {
            "name": self.root.text("SaveName"),
            "gameVersion": self.root.text("VersionNumber"),
            "date": self.root.text("Date"),
            "topLevel": nestings["ObjectStates"],
            "nested": len(self.nodes) - nestings["ObjectStates"],
            "scripted": len(with_lua),
            "scriptedTopLevel": sum(node.depth == 0 for node in with_lua),
            "withXmlUI": sum(bool(node.text("XmlUI")) for node in self.scripted[1:]),
            "nestedBy": {nesting: nestings[nesting] for nesting in NESTINGS},
            "deepestNesting": max([node.depth for node in self.nodes], default=0),
            "globalLuaCharacters": len(self.root.text("LuaScript")),
            "globalXmlCharacters": len(self.root.text("XmlUI")),
            "repeatedGuids": sum(count > 1 for guid, count in Counter(self.guids).items() if guid),
            "commonestTypes": dict(Counter(self._types).most_common(_MOST_LISTED)),
        }

    def prepare(self) -> None:
        """Do now what would otherwise fall to the second query."""
        _ = self.summary, self._words, self.scripts

    def find(self, query: str, type: str, scripted: bool | None) -> list[Node]:
        wanted, types = query.casefold(), {name for name in set(self._types) if type.casefold() in name.casefold()}
        rows = zip(self.nodes, self._words, self._types, strict=True)
        found = [node for node, words, name in rows if wanted in words and name in types]
        if scripted is None:
            return found
        with_lua = {node for node in self.scripted if node.text("LuaScript")}
        return [node for node in found if (node in with_lua) is scripted]

    def named(self, reference: str) -> list[Node]:
        """The object at a path, or all that have a GUID. Raises ToolError if there is none."""
        if reference in ("-1", "Global"):
            return [self.root]
        if not reference.lstrip("/").startswith("ObjectStates/"):
            matches = [node for node, guid in zip(self.nodes, self.guids, strict=True) if guid == reference]
        else:
            steps = reference.strip("/").split("/")
            matches = [] if len(steps) % 2 else [self.root]
            for step in zip(steps[::2], steps[1::2], strict=False):
                matches = [one for node in matches for one in node.children if (one.nesting, str(one.key)) == step]
        if not matches:
            message = f"The save has no object '{reference[:200]}'. Look with tts_save_find."
            raise ToolError("object_not_found", message, executed=False)
        return matches

    def resolve(self, reference: str, *, same: Kind | None = None) -> list[Node]:
        """Like `named`, but several must be copies of each other: each with the `same` script, which is not empty."""
        matches = self.named(reference)
        texts = {node.text(SCRIPT_KEYS[same]) for node in matches} if same else set()
        if len(matches) > 1 and (len(texts) != 1 or "" in texts):
            message = f"{len(matches)} objects have the GUID '{reference}'. Give the path of one."
            paths = [node.path for node in matches[:50]]
            raise ToolError("ambiguous_guid", message, executed=False, details={"paths": paths})
        return matches


def load(path: Path) -> Save:
    save = Save(reading.parse(reading.read_bytes(path), path))
    save.prepare()
    return save
