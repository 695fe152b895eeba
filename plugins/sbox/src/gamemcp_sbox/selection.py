"""Choosing objects from a scene."""

import heapq
import math
from collections.abc import Callable, Sequence
from typing import Any

from gamemcp import NextAction, ToolError, did_you_mean
from gamemcp_sbox.model import Component, Node, Scene
from gamemcp_sbox.transforms import Vector

MAX_RESULTS = 500
_NAMES_TO_SUGGEST_FROM = 2000


def clamp_results(count: int) -> int:
    return max(1, min(count, MAX_RESULTS))


def by_outline(
    scene: Scene,
    *,
    name: str | None = None,
    component: str | None = None,
    path: str | None = None,
    enabled_only: bool = False,
) -> list[Node]:
    """Filter by what every source tells at once."""
    nodes = _with_path(scene, path.casefold()) if path else scene.nodes
    if enabled_only:
        nodes = [node for node in nodes if node.enabled]
    if name:
        name = name.casefold()
        nodes = [node for node in nodes if name in node.name.casefold()]
    if component:
        component = _without_namespace(component)
        nodes = list(dict.fromkeys(n for n in nodes for part in n.components if component in part.type.casefold()))
    return nodes


def _without_namespace(type_name: str) -> str:
    return (type_name.rpartition(".")[2] or type_name).casefold()


def _with_path(scene: Scene, wanted: str) -> list[Node]:
    """Of each path it keeps only as much as a match further down could need, so depth costs nothing."""
    endings: dict[Node | None, str] = {None: scene.info.name.casefold()}
    found = []
    for node in scene.nodes:
        text = f"{endings[node.parent]}/{node.name.casefold()}"
        if matches := wanted in text:
            found.append(node)
        if node.children:
            endings[node] = wanted if matches else text[-len(wanted) :]
    return found


def shown(scene: Scene, root_id: str | None, *, root_only: bool, include_disabled: bool) -> list[Node]:
    """The objects that the hierarchy lists."""
    if not root_id and not root_only and include_disabled:
        return scene.nodes
    nodes = []
    pending = identified(scene, root_id, None) if root_id else scene.roots[::-1]
    while pending:
        node = pending.pop()
        if include_disabled or node.enabled is not False:
            nodes.append(node)
            if node.children and not root_only:
                pending += reversed(node.children)
    return nodes


def with_tag(nodes: Sequence[Node], tag: str) -> list[Node]:
    tag = tag.strip().lower()
    return [node for node in nodes if node.tags and tag in node.tags]


def distance(node: Node, origin: Vector) -> float:
    """Infinite for an object whose position is unknown."""
    world = node.world
    return math.inf if world is None or world[0] is None else math.dist(world[0], origin)


def within(nodes: Sequence[Node], origin: Vector, radius: float) -> tuple[list[Node], int]:
    """The objects inside, and how many have no known position."""
    # Distances are given to two places, so an object that is said to be on the edge counts as inside.
    reach = radius + 0.005
    distances = [distance(node, origin) for node in nodes]
    return [node for node, length in zip(nodes, distances, strict=True) if length < reach], distances.count(math.inf)


def first(nodes: Sequence[Node], count: int, order: str | None, origin: Vector | None = None) -> list[Node]:
    """The first `count` objects in the given order. Ties, and no order, keep that of the hierarchy."""
    keys: dict[str, Callable[[Node], Any]] = {
        "name": lambda node: node.name.casefold(),
        "componentCount": lambda node: -len(node.components),
        "distance": lambda node: distance(node, origin or ()),
    }
    return heapq.nsmallest(count, nodes, keys[order]) if order else list(nodes[:count])


def identified(scene: Scene, object_id: str | None, name: str | None) -> list[Node]:
    """The object with this id, or else all with this name. Never empty."""
    if object_id:
        wanted = object_id.strip().strip("{}").lower()
        if found := next((node for node in scene.nodes if node.id.lower() == wanted), None):
            return [found]
    if name:
        wanted = name.casefold()
        if matches := [node for node in scene.nodes if node.name.casefold() == wanted]:
            return matches
    asked = " or ".join(f"the {key} '{value[:200]}'" for key, value in (("id", object_id), ("name", name)) if value)
    hint = did_you_mean(name, {node.name for node in scene.nodes[:_NAMES_TO_SUGGEST_FROM]}) if name else ""
    raise ToolError(
        "object_not_found",
        f"No GameObject in the scene '{scene.info.name}' has {asked}.{hint} Search with find_game_objects.",
        next_actions=[NextAction("find_game_objects", "Search by part of the name, in the same scene.")],
    )


def components_matching(node: Node, type_name: str) -> list[Component]:
    """Exact matches come first: ModelRenderer is also a part of SkinnedModelRenderer."""
    wanted = _without_namespace(type_name)
    matches = [component for component in node.components if wanted in component.type.casefold()]
    return sorted(matches, key=lambda component: component.type.casefold() != wanted)
