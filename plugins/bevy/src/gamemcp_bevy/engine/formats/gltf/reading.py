"""A kept file's scene at rest, flattened into placed primitives and lights."""

import math
from dataclasses import dataclass, field

import numpy as np

from gamemcp_bevy.engine.formats.gltf.building import LIGHTS
from gamemcp_bevy.engine.formats.gltf.container import Container, Json, too_large
from gamemcp_bevy.engine.formats.gltf.materials import linear_to_srgb
from gamemcp_bevy.engine.formats.gltf.primitives import Primitive, PrimitiveReader
from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.transforms import Triple, degrees_of, matrix_of, triple
from gamemcp_bevy.engine.world import Transform
from gamemcp_bevy.engine.world.components.staging import Light

MAX_PARTS = 100_000
MAX_PLACED_VERTICES = 50_000_000
"""Counting a mesh each time that it is used."""

_FAINTEST_REAL_SUN = 20


@dataclass(frozen=True)
class Object:
    """A node that has a mesh. The matrix leads from its primitives to the model's space."""

    node: int
    name: str
    matrix: Floats
    primitives: list[Primitive]


@dataclass
class RestingScene:
    objects: list[Object] = field(default_factory=list)
    lights: list[tuple[str, Triple, Light]] = field(default_factory=list)


def read_scene(file: Container, scene: int = 0) -> RestingScene:
    return _Reader(file).read(scene)


class _Reader:
    def __init__(self, file: Container) -> None:
        self._file = file
        self._model = RestingScene()
        self._primitives = PrimitiveReader(file)
        self._posed: dict[tuple[object, ...], list[Primitive]] = {}
        self._matrices: dict[int, Floats] = {}

    def read(self, scene: int) -> RestingScene:
        for index, parent in self._file.descend(self._file.roots(scene)):
            local = local_matrix(self._file.item("nodes", index))
            self._matrices[index] = local if parent is None else self._matrices[parent] @ local
            if not np.isfinite(self._matrices[index]).all():
                raise ValueError(f"the transform of node {index} is not finite")
        parts = placed_vertices = 0
        for index, matrix in self._matrices.items():
            node = self._file.item("nodes", index)
            if light := node.get("extensions", {}).get(LIGHTS):
                self._add_light(node, light["light"], matrix)
            if "mesh" not in node:
                continue
            found, name = self._at_rest(node), node.get("name") or self._file.item("meshes", node["mesh"]).get("name")
            self._model.objects.append(Object(index, name or "part", np.eye(4) if "skin" in node else matrix, found))
            if (parts := parts + len(found)) > MAX_PARTS:
                raise too_large("meshes", MAX_PARTS)
            if (placed_vertices := placed_vertices + sum(len(p.positions) for p in found)) > MAX_PLACED_VERTICES:
                raise too_large("vertices over all uses of its meshes", MAX_PLACED_VERTICES)
        if not self._model.objects:
            raise ValueError("its scene has no triangles, lines or points")
        return self._model

    def _add_light(self, node: Json, index: int, matrix: Floats) -> None:
        source = self._file.tree["extensions"][LIGHTS]["lights"][index]
        spot, length = source.get("spot", {}), np.linalg.norm(matrix[:3, 2])
        outer = min(spot.get("outerConeAngle", math.pi / 4), math.pi / 2)
        light = Light(
            light_type=source["type"],
            color=linear_to_srgb(source.get("color", (1, 1, 1))),
            intensity=self._intensity(source),
            direction=triple(-matrix[:3, 2] / length) if length else (0, -1, 0),
            range=source.get("range") or 20,
            outer_angle=outer,
            inner_angle=min(spot.get("innerConeAngle", 0), outer),
        )
        self._model.lights.append(
            (str(source.get("name") or node.get("name") or "light"), triple(matrix[:3, 3]), light)
        )

    def _intensity(self, light: Json) -> float:
        intensity: float = light.get("intensity", 1)
        if light["type"] != "directional":
            return intensity * 4 * math.pi  # Candela to lumens.
        # Many exporters write about 3 for daylight. Taken as lux, that sun would put the whole world in the dark.
        is_ours = str(self._file.tree["asset"].get("generator")).startswith("game-mcp")
        return intensity if is_ours or intensity >= _FAINTEST_REAL_SUN else intensity * 1000 / math.pi

    def _at_rest(self, node: Json) -> list[Primitive]:
        weights = node.get("weights") or self._file.item("meshes", node["mesh"]).get("weights", [])
        key = (node["mesh"], node.get("skin"), *weights)
        if key not in self._posed:
            primitives = (p.selection(*p.listed()).morphed(weights) for p, _ in self._primitives.mesh(node["mesh"]))
            bones = self._bones(node["skin"]) if "skin" in node else None
            self._posed[key] = [p if bones is None or not p.has_joints else p.skinned(bones) for p in primitives]
        return self._posed[key]

    def _bones(self, index: int) -> Floats:
        skin = self._file.item("skins", index)
        bones = np.array([self._matrices[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" not in skin:
            return bones
        bind = self._file.accessor(skin["inverseBindMatrices"])[: len(bones)]
        return np.asarray(bones @ bind.reshape(len(bones), 4, 4).transpose(0, 2, 1))


def local_matrix(node: Json) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], dtype=np.float64).reshape(4, 4).T
    rotation = node.get("rotation", (0, 0, 0, 1))
    length = math.hypot(*rotation)
    # Unchecked: a file's own units may lie beyond the limits on an entity.
    transform = Transform.model_construct(
        position=triple(node.get("translation", (0, 0, 0))),
        rotation_degrees=degrees_of([value / length for value in rotation]),
        scale=triple(node.get("scale", (1, 1, 1))),
    )
    return matrix_of(transform)
