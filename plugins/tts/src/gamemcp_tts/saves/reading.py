"""From a file to the tree of its objects."""

import codecs
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic_core

from gamemcp import NextAction, ToolError
from gamemcp.files import check_room_to_parse
from gamemcp_tts.scripts.parts import Kind

MAX_SAVE_BYTES = 512 * 1024 * 1024
NESTINGS = ("ContainedObjects", "States", "ChildObjects")
SCRIPT_KEYS: dict[Kind, str] = {"lua": "LuaScript", "xml": "XmlUI"}


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """An object of a save, and the way to it. GUIDs repeat, so only the way identifies it. The root is Global."""

    data: dict[str, Any]
    parent: "Node | None" = None
    nesting: str = "ObjectStates"
    key: int | str = 0
    depth: int = -1
    children: "tuple[Node, ...]" = ()

    @property
    def path(self) -> str:
        return "/".join(f"{node.nesting}/{node.key}" for node in self.lineage()) or "-1"

    @property
    def guid(self) -> str:
        return self.text("GUID") if self.parent else "-1"

    @property
    def name(self) -> str:
        return self.text("Nickname") or self.text("Name") if self.parent else "Global"

    @property
    def tags(self) -> list[str]:
        tags = self.data.get("Tags")
        return [tag for tag in tags if isinstance(tag, str)] if isinstance(tags, list) else []

    def lineage(self) -> "list[Node]":
        """From the object on the table down to this one."""
        nodes, node = [], self
        while node.parent is not None:
            nodes.append(node)
            node = node.parent
        return nodes[::-1]

    def text(self, key: str) -> str:
        value = self.data.get(key)
        return value if isinstance(value, str) else ""

    def brief(self) -> dict[str, Any]:
        if self.parent is None:
            return {"path": "-1", "guid": "-1", "name": "Global"}
        return {"path": self.path, "guid": self.guid, "name": self.text("Nickname"), "type": self.text("Name")}

    def placed(self) -> dict[str, Any]:
        """`brief`, with the names of what holds it."""
        inside = [holder.name for holder in self.lineage()[:-1]]
        scripted = {"scripted": True} if self.parent and self.text("LuaScript") else {}
        return self.brief() | ({"inside": inside} if inside else {}) | scripted


def grow(root: Node) -> list[Node]:
    """Give every node its children. Returns all below the root, in the order of the file."""
    nodes, pending = [], [root]
    while pending:
        nodes.append(node := pending.pop())
        for nesting in NESTINGS if node.parent else ("ObjectStates",):
            if held := node.data.get(nesting):
                items = held.items() if isinstance(held, dict) else enumerate(held) if isinstance(held, list) else ()
                found = [Node(item, node, nesting, key, node.depth + 1) for key, item in items if type(item) is dict]
                node.children += tuple(found)
        pending += node.children[::-1]
    return nodes[1:]


def read_bytes(path: Path) -> bytes:
    """A save stays bytes: as text, one emoji anywhere would make all of it four times as large."""
    try:
        if not path.is_file():
            actions = [NextAction("tts_list_saves", "See the saves on this machine.")]
            raise ToolError("file_not_found", f"There is no file {path}. Check the path.", next_actions=actions)
        if path.stat().st_size > MAX_SAVE_BYTES:
            raise ToolError("too_large", f"{path} is over the limit of {MAX_SAVE_BYTES >> 20} MB.")
        return path.read_bytes()
    except OSError as error:
        raise ToolError("save_unreadable", f"Cannot read {path}: {error.strerror}.", cause="environment") from None


def parse(content: bytes, path: Path) -> dict[str, Any]:
    content = content.removeprefix(codecs.BOM_UTF8)
    check_room_to_parse(path, content)
    try:
        data = _json(content)
    except UnicodeDecodeError:
        raise ToolError("save_invalid", f"{path} is not UTF-8 text. Give a .json save, saved as UTF-8.") from None
    except RecursionError:
        raise ToolError("save_invalid", f"{path} is nested more deeply than any save. Give another file.") from None
    except ValueError as error:
        message = f"{path} is not valid JSON: {error}. Mend it or, if the game is still writing it, try again."
        raise ToolError("save_invalid", message) from None
    if not isinstance(data, dict) or not isinstance(data.get("ObjectStates"), list):
        raise ToolError("save_invalid", f"{path} has no ObjectStates, so it is not a save, mod or Saved Object.")
    return data


def _json(content: bytes) -> Any:
    try:
        return pydantic_core.from_json(content)
    except ValueError:
        # The game also takes raw control characters and half of a surrogate pair in a string.
        return json.loads(content.decode(), strict=False)
