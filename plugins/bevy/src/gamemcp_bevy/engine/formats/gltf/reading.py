"""A glTF file's default scene, flattened into placed meshes and lights."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gamemcp import ToolError
from gamemcp_bevy.engine.formats.gltf.container import MAX_VERTICES, Container, Json, too_large
from gamemcp_bevy.engine.formats.gltf.materials import MaterialReader, linear_to_srgb
from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh, make_mesh
from gamemcp_bevy.engine.geometry.parts import Part
from gamemcp_bevy.engine.geometry.transforms import Triple, degrees_of, matrix_of, transform_points, triple
from gamemcp_bevy.engine.world import Transform
from gamemcp_bevy.engine.world.components.staging import Light

MAX_PARTS = 100_000
MAX_PLACED_VERTICES = 50_000_000
"""Counting a mesh each time that it is used."""

_FAINTEST_REAL_SUN = 20
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_UNDERSTOOD = {
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "EXT_texture_webp",
}


@dataclass(frozen=True)
class Object:
    """A node that has a mesh. The matrix leads from its parts to the model's space."""

    name: str
    matrix: Floats
    parts: list[Part]


@dataclass
class ModelFile:
    objects: list[Object] = field(default_factory=list)
    lights: list[tuple[str, Triple, Light]] = field(default_factory=list)
    lost: set[str] = field(default_factory=set)


