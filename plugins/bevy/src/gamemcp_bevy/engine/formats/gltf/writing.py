"""A world as glTF: a node for each entity, with equal meshes, materials and textures written once."""

import math
from collections import defaultdict
from pathlib import PurePath

import numpy as np

from gamemcp_bevy.engine.formats.gltf.building import LIGHTS, Builder
from gamemcp_bevy.engine.formats.gltf.container import Container, Json, refusing_malformed
from gamemcp_bevy.engine.formats.gltf.copying import Copier
from gamemcp_bevy.engine.formats.gltf.gameplay import Extras, derived
from gamemcp_bevy.engine.formats.gltf.importing import free_names
from gamemcp_bevy.engine.formats.gltf.materials import encode_material, name_of
from gamemcp_bevy.engine.formats.gltf.primitives import TRIANGLES, Primitive
from gamemcp_bevy.engine.geometry.cameras import axes, pose
from gamemcp_bevy.engine.geometry.lighting import DEFAULT_SUN, look_of
from gamemcp_bevy.engine.geometry.mesh import srgb_to_linear
from gamemcp_bevy.engine.geometry.parts import Part, Surface, drawn_keys, parts_of
from gamemcp_bevy.engine.geometry.transforms import quaternion_of, transform_of
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.appearance import Material, Texture
from gamemcp_bevy.engine.world.components.characters import Player
from gamemcp_bevy.engine.world.components.models import KeptFile, Model
from gamemcp_bevy.engine.world.components.staging import Camera, Light
from gamemcp_bevy.engine.world.entity import IDENTITY


