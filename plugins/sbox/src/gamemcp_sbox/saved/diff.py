"""What differs between two saved scenes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gamemcp import ToolError
from gamemcp_sbox.model import Component, Node, Scene, descend
from gamemcp_sbox.reports import Json, identity
from gamemcp_sbox.saved import git
from gamemcp_sbox.saved.documents import blaming
from gamemcp_sbox.saved.instance import TRANSFORM_KEYS
from gamemcp_sbox.saved.loader import SavedScene, load
from gamemcp_sbox.saved.properties import own_values, remap, saved_properties
from gamemcp_sbox.saved.store import Store, missing_prefab_warnings

_NOT_PROPERTIES = {"Id", "Components", "Children"}
_ORDER_SHOWN = 20


def diff_files(store: Store, old_path: Path, new_path: Path, limit: int) -> Json:
    return _diff(store.open(old_path, beside=[new_path]), store.open(new_path, beside=[old_path]), limit)


def diff_revision(store: Store, old_path: Path, revision: str, new_path: Path, limit: int) -> Json:
    """`old_path` is the file's name in the revision."""
    content = git.at_revision(old_path, revision)
    try:
        old = load(old_path, store.assets([old_path, new_path]), content)
    except ToolError as error:
        raise ToolError(error.code, f"In the revision '{revision[:100]}': {error.message}", cause="state") from None
    result = _diff(old, store.open(new_path), limit)
    return result | {"before": result["before"] | {"revision": revision}}


def _diff(old: SavedScene, new: SavedScene, limit: int) -> Json:
    old_nodes, new_nodes = _by_id(old.scene.nodes), _by_id(new.scene.nodes)
    added = [node for key, node in new_nodes.items() if key not in old_nodes]
    removed = [node for key, node in old_nodes.items() if key not in new_nodes]
    with blaming(new.path):
        pairs = [
            (node, list(_object_changes(old_nodes[key], node))) for key, node in new_nodes.items() if key in old_nodes
        ]
        settings = [*_changes(old.settings, new.settings), *_reordering("roots", old.scene.roots, new.scene.roots)]
        hidden_changed = _ignored_differ(old.scene, new.scene)
    changed = [(node, changes) for node, changes in pairs if changes]
    result = {
        "source": "file",
        "before": vars(old.scene.info),
        "after": vars(new.scene.info),
        "identical": not (added or removed or changed or settings or hidden_changed),
        "counts": {"added": len(added), "removed": len(removed), "changed": len(changed)},
        "added": [_entry(new.scene, node) for node in added[:limit]],
        "removed": [_entry(old.scene, node) for node in removed[:limit]],
        "changed": [_entry(new.scene, node) | {"changes": changes} for node, changes in changed[:limit]],
        "sceneChanges": settings,
    }
    warnings = list(dict.fromkeys(missing_prefab_warnings(old) + missing_prefab_warnings(new)))
    if hidden_changed:
        warnings.append("Subtrees that are marked to be ignored differ too. They are not shown.")
    return result | {"warnings": warnings} if warnings else result


def _ignored_differ(old: Scene, new: Scene) -> bool:
    before, after = _by_id(descend(old.ignored)), _by_id(descend(new.ignored))
    return before.keys() != after.keys() or any(any(_object_changes(before[key], after[key])) for key in before)


def _reordering(what: str, old: Sequence[Node | Component], new: Sequence[Node | Component]) -> Iterator[Json]:
    """Of those that both have."""
    shared = {part.id for part in old} & {part.id for part in new}
    before, after = ([part for part in parts if part.id in shared] for parts in (old, new))
    if [part.id for part in before] != [part.id for part in after]:
        names = [[part.name if isinstance(part, Node) else part.type for part in parts] for parts in (before, after)]
        first = next((index for index, (a, b) in enumerate(zip(before, after, strict=False)) if a.id != b.id), 0)
        shown = slice(first, first + _ORDER_SHOWN)
        yield {"property": f"order of {what}", "from": first, "before": names[0][shown], "after": names[1][shown]}


def _by_id(found: Iterable[Node]) -> dict[tuple[str, int], Node]:
    """A bad merge can leave an id on two objects. They are then paired in order."""
    seen: Counter[str] = Counter()
    nodes = {}
    for node in found:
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
    if len(new.children) > 1:
        yield from _reordering("children", old.children, new.children)
    if len(new.components) > 1:
        yield from _reordering("components", old.components, new.components)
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


def _same_resource(before: Any, after: Any) -> bool:
    """A newer editor writes a path as {"Id": ..., "Path": ...}, which changes nothing."""
    if isinstance(before, list) and isinstance(after, list):
        pairs = zip(before, after, strict=False)
        return len(before) == len(after) and all(old == new or _same_resource(old, new) for old, new in pairs)
    if isinstance(before, dict) and isinstance(after, dict):
        return before.keys() == after.keys() and _same_resource(list(before.values()), [after[key] for key in before])
    path, pair = (before, after) if isinstance(before, str) else (after, before)
    return isinstance(path, str) and isinstance(pair, dict) and pair.keys() == {"Id", "Path"} and pair["Path"] == path


def _changes(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> Iterator[Json]:
    if old == new:
        return
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _changes(before, after, f"{prefix}{key}.")
        elif before != after and not _same_resource(before, after):
            # The copy refuses what is nested too deep to be returned.
            yield {"property": prefix + key, "before": remap(before, ()), "after": remap(after, ())}
