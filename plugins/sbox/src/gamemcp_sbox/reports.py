"""Objects and scenes as the tools return them."""

from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from gamemcp import ToolError
from gamemcp_sbox import selection
from gamemcp_sbox.model import MAX_DEPTH, Node, Scene, Source
from gamemcp_sbox.transforms import Vector, transform_json, vector_json

Json = dict[str, Any]

MAX_ROOTS_LISTED = 250
MAX_OTHER_MATCHES = 50
_TYPE_OF = attrgetter("type")


def identity(node: Node) -> Json:
    """A file may hold no GUID for an object. `savedId` then stands in for it, in calls on that file."""
    return {"id": None, "savedId": node.id} if "/" in node.id else {"id": node.id}


def _types(node: Node) -> list[str]:
    return list(map(_TYPE_OF, node.components))


def _common(source: Source, scene: Scene, node: Node) -> Json:
    fields = {
        **identity(node),
        "name": node.name,
        "path": scene.path_of(node),
        "enabled": node.enabled,
        "active": node.active,
        "tags": node.tags,
        "components": _types(node),
        "isPrefabInstance": None if "prefabs" in source.unknown else node.prefab is not None,
        "prefabSource": node.prefab,
        "isNetworkRoot": node.network_root,
        "networkMode": node.network_mode,
    }
    if node.parent and (owner := next((above.prefab for above in node.parent.lineage() if above.prefab), None)):
        fields["insidePrefab"] = owner
    if node.prefab_missing:
        fields["prefabMissing"] = True
    if node.pose_not_saved:
        fields["poseNotSaved"] = True
    return fields


def row(source: Source, scene: Scene, node: Node, origin: Vector | None = None) -> Json:
    fields = _common(source, scene, node) | {"position": vector_json(node.position), "childCount": len(node.children)}
    if origin is not None:
        fields["distanceFromOrigin"] = None if node.position is None else round(selection.distance(node, origin), 2)
    return fields


def details(source: Source, scene: Scene, node: Node, recursive: bool, depth: int = 1) -> Json:
    if depth > MAX_DEPTH:
        message = f"The subtree is nested more than {MAX_DEPTH} deep. Leave out includeChildrenRecursive."
        raise ToolError("nested_too_deep", message)
    return _common(source, scene, node) | {
        "components": [{"type": component.type, "enabled": component.enabled} for component in node.components],
        "worldTransform": transform_json(node.world),
        "localTransform": transform_json(node.local),
        "parent": node.parent and {**identity(node.parent), "name": node.parent.name},
        "children": [
            details(source, scene, child, recursive, depth + 1) if recursive else _outline(child)
            for child in node.children
        ],
        "isRoot": node.parent is None,
    }


def _outline(node: Node) -> Json:
    return {**identity(node), "name": node.name, "enabled": node.enabled, "components": _types(node)}


def other_matches(scene: Scene, matches: Sequence[Node], chosen: Node) -> Json:
    if len(matches) == 1:
        return {}
    others = [node for node in matches[: MAX_OTHER_MATCHES + 1] if node is not chosen][:MAX_OTHER_MATCHES]
    listed = [{**identity(node), "path": scene.path_of(node)} for node in others]
    return {"otherMatches": listed, "otherMatchCount": len(matches) - 1}


def _ranked(counts: Counter[str], key: str, amount: str) -> list[Json]:
    return [{key: name, amount: count} for name, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))]


def prefab_breakdown(nodes: Sequence[Node]) -> list[Json]:
    return _ranked(Counter([node.prefab for node in nodes if node.prefab]), "prefab", "instances")


def summary(source: Source, scene: Scene, *, completed: bool) -> Json:
    """`completed` is false if the source could only give the outline of so large a scene."""
    nodes = scene.nodes
    enabled = Counter([node.enabled for node in nodes])
    tag_sets = {node.tags for node in nodes}
    modes = Counter([node.network_mode for node in nodes if node.network_mode])
    if len(scene.roots) > MAX_ROOTS_LISTED:
        source.warnings.append(
            f"rootObjectList has the first {MAX_ROOTS_LISTED} roots. get_scene_hierarchy with rootOnly lists all."
        )
    return {
        "sceneName": scene.info.name,
        "totalObjects": len(nodes),
        "rootObjects": len(scene.roots),
        "enabledObjects": enabled[True],
        "disabledObjects": enabled[False],
        "uniqueTags": None if tag_sets == {None} else sorted({tag for tags in tag_sets for tag in tags or ()}),
        "componentBreakdown": _ranked(Counter([part.type for n in nodes for part in n.components]), "type", "count"),
        "prefabBreakdown": prefab_breakdown(nodes) if completed and "prefabs" not in source.unknown else None,
        "networkModeBreakdown": dict(modes) if completed and "networkMode" not in source.unknown else None,
        "rootObjectList": [_outline(n) | {"childCount": len(n.children)} for n in scene.roots[:MAX_ROOTS_LISTED]],
    }


def hierarchy_lines(nodes: Sequence[Node], *, count_children: bool) -> list[str]:
    """The first object is at the margin."""
    top = nodes[0].depth if nodes else 0
    lines = []
    for node in nodes:
        # A line break in a name would pass for another object.
        name = node.name if node.name.isprintable() else " ".join(node.name.splitlines())
        state = " (disabled)" if node.enabled is False else ""
        tags = f" #{' #'.join(node.tags)}" if node.tags else ""
        parts = node.components
        types = parts[0].type if len(parts) == 1 else ", ".join(map(_TYPE_OF, parts))
        line = f"{'  ' * (node.depth - top)}- {name} (ID: {node.id}){state}{tags}{types and f' [{types}]'}"
        lines.append(f"{line}  children:{len(node.children)}" if count_children else line)
    return lines
