"""Save files, Workshop mods and Saved Objects. Everything here reads the disk, so use it in a thread."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gamemcp import NextAction, ToolError

MAX_SAVE_BYTES = 512 * 1024 * 1024
NESTINGS = ("ContainedObjects", "States", "ChildObjects")


@dataclass(slots=True)
class Node:
    """An object of a save, and the way to it. GUIDs repeat, so only the way identifies it."""

    data: dict[str, Any]
    parent: "Node | None" = None
    nesting: str = "ObjectStates"
    key: int | str = 0
    depth: int = -1

    @property
    def path(self) -> str:
        return "/".join(f"{node.nesting}/{node.key}" for node in self.lineage())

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

    @property
    def tags(self) -> list[str]:
        tags = self.data.get("Tags")
        return [tag for tag in tags if isinstance(tag, str)] if isinstance(tags, list) else []

    def children(self) -> "list[Node]":
        found = []
        for nesting in NESTINGS if self.parent else ("ObjectStates",):
            if held := self.data.get(nesting):
                items = held.items() if isinstance(held, dict) else enumerate(held) if isinstance(held, list) else ()
                found += [Node(item, self, nesting, key, self.depth + 1) for key, item in items if type(item) is dict]
        return found

    def walk(self) -> "Iterator[Node]":
        """Everything below, in the order of the file."""
        pending = self.children()[::-1]
        while pending:
            node = pending.pop()
            yield node
            pending += node.children()[::-1]

    def brief(self) -> dict[str, Any]:
        return {"path": self.path, "guid": self.text("GUID"), "name": self.text("Nickname"), "type": self.text("Name")}


def read_save(path: Path) -> Node:
    """The save itself, whose children are the objects on the table."""
    try:
        if not path.is_file():
            actions = [NextAction("tts_list_saves", "See the saves on this machine.")]
            raise ToolError("file_not_found", f"There is no file {path}. Check the path.", next_actions=actions)
        if path.stat().st_size > MAX_SAVE_BYTES:
            raise ToolError("too_large", f"{path} is over the limit of {MAX_SAVE_BYTES >> 20} MB.")
        data = json.loads(path.read_bytes(), strict=False)
    except OSError as error:
        raise ToolError("save_unreadable", f"Cannot read {path}: {error.strerror}.", cause="environment") from None
    except UnicodeDecodeError:
        raise ToolError("save_invalid", f"{path} is not UTF-8 text. Give a .json save, saved as UTF-8.") from None
    except RecursionError:
        raise ToolError("save_invalid", f"{path} is nested more deeply than any save. Give another file.") from None
    except ValueError as error:
        message = f"{path} is not valid JSON: {error}. If the game is still writing it, try again."
        raise ToolError("save_invalid", message) from None
    if not isinstance(data, dict) or not isinstance(data.get("ObjectStates"), list):
        raise ToolError("save_invalid", f"{path} has no ObjectStates, so it is not a save, mod or Saved Object.")
    return Node(data)


def find_node(save: Node, reference: str) -> Node:
    """By path, or by GUID if only one object has it."""
    if "/" not in reference:
        matches = [node for node in save.walk() if node.text("GUID") == reference]
        if len(matches) > 1:
            message = f"{len(matches)} objects have the GUID '{reference}'. Give the path of one."
            raise ToolError("ambiguous_guid", message, details={"paths": [node.path for node in matches[:50]]})
    else:
        steps = reference.strip("/").split("/")
        matches = [] if len(steps) % 2 else [save]
        for step in zip(steps[::2], steps[1::2], strict=False):
            matches = [
                child for node in matches for child in node.children() if (child.nesting, str(child.key)) == step
            ]
    if not matches:
        raise ToolError("object_not_found", f"The save has no object '{reference[:200]}'. Look with tts_save_find.")
    return matches[0]


def usual_data_dir() -> Path:
    if sys.platform == "win32":
        import platformdirs

        # Not under the profile, where OneDrive has moved Documents.
        return platformdirs.user_documents_path() / "My Games" / "Tabletop Simulator"
    return Path.home() / ("Library" if sys.platform == "darwin" else ".local/share") / "Tabletop Simulator"