@contextmanager
def refusing_malformed() -> Iterator[None]:
    """A file can hold any JSON value where a number or an object belongs, so any of these means that it is bad."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        reason = str(error) if type(error) is ValueError else "a field is missing or has a value that it cannot have"
        raise ToolError("invalid_gltf", f"This is not a usable glTF model: {reason}. Export it again.") from error


def read_gltf(data: bytes, folder: Path | None = None) -> ModelFile:
    with refusing_malformed():
        return _Reader(Container(data, folder)).read()


def moved(mesh: Mesh, matrix: Floats) -> Mesh:
    """The mesh with a matrix worked into its vertices."""
    linear = matrix[:3, :3]
    triangles = mesh.triangles[:, ::-1] if np.linalg.det(linear) < 0 else mesh.triangles
    normals = mesh.normals @ np.linalg.pinv(linear)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    return make_mesh(transform_points(matrix, mesh.positions), triangles, normals, mesh.uvs, mesh.colors)


class _Reader:
    def __init__(self, file: Container) -> None:
        self._file = file
        self._model = ModelFile()
        self._materials = MaterialReader(file, self._model.lost)
        self._meshes: dict[tuple[int, int | None], list[Part]] = {}
        self._matrices: dict[int, Floats] = {}
        self._vertices = 0

    def read(self) -> ModelFile:
        self._check_features()
        self._place_nodes()
        parts = placed_vertices = 0
        for index, matrix in self._matrices.items():
            node = self._file.item("nodes", index)
            if light := node.get("extensions", {}).get("KHR_lights_punctual"):
                self._add_light(node, light["light"], matrix)
            if "mesh" not in node or not (found := self._parts(node["mesh"], node.get("skin"))):
                continue
            name = node.get("name") or self._file.item("meshes", node["mesh"]).get("name") or "part"
            self._model.objects.append(Object(str(name), np.eye(4) if "skin" in node else matrix, found))
            if (parts := parts + len(found)) > MAX_PARTS:
                raise too_large("meshes", MAX_PARTS)
            if (placed_vertices := placed_vertices + sum(len(p.mesh.positions) for p in found)) > MAX_PLACED_VERTICES:
                raise too_large("vertices over all uses of its meshes", MAX_PLACED_VERTICES)
        if not self._model.objects:
            raise ValueError("its scene has no triangles")
        return self._model

    def _check_features(self) -> None:
        tree, lost = self._file.tree, self._model.lost
        needed = {name for name in tree.get("extensionsRequired", ()) if not name.startswith("KHR_materials_")}
        if unknown := sorted(needed - _UNDERSTOOD):
            raise ToolError(
                "unsupported_gltf",
                f"The model needs {', '.join(unknown)}, which game-mcp does not read. "
                "Export it again without compression or other extensions.",
            )
        lost.update(f"the extension {name}" for name in set(tree.get("extensionsUsed", ())) - _UNDERSTOOD)
        lost.update(kind for kind in ("animations", "cameras") if tree.get(kind))

    def _place_nodes(self) -> None:
        tree = self._file.tree
        if tree.get("scenes"):
            roots = self._file.item("scenes", tree.get("scene", 0)).get("nodes", [])
        else:
            nodes = tree.get("nodes", [])
            roots = sorted(set(range(len(nodes))) - {child for node in nodes for child in node.get("children", ())})
        if len(tree.get("nodes", ())) > 4 * MAX_PARTS:
            raise too_large("nodes", 4 * MAX_PARTS)
        waiting = [(index, np.eye(4)) for index in reversed(roots)]
        while waiting:
            index, above = waiting.pop()
            node = self._file.item("nodes", index)
            if index in self._matrices:
                raise ValueError(f"node {index} has two parents or is its own ancestor")
            matrix = self._matrices[index] = above @ _local_matrix(node)
            if not np.isfinite(matrix).all():
                raise ValueError(f"the transform of node {index} is not finite")
            waiting.extend((child, matrix) for child in reversed(node.get("children", ())))

    def _add_light(self, node: Json, index: int, matrix: Floats) -> None:
        source = self._file.tree["extensions"]["KHR_lights_punctual"]["lights"][index]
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

    def _parts(self, mesh: int, skin: int | None) -> list[Part]:
        if (mesh, skin) not in self._meshes:
            parts = (self._part(primitive, skin) for primitive in self._file.item("meshes", mesh)["primitives"])
            self._meshes[mesh, skin] = [part for part in parts if part]
        return self._meshes[mesh, skin]

    def _part(self, primitive: Json, skin: int | None) -> Part | None:
        attributes, mode = primitive["attributes"], primitive.get("mode", _TRIANGLES)
        if mode not in (_TRIANGLES, _STRIP, _FAN) or "POSITION" not in attributes:
            self._model.lost.add("points and lines")
            return None
        if primitive.get("targets"):
            self._model.lost.add("morph targets")

        def attribute(name: str) -> NDArray[Any] | None:
            return self._file.accessor(attributes[name]) if name in attributes else None

        positions = self._file.accessor(attributes["POSITION"])
        order = self._file.accessor(primitive["indices"]) if "indices" in primitive else np.arange(len(positions))
        normals, colors = attribute("NORMAL"), attribute("COLOR_0")
        triangles = _triangles(order.ravel(), mode)
        if not triangles.size:
            return None
        # Without normals the standard asks for flat faces, for which each triangle needs vertices of its own.
        used, renumbered = (
            (triangles, np.arange(len(triangles))) if normals is None else np.unique(triangles, return_inverse=True)
        )
        if used.max() >= len(positions) or used.min() < 0:
            raise ValueError(f"index {used.max()} is out of range for {len(positions)} vertices")
        self._vertices += max(len(used), len(triangles) // 6)
        if self._vertices > MAX_VERTICES:
            raise too_large("vertices", MAX_VERTICES)
        if skin is not None and "JOINTS_0" in attributes:
            positions, normals = self._posed(skin, attributes, positions, normals)
        if colors is not None and colors.shape[1] == 3:
            colors = np.column_stack([colors, np.ones(len(colors))])
        surface = self._materials.surface(primitive.get("material"))
        texture = self._materials.color_texture(primitive.get("material"))
        shift = texture.get("extensions", {}).get("KHR_texture_transform", {})
        uvs = attribute(f"TEXCOORD_{shift.get('texCoord', texture.get('texCoord', 0))}")
        if uvs is None:
            surface = replace(surface, texture=None)
        elif shift:
            uvs = _shifted(uvs, shift)
        optional = (None if values is None else values[used] for values in (normals, uvs, colors))
        return Part(make_mesh(positions[used], renumbered, *optional), surface)

    def _posed(
        self, index: int, attributes: Json, positions: NDArray[Any], normals: NDArray[Any] | None
    ) -> tuple[Floats, Floats | None]:
        """A skinned mesh as its skeleton stands in the file."""
        self._model.lost.add("skeletons (the resting pose is used)")
        skin = self._file.item("skins", index)
        bones = np.array([self._matrices[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            bind = self._file.accessor(skin["inverseBindMatrices"])[: len(bones)]
            bones = bones @ bind.reshape(-1, 4, 4).transpose(0, 2, 1)
        joints, weights = (self._file.accessor(attributes[name]) for name in ("JOINTS_0", "WEIGHTS_0"))
        blend = np.zeros((len(positions), 3, 4))
        for column in range(joints.shape[1]):
            blend += weights[:, column, None, None] * bones[joints[:, column], :3]
        turned = None if normals is None else np.einsum("nij,nj->ni", blend[:, :, :3], normals)
        return np.einsum("nij,nj->ni", blend[:, :, :3], positions) + blend[:, :, 3], turned


def _local_matrix(node: Json) -> Floats:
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


def _triangles(order: NDArray[Any], mode: int) -> NDArray[Any]:
    """Three indices for each triangle, in one row."""
    if mode == _TRIANGLES or len(order) < 3:
        return order[: len(order) // 3 * 3]
    step = np.arange(len(order) - 2)
    corners = (step, step + 1 + step % 2, step + 2 - step % 2) if mode == _STRIP else (0 * step, step + 1, step + 2)
    chosen: NDArray[Any] = order[np.column_stack(corners).ravel()]
    return chosen


def _shifted(uvs: NDArray[Any], shift: Json) -> Floats:
    cos, sin = math.cos(shift.get("rotation", 0)), math.sin(shift.get("rotation", 0))
    scaled = uvs * np.array(shift.get("scale", (1, 1)), dtype=np.float64)
    result: Floats = scaled @ np.array([[cos, -sin], [sin, cos]]) + shift.get("offset", (0, 0))
    return result