class Export:
    """A hidden entity is an empty node. Pass `world.copy()` of a live world.

    Args:
        for_a_game: It has the gameplay in `extras`, and the game draws its own player.

    Attributes:
        nodes: The index of each entity's node.
        clips: For each entity with a model, the index of the animation for each of its clips.
    """

    def __init__(self, world: World, *, with_lights: bool = True, for_a_game: bool = True) -> None:
        self._for_a_game = for_a_game
        self._material_names: set[str] = set()
        self._free_material_name = free_names(self._material_names.__contains__)
        self._out = out = Builder()
        self._copiers: dict[str, Copier] = {}
        self._clip_names: set[str] = set()
        self.clips: dict[str, dict[str, int]] = {}
        entities = [world.entities[name] for name in sorted(world.entities)]
        self.nodes = {e.name: out.add("nodes", {"name": e.name, **_placement(e.transform)}) for e in entities}
        roots = [self.nodes[entity.name] for entity in entities if entity.parent is None]
        for entity in entities:
            self._fill_node(world, entity, with_lights)
        if with_lights and (sun := look_of(world).sun) not in (None, DEFAULT_SUN) and sun:
            roots.append(self._light_node("sun", sun))
        if camera := world.singleton(Camera):
            roots.append(self._camera_node(camera))
        scene: Json = {"nodes": roots} if roots else {}
        if for_a_game:
            extras = Extras(world, out)
            for entity in entities:
                out.items["nodes"][self.nodes[entity.name]] |= extras.of_entity(entity)
            scene |= extras.of_scene()
        out.add("scenes", scene)
        notices = {copier.file.tree["asset"].get("copyright") for copier in self._copiers.values()}
        if notice := "; ".join(sorted(filter(None, notices))):
            out.asset["copyright"] = notice

    @property
    def counts(self) -> dict[str, int]:
        return {kind: len(self._out.items[kind]) for kind in ("nodes", "meshes", "materials", "lights", "animations")}

    def glb(self) -> bytes:
        return self._out.glb()

    def gltf(self, binary_name: str) -> tuple[bytes, bytes]:
        """The .gltf file, and the file of that name which it needs beside it."""
        return self._out.gltf(binary_name)

    def _fill_node(self, world: World, entity: Entity, with_lights: bool) -> None:
        node = self._out.items["nodes"][self.nodes[entity.name]]
        children = [self.nodes[name] for name in world.children(entity.name)]
        if world.is_shown(entity):
            by_place: defaultdict[Transform, list[Part]] = defaultdict(list)
            is_a_mannequin = self._for_a_game and drawn_keys(entity) == [Player.key]
            for part in () if is_a_mannequin else parts_of(world, entity):
                if not part.from_file:
                    by_place[part.transform].append(part)
            if own := by_place.pop(IDENTITY, None):
                node["mesh"] = self._mesh(entity, own)
            for number, (transform, parts) in enumerate(by_place.items(), 1):
                part_node = {
                    "name": f"{entity.name}.{number}",
                    "mesh": self._mesh(entity, parts),
                    **_placement(transform),
                }
                children.append(self._out.add("nodes", part_node))
            if (model := entity.get(Model)) and model.file:
                children += self._model_nodes(world, entity, model.file)
            if with_lights and (light := entity.get(Light)):
                children.append(self._light_node(entity.name, light))
        if children:
            node["children"] = children

    def _model_nodes(self, world: World, entity: Entity, file: KeptFile) -> list[int]:
        """The model's own nodes. A clip whose name another model has taken becomes ENTITY.CLIP."""
        with refusing_malformed():
            if file.asset not in self._copiers:
                self._copiers[file.asset] = Copier(Container(world.assets.read(file.asset), None), self._out)
            copier, known = self._copiers[file.asset], len(self._out.items["materials"])
            copied = copier.scene(copier.file.roots(file.scene), entity.get(Material))
        for material in self._out.items["materials"][known:]:
            material["name"] = material.get("name") or self._material_name(entity.name)
        clips = self.clips[entity.name] = {}
        for index in copied.animations:
            animation = self._out.items["animations"][index]
            clips[animation["name"]] = index
            if animation["name"] in self._clip_names:
                animation["name"] = f"{entity.name}.{animation['name']}"
            self._clip_names.add(animation["name"])
        if file.placement == IDENTITY:
            return copied.roots
        fitted = {"name": f"{entity.name}.model", "children": copied.roots, **_placement(file.placement)}
        return [self._out.add("nodes", fitted)]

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
        extension = {LIGHTS: {"light": self._out.add("lights", encoded)}}
        aim = _aim(pose((0, 0, 0), np.divide(light.direction, math.hypot(*light.direction))))
        return self._out.add("nodes", {"name": f"{name}.light", **aim, "extensions": extension, **derived()})

    def _camera_node(self, camera: Camera) -> int:
        lens = {"type": "perspective", "perspective": {"yfov": math.radians(camera.fov_degrees), "znear": 0.1}}
        node = {"name": "camera", "camera": self._out.add("cameras", lens), **_aim(camera), **derived()}
        return self._out.add("nodes", node)

    def _mesh(self, entity: Entity, parts: list[Part]) -> int:
        key = tuple((part.mesh.key, part.surface, part.casts_shadow, part.solid) for part in parts)
        return self._out.shared(
            "meshes", key, lambda: {"primitives": [self._primitive(entity, part) for part in parts]}
        )

    def _primitive(self, entity: Entity, part: Part) -> Json:
        mesh = part.mesh
        arrays = {
            "POSITION": mesh.positions,
            "NORMAL": mesh.normals,
            "TEXCOORD_0": None if part.surface.waves else mesh.uvs,  # Water keeps other figures in them.
            "COLOR_0": None if mesh.colors is None else mesh.colors.clip(0, 1),
        }
        primitive = Primitive({n: a for n, a in arrays.items() if a is not None}, mesh.triangles, TRIANGLES, None)
        material = self._out.shared("materials", part.surface, lambda: self._material(entity, part.surface))
        extras = {
            key: False for key, value in (("casts_shadow", part.casts_shadow), ("solid", part.solid)) if not value
        }
        return self._out.primitive(primitive, material) | ({"extras": extras} if extras else {})

    def _material(self, entity: Entity, surface: Surface) -> Json:
        file = surface.texture
        texture = self._out.shared("textures", file, lambda: self._out.texture_of(file)) if file else None
        image = entity.get(Texture)
        name = name_of(surface, PurePath(image.file).stem if image else entity.name)
        return {"name": self._material_name(name), **encode_material(surface, texture)}

    def _material_name(self, wanted: str) -> str:
        self._material_names.add(name := self._free_material_name(wanted))
        return name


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
