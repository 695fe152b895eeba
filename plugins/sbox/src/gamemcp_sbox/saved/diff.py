"""What differs between two saved scenes."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from gamemcp import Context
from gamemcp_sbox.model import Component, Node, Scene
from gamemcp_sbox.reports import Json, identity
from gamemcp_sbox.saved.documents import blaming
from gamemcp_sbox.saved.instance import TRANSFORM_KEYS
from gamemcp_sbox.saved.properties import own_values, remap, saved_properties
from gamemcp_sbox.saved.store import Store, missing_prefab_warnings

_NOT_PROPERTIES = {"Id", "Components", "Children"}


def diff_files(ctx: Context[Any], store: Store, before: str, after: str, limit: int) -> Json:
    old_path, new_path = store.locate(ctx, before), store.locate(ctx, after)
    old, new = store.open(old_path, beside=[new_path]), store.open(new_path, beside=[old_path])
    old_nodes, new_nodes = _by_id(old.scene), _by_id(new.scene)
    added = [node for key, node in new_nodes.items() if key not in old_nodes]
    removed = [node for key, node in old_nodes.items() if key not in new_nodes]
    with blaming(new_path):
        pairs = [
            (node, list(_object_changes(old_nodes[key], node))) for key, node in new_nodes.items() if key in old_nodes
        ]
        settings = list(_changes(old.settings, new.settings))
    changed = [(node, changes) for node, changes in pairs if changes]
    result = {
        "source": "file",
        "before": vars(old.scene.info),
        "after": vars(new.scene.info),
        "identical": not (added or removed or changed or settings),
        "counts": {"added": len(added), "removed": len(removed), "changed": len(changed)},
        "added": [_entry(new.scene, node) for node in added[:limit]],
        "removed": [_entry(old.scene, node) for node in removed[:limit]],
        "changed": [_entry(new.scene, node) | {"changes": changes} for node, changes in changed[:limit]],
        "sceneChanges": settings,
    }
    warnings = list(dict.fromkeys(missing_prefab_warnings(old) + missing_prefab_warnings(new)))
    return result | {"warnings": warnings} if warnings else result


def _by_id(scene: Scene) -> dict[tuple[str, int], Node]:
    """A bad merge can leave an id on two objects. They are then paired in order."""
    seen: Counter[str] = Counter()
    nodes = {}
    for node in scene.nodes:
        seen[node.id] += 1
        nodes[node.id, seen[node.id]] = node
    return nodes


def _entry(scene: Scene, node: Node) -> Json:
    return identity(node) | {"path": scene.path_of(node)}


def _object_values(node: Node) -> Json:
    """With defaults filled in, so that leaving one out is no change."""
    values = {key: value for key, value in own_values(node.data or {}).items() if key not in _NOT_PROPERTIES}
    return values | {
        **dict(zip(TRANSFORM_KEYS, node.local or (), strict=True)),
        "Name": node.name,
        "Enabled": node.enabled,
        "Flags": values.get("Flags") or 0,
        "Tags": sorted(filter(None, (values.get("Tags") or "").lower().split(","))),
        "NetworkMode": node.network_mode,
        "Parent": node.parent and node.parent.id,
        "Prefab": node.prefab,
    }


def _object_changes(old: Node, new: Node) -> Iterator[Json]:
    yield from _changes(_object_values(old), _object_values(new))
    unpaired = list(old.components)
    old_by_id = {component.id: component for component in unpaired if component.id}
    for component in new.components:
        partner = old_by_id.pop(component.id or "", None) or _without_id(unpaired, component)
        if partner in unpaired and partner is not None:
            unpaired.remove(partner)
            for change in _changes(_component_values(partner), _component_values(component)):
                yield {"component": component.type, **change}
        else:
            yield {"component": component.type, "change": "added", "after": saved_properties(component)}
    for component in unpaired:
        yield {"component": component.type, "change": "removed", "before": saved_properties(component)}


def _without_id(candidates: list[Component], wanted: Component) -> Component | None:
    """Old files give components no id, so those are paired by type."""
    return next((other for other in candidates if other.type == wanted.type and None in (other.id, wanted.id)), None)


def _component_values(component: Component) -> Json:
    values = saved_properties(component) if component.id_maps else own_values(component.data or {})
    return values | {"__type": component.type, "__enabled": component.enabled}


def _changes(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> Iterator[Json]:
    if old == new:
        return
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _changes(before, after, f"{prefix}{key}.")
        elif before != after:
            # The copy refuses what is nested too deep to be returned.
            yield {"property": prefix + key, "before": remap(before, ()), "after": remap(after, ())}
