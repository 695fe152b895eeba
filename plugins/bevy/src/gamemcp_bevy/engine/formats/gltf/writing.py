"""A world as glTF: a node for each entity, with equal meshes, materials and textures written once."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from gamemcp import ToolError, __version__
from gamemcp_bevy.engine.formats.files import MAX_FILE_BYTES
from gamemcp_bevy.engine.formats.gltf.container import FLOAT, UNSIGNED_INT, Json, pack_glb
from gamemcp_bevy.engine.formats.gltf.materials import encode_material
from gamemcp_bevy.engine.geometry.cameras import axes, pose
from gamemcp_bevy.engine.geometry.lighting import DEFAULT_SUN, look_of
from gamemcp_bevy.engine.geometry.mesh import srgb_to_linear
from gamemcp_bevy.engine.geometry.parts import Part, Surface, parts_of
from gamemcp_bevy.engine.geometry.transforms import quaternion_of, transform_of
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.staging import Camera, Light
from gamemcp_bevy.engine.world.entity import IDENTITY

_VERTEX_DATA, _INDEX_DATA = 34962, 34963
_LIGHTS = "KHR_lights_punctual"


class Export:
    """A hidden entity is an empty node. Pass `world.copy()` of a live world.

    Attributes:
        nodes: The index of each entity's node.
    """

    def __init__(self, world: World, *, with_lights: bool = True) -> None:
        self._items: defaultdict[str, list[Json]] = defaultdict(list)
        self._indices: dict[tuple[str, Hashable], int] = {}
        self._binary = bytearray()
        entities = [world.entities[name] for name in sorted(world.entities)]
        self.nodes = {e.name: self._add("nodes", {"name": e.name, **_placement(e.transform)}) for e in entities}
        self._roots = [self.nodes[entity.name] for entity in entities if entity.parent is None]
        for entity in entities:
            self._fill_node(world, entity, with_lights)
        if with_lights and (sun := look_of(world).sun) not in (None, DEFAULT_SUN) and sun:
            self._roots.append(self._light_node("sun", sun))
        if camera := world.singleton(Camera):
            self._roots.append(self._camera_node(camera))

    @property
    def counts(self) -> dict[str, int]:
        return {kind: len(self._items[kind]) for kind in ("nodes", "meshes", "materials", "lights")}

    def glb(self) -> bytes:
        return pack_glb(self._tree({}), bytes(self._binary))

    def gltf(self, binary_name: str) -> tuple[bytes, bytes]:
        """The .gltf file, and the file of that name which it needs beside it."""
        return json.dumps(self._tree({"uri": quote(binary_name)}), indent=1).encode(), bytes(self._binary)

    def _tree(self, buffer: Json) -> Json:
        tree: Json = {kind: items for kind, items in self._items.items() if items}
        used = {name for material in tree.get("materials", ()) for name in material.get("extensions", ())}
        if lights := tree.pop("lights", None):
            tree["extensions"] = {_LIGHTS: {"lights": lights}}
            used.add(_LIGHTS)
        if used:
            tree["extensionsUsed"] = sorted(used)
        if self._binary:
            tree["buffers"] = [{"byteLength": len(self._binary), **buffer}]
        scene = {"nodes": self._roots} if self._roots else {}
        return {
            "asset": {"version": "2.0", "generator": f"game-mcp {__version__}"},
            "scene": 0,
            "scenes": [scene],
            **tree,
        }

    def _fill_node(self, world: World, entity: Entity, with_lights: bool) -> None:
        node = self._items["nodes"][self.nodes[entity.name]]
        children = [self.nodes[name] for name in world.children(entity.name)]
        if world.is_shown(entity):
            by_place: defaultdict[Transform, list[Part]] = defaultdict(list)
            for part in parts_of(world, entity):
                by_place[part.transform].append(part)
            if own := by_place.pop(IDENTITY, None):
                node["mesh"] = self._mesh(own)
            for number, (transform, parts) in enumerate(by_place.items(), 1):
                part_node = {"name": f"{entity.name}.{number}", "mesh": self._mesh(parts), **_placement(transform)}
                children.append(self._add("nodes", part_node))
            if with_lights and (light := entity.get(Light)):
                children.append(self._light_node(entity.name, light))
        if children:
            node["children"] = children

    def _light_node(self, name: str, light: Light) -> int:
        encoded: Json = {
            "name": name,
            "type": light.light_type,
            "color": srgb_to_linear(light.color[:3]).clip(0, 1).tolist(),
            "intensity": light.intensity,
        }
        if light.light_type != "directional":
            encoded |= {"intensity": light.intensity / (4 * math.pi), "range": light.range}  # Lumens to candela.
        if light.light_type == "spot":
            outer = min(max(light.outer_angle, 0.001), 1.57)
            encoded["spot"] = {"innerConeAngle": min(light.inner_angle, 0.999 * outer), "outerConeAngle": outer}
        extension = {_LIGHTS: {"light": self._add("lights", encoded)}}
        aim = _aim(pose((0, 0, 0), np.divide(light.direction, math.hypot(*light.direction))))
        return self._add("nodes", {"name": f"{name}.light", **aim, "extensions": extension})

    def _camera_node(self, camera: Camera) -> int:
        lens = {"type": "perspective", "perspective": {"yfov": math.radians(camera.fov_degrees), "znear": 0.1}}
        return self._add("nodes", {"name": "camera", "camera": self._add("cameras", lens), **_aim(camera)})

    def _mesh(self, parts: list[Part]) -> int:
        key = tuple((part.mesh.key, part.surface, part.casts_shadow) for part in parts)
        return self._shared("meshes", key, lambda: {"primitives": [self._primitive(part) for part in parts]})

    def _primitive(self, part: Part) -> Json:
        mesh = part.mesh
        arrays = {
            "POSITION": mesh.positions,
            "NORMAL": mesh.normals,
            "TEXCOORD_0": None if part.surface.waves else mesh.uvs,  # Water keeps other figures in them.
            "COLOR_0": mesh.colors,
        }
        return {
            "attributes": {name: self._accessor(mesh.key, name, a) for name, a in arrays.items() if a is not None},
            "indices": self._accessor(mesh.key, "indices", mesh.triangles.reshape(-1, 1)),
            "material": self._shared("materials", part.surface, lambda: self._material(part.surface)),
            **({} if part.casts_shadow else {"extras": {"casts_shadow": False}}),
        }

    def _material(self, surface: Surface) -> Json:
        if (file := surface.texture) is None:
            return encode_material(surface, None)

        def texture() -> Json:
            kind = "image/png" if file.startswith(b"\x89PNG") else "image/jpeg"
            return {"source": self._add("images", {"mimeType": kind, "bufferView": self._view(file, {})})}

        return encode_material(surface, self._shared("textures", file, texture))

    def _accessor(self, mesh_key: str, name: str, values: NDArray[Any]) -> int:
        def accessor() -> Json:
            is_indices = name == "indices"
            data = (values.clip(0, 1) if name == "COLOR_0" else values).astype("<u4" if is_indices else "<f4")
            extent = {"min": data.min(axis=0).tolist(), "max": data.max(axis=0).tolist()} if name == "POSITION" else {}
            return {
                "bufferView": self._view(data.tobytes(), {"target": _INDEX_DATA if is_indices else _VERTEX_DATA}),
                "componentType": UNSIGNED_INT if is_indices else FLOAT,
                "type": "SCALAR" if is_indices else f"VEC{data.shape[1]}",
                "count": len(data),
                **extent,
            }

        return self._shared("accessors", (mesh_key, name), accessor)

    def _view(self, data: bytes, more: Json) -> int:
        if len(self._binary) + len(data) > MAX_FILE_BYTES:
            raise ToolError(
                "too_large",
                f"The export would pass {MAX_FILE_BYTES >> 20} MB, which is the limit. Hide some foliage or models.",
            )
        self._binary += bytes(-len(self._binary) % 4)
        view = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(data), **more}
        self._binary += data
        return self._add("bufferViews", view)

    def _shared(self, kind: str, key: Hashable, build: Callable[[], Json]) -> int:
        if (kind, key) not in self._indices:
            self._indices[kind, key] = self._add(kind, build())
        return self._indices[kind, key]

    def _add(self, kind: str, item: Json) -> int:
        self._items[kind].append(item)
        return len(self._items[kind]) - 1


def _placement(transform: Transform) -> Json:
    placement: Json = {}
    if transform.position != IDENTITY.position:
        placement["translation"] = transform.position
    if transform.rotation_degrees != IDENTITY.rotation_degrees:
        placement["rotation"] = [min(max(value, -1), 1) for value in quaternion_of(transform.rotation_degrees)]
    if transform.scale != IDENTITY.scale:
        placement["scale"] = transform.scale
    return placement


def _aim(camera: Camera) -> Json:
    """Cameras and lights face -Z."""
    right, up, forward = axes(camera)
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([right, up, -forward, camera.position])
    return _placement(transform_of(matrix))
