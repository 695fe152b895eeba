"""The one scene model that every source fills in. None always means that the source does not know."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from gamemcp_sbox.transforms import PartialTransform, Vector

MAX_DEPTH = 100
IGNORE_TAG = "mcp_ignore"
IGNORE_MARKER = "(mcp ignore)"
# What reading data of the wrong shape raises.
SHAPE_ERRORS = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)

Fact = Literal["prefabs", "networkMode", "isNetworkRoot"]


@dataclass(slots=True, eq=False)
class Component:
    """A component of an object.

    Attributes:
        data: Its entry in a saved file.
        id_maps: For each prefab instance that it is in, innermost first, what the ids in `data` stand for.
    """

    type: str
    id: str | None = None
    enabled: bool | None = None
    data: Mapping[str, Any] | None = None
    id_maps: tuple[Mapping[str, str], ...] = ()


@dataclass(slots=True, eq=False)
class Node:
    """A GameObject.

    Attributes:
        id: Its GUID. Where a file holds none, a stand-in with a slash in it.
        data: Its entry in a saved file.
        prefab: The prefab's path, on the root of an instance only.
        tags: Sorted, with those of its ancestors.
        pose_not_saved: An animation places it or an ancestor, so a file cannot tell where it is.
    """

    id: str
    components: list[Component]
    children: list[Node]
    data: Mapping[str, Any] | None = None
    prefab: str | None = None
    prefab_missing: bool = False
    name: str = ""
    enabled: bool | None = None
    tags: tuple[str, ...] | None = None
    world: PartialTransform | None = None
    local: PartialTransform | None = None
    pose_not_saved: bool = False
    network_mode: str | None = None
    network_root: bool | None = None
    parent: Node | None = None
    depth: int = 0
    active: bool | None = None

    @property
    def position(self) -> Vector | None:
        return None if self.world is None else self.world[0]

    def lineage(self) -> Iterator[Node]:
        """Itself, then its ancestors."""
        node: Node | None = self
        while node is not None:
            yield node
            node = node.parent


def descend(roots: Sequence[Node]) -> Iterator[Node]:
    """The objects and all below them, in the order of the editor's hierarchy panel."""
    pending = list(reversed(roots))
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children)


@dataclass(frozen=True)
class SceneInfo:
    name: str
    path: str | None
    playing: bool | None


class Scene:
    """A tree of objects, less the subtrees that the user has marked to be ignored.

    Attributes:
        nodes: Every object, each before its children.
        ignored: The roots of the subtrees that were left out.
    """

    def __init__(self, info: SceneInfo, roots: Iterable[Node]) -> None:
        self.info = info
        self.ignored: list[Node] = []
        self.roots = self._adopt(None, roots)
        self.nodes: list[Node] = []
        pending = self.roots[::-1]
        while pending:
            node = pending.pop()
            self.nodes.append(node)
            if node.children:
                node.children = self._adopt(node, node.children)
                pending += reversed(node.children)

    def _adopt(self, parent: Node | None, children: Iterable[Node]) -> list[Node]:
        inherited, depth = (True, 0) if parent is None else (parent.active, parent.depth + 1)
        kept = []
        for child in children:
            child.parent, child.depth = parent, depth
            child.active = False if child.enabled is False else inherited and child.enabled
            if (child.tags and IGNORE_TAG in child.tags) or IGNORE_MARKER in child.name.lower():
                self.ignored.append(child)
            else:
                kept.append(child)
        return kept

    def path_of(self, node: Node) -> str:
        return "/".join([self.info.name, *reversed([ancestor.name for ancestor in node.lineage()])])


class Source(ABC):
    """Where one call gets its scene from.

    Attributes:
        name: `library`, `builtin`, `ozmium` or `file`.
        unknown: What it can never tell.
        warnings: What the caller should know about this answer.
    """

    name: str
    unknown: frozenset[Fact] = frozenset()

    def __init__(self) -> None:
        self.warnings: list[str] = []

    @abstractmethod
    async def read_scene(self) -> Scene:
        """The whole tree, with at least names, ids, enabled flags and component types."""

    async def complete(self, nodes: Sequence[Node]) -> None:  # noqa: B027
        """Fill in all else that can be known about these objects."""

    async def complete_tags(self, nodes: Sequence[Node]) -> None:
        await self.complete(nodes)

    @abstractmethod
    async def properties(self, node: Node, component: Component) -> dict[str, Any]:
        """The result fields `properties`, `propertyValues` (live or saved) and `unreadable`."""

    def provenance(self, info: SceneInfo | None) -> dict[str, Any]:
        """The fields that say who answered, and about what."""
        fields: dict[str, Any] = {"source": self.name, "scene": info and vars(info)}
        return fields | {"warnings": self.warnings} if self.warnings else fields

    def provenance_lines(self, info: SceneInfo | None) -> list[str]:
        """The same for results in plain text."""
        where = f", {info.path}" if info and info.path else ""
        mode = " (play mode: the running scene)" if info and info.playing else ""
        heading = [f"Scene: {info.name if info else '(none open)'}", f"Source: {self.name}{where}{mode}"]
        return heading + [f"Warning: {warning}" for warning in self.warnings]


def as_text(value: Any) -> str:
    """Checks a value that came from a file or a server."""
    if not isinstance(value, str):
        raise TypeError(f"expected text, not {type(value).__name__}")
    return value


def sorted_tags(tags: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({tag.strip().lower() for tag in tags} - {""}))
