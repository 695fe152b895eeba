"""One of our own exports as the world that it was, from its `extras`."""

import math
from collections.abc import Iterator, Set
from dataclasses import replace
from typing import TypeVar

import numpy as np

from gamemcp_bevy.engine.formats.gltf.building import LIGHTS
from gamemcp_bevy.engine.formats.gltf.container import OUR_EXTRAS, Container, Json
from gamemcp_bevy.engine.formats.gltf.gameplay import VERSION
from gamemcp_bevy.engine.formats.gltf.importing import free_names, models_of_nodes
from gamemcp_bevy.engine.formats.gltf.reading import local_matrix
from gamemcp_bevy.engine.geometry.parts import drawn_keys
from gamemcp_bevy.engine.geometry.transforms import matrix_of, transform_of
from gamemcp_bevy.engine.world import Transform
from gamemcp_bevy.engine.world.assets import AssetStore
from gamemcp_bevy.engine.world.component import Stored
from gamemcp_bevy.engine.world.document import check_version, decode_patch
from gamemcp_bevy.engine.world.step import Patch
from gamemcp_bevy.engine.world.transaction import check_entity_count

LOOKS = {"material", "texture", "light", "animation", "camera", "sky", "environment", "haze", "tags"}
"""With the forms below, all that is not gameplay."""
_FORMS = {"shape", "mesh", "model", "prop", "footpath", "slab", "terrain", "path", "foliage", "lava", "outline"}
"""What a node's own meshes can stand in for. Other drawn things, such as an NPC or water, are more than a form."""
S = TypeVar("S", bound=Stored)


def is_our_export(file: Container) -> bool:
    return any("components" in _ours(node) for node in file.tree.get("nodes", ()))


def has_gameplay(file: Container) -> bool:
    keys = {key for node in file.tree.get("nodes", ()) for key in _ours(node).get("components", ())}
    return bool(keys - LOOKS - _FORMS - {"water"})


def restore(file: Container, assets: AssetStore) -> tuple[Patch, list[str]]:
    """The contents, and what is lost. A malformed file raises what `refusing_malformed` expects."""
    scene = _ours(file.item("scenes", file.tree.get("scene", 0))) if file.tree.get("scenes") else {}
    for holder in (scene, *map(_ours, file.tree["nodes"])):
        if holder:
            check_version(holder.get("version"), VERSION, "glTF file's gameplay")
    # Another program may have changed any mesh, and has numbered the buffer views anew.
    is_untouched = str(file.tree["asset"].get("generator")).startswith("game-mcp")
    files = scene.get("assets", {}) if is_untouched else {}
    stored = {assets.add(bytes(file.view(view)), asset.partition(".")[2]) for asset, view in files.items()}
    parents = _entity_nodes(file)
    check_entity_count(len(parents))
    names: dict[int, str] = {}
    taken: set[str] = set()
    free_name = free_names(taken.__contains__)
    for index in parents:
        names[index] = free_name(str(file.item("nodes", index).get("name") or "node"))
        taken.add(names[index])
    encoded = {name: _encoded(file.item("nodes", index), names.get(parents[index])) for index, name in names.items()}
    contents = decode_patch({"entities": encoded, "singletons": scene.get("singletons", {})}, {})
    forms = {}
    for index, name in names.items():
        entity, node = contents.entities[name], file.item("nodes", index)
        assert entity is not None
        contents.entities[name] = replace(entity, transform=_transform(node))
        is_formed = not is_untouched and set(drawn_keys(entity)) <= _FORMS
        if (is_formed or _ours(node).get("baked") or not _ours(node)) and (own := _own_nodes(file, index, parents)):
            forms[name] = own
    lost = [*_drop_what_is_missing(contents, stored, forms.keys()), *_added_lights(file)]
    for name, model in models_of_nodes(file, forms, assets).items():
        entity = contents.entities[name]
        assert entity is not None
        # The file's materials have the entity's colours and texture in them, or those that have replaced them.
        gone = _FORMS if is_untouched else _FORMS | {"material"}
        kept = {key: value for key, value in entity.components.items() if key not in gone}
        contents.entities[name] = replace(entity, components=kept).having(model)
    return contents, lost


def _ours(holder: Json) -> Json:
    extras = holder.get("extras")
    found = extras.get(OUR_EXTRAS) if isinstance(extras, dict) else None
    return found if isinstance(found, dict) else {}


def _entity_nodes(file: Container) -> dict[int, int]:
    """Each with its parent, or -1: those with components, those above them, and any other at the top."""
    parents = {index: -1 if parent is None else parent for index, parent in file.descend(file.roots())}
    chosen = set()
    for index, parent in reversed(parents.items()):
        ours = _ours(file.item("nodes", index))
        if "components" in ours or index in chosen or (parent < 0 and not ours):
            chosen |= {index, parent}
    return {index: parent for index, parent in parents.items() if index in chosen}


def _encoded(node: Json, parent: str | None) -> Json:
    ours = _ours(node)
    return {"parent": parent, "visible": ours.get("visible", True), "components": ours.get("components", {})}


def _transform(node: Json) -> Transform:
    """Several sets of angles give one rotation, so those that the entity had are kept if they still fit."""
    matrix = local_matrix(node)
    if "matrix" not in node:
        exact = Transform(
            position=node.get("translation", (0, 0, 0)),
            rotation_degrees=_ours(node).get("rotation_degrees", (0, 0, 0)),
            scale=node.get("scale", (1, 1, 1)),
        )
        if np.allclose(matrix_of(exact), matrix, atol=1e-5 * math.hypot(*exact.scale)):
            return exact
    return transform_of(matrix)


def _own_nodes(file: Container, index: int, entities: dict[int, int]) -> list[int]:
    """The topmost nodes that draw an entity, in its own space. One is added to the file for the node's own mesh."""
    node, nodes = file.item("nodes", index), file.tree["nodes"]
    own = [child for child in node.get("children", ()) if child not in entities and not _ours(nodes[child])]
    if "mesh" in node:
        nodes.append({key: node[key] for key in ("name", "mesh", "skin", "weights") if key in node})
        own.append(len(nodes) - 1)
    return own if any("mesh" in nodes[member] for member, _ in file.descend(own)) else []


def _drop_what_is_missing(contents: Patch, assets: set[str], formed: Set[str]) -> list[str]:
    """Another program may have deleted a node that is referred to, and does not carry our files over."""
    lost: list[str] = []

    def left_of(owner: str, record: S) -> S | None:
        if not assets.issuperset(record.asset_ids()):
            lost.append(f"the {record.key} of {owner} (the file no longer holds its data)")
            return None
        if gone := {name for name in record.references() if name not in contents.entities}:
            lost.append(f"what the {record.key} of {owner} had to do with {', '.join(sorted(gone))} (not in the file)")
            return record.without(gone)
        return record

    for entity in filter(None, list(contents.entities.values())):
        held = (item for item in entity.components.items() if item[0] != "texture" or entity.name not in formed)
        kept = {key: left_of(repr(entity.name), value) for key, value in held}
        contents.entities[entity.name] = replace(entity, components={k: v for k, v in kept.items() if v is not None})
    for key, value in list(contents.singletons.items()):
        contents.singletons[key] = value and left_of("the world", value)
    return lost


def _added_lights(file: Container) -> Iterator[str]:
    if count := sum(LIGHTS in node.get("extensions", ()) and not _ours(node) for node in file.tree["nodes"]):
        yield f"lights that another program added ({count}): add them with gen_set_light"
