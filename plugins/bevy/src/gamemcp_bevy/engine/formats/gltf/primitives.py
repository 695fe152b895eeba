"""A mesh's primitives as plain arrays, whatever compression or quantisation the file has."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gamemcp_bevy.engine.formats.gltf.compression import DRACO, decode_draco
from gamemcp_bevy.engine.formats.gltf.container import MAX_VERTICES, Container, Json, as_fractions, too_large
from gamemcp_bevy.engine.geometry.mesh import Floats

Arrays = dict[str, NDArray[Any]]

POINTS, LINES, _LOOP, _LINE_STRIP, TRIANGLES, _STRIP, _FAN = range(7)
SKINNING = ("JOINTS_", "WEIGHTS_")
_WIDTHS = {
    "POSITION": [3],
    "NORMAL": [3],
    "TANGENT": [4],
    "TEXCOORD": [2],
    "COLOR": [3, 4],
    "JOINTS": [4],
    "WEIGHTS": [4],
}


@dataclass(frozen=True)
class Primitive:
    """Attributes are float32, but for joints. `targets` are its morph targets."""

    attributes: Arrays
    indices: NDArray[Any] | None
    mode: int
    material: int | None
    targets: list[Arrays] = field(default_factory=list)

    @property
    def positions(self) -> NDArray[Any]:
        return self.attributes["POSITION"]

    @property
    def has_joints(self) -> bool:
        return self.attributes.keys() >= {"JOINTS_0", "WEIGHTS_0"}

    def listed(self) -> tuple[int, NDArray[Any]]:
        """POINTS, LINES or TRIANGLES, and a row of vertex numbers for each one."""
        order = np.arange(len(self.positions)) if self.indices is None else self.indices
        if self.mode in (POINTS, LINES, TRIANGLES):
            width = {POINTS: 1, LINES: 2, TRIANGLES: 3}[self.mode]
            return self.mode, order[: len(order) // width * width].reshape(-1, width)
        if self.mode in (_LOOP, _LINE_STRIP):
            return LINES, np.column_stack([order, np.roll(order, -1)])[: None if self.mode == _LOOP else -1]
        step = np.arange(max(len(order) - 2, 0))
        strip, fan = (step, step + 1 + step % 2, step + 2 - step % 2), (0 * step, step + 1, step + 2)
        return TRIANGLES, order[np.column_stack(strip if self.mode == _STRIP else fan)]

    def selection(self, mode: int, rows: NDArray[Any], *, shares_vertices: bool = True) -> "Primitive":
        """Some of what `listed` gives, with only the vertices that those use."""
        used, indices = _renumbered(rows.ravel(), len(self.positions)) if shares_vertices else (rows.ravel(), None)
        attributes, *targets = (
            {name: a[used] for name, a in arrays.items()} for arrays in (self.attributes, *self.targets)
        )
        return Primitive(attributes, indices, mode, self.material, targets)

    def without(self, *prefixes: str) -> "Primitive":
        return replace(self, attributes={n: a for n, a in self.attributes.items() if not n.startswith(prefixes)})

    def morphed(self, weights: list[float]) -> "Primitive":
        attributes = dict(self.attributes)
        for weight, target in zip(weights, self.targets, strict=False):
            for name in target.keys() & attributes.keys() & {"POSITION", "NORMAL"} if weight else ():
                attributes[name] = attributes[name] + weight * target[name]
        return replace(self, attributes=attributes, targets=[])

    def skinned(self, bones: Floats) -> "Primitive":
        """As it is when its joints have these matrices."""
        joints, weights = self.attributes["JOINTS_0"], self.attributes["WEIGHTS_0"]
        blend: Any = sum(weights[:, column, None, None] * bones[joints[:, column], :3] for column in range(4))
        return self._turned(blend[:, :, :3], blend[:, :, :3], blend[:, :, 3]).without(*SKINNING)

    def moved(self, matrix: Floats) -> "Primitive":
        """With a matrix worked into its vertices."""
        linear = matrix[:3, :3]
        moved = self._turned(linear, np.linalg.pinv(linear).T, matrix[:3, 3])
        if np.linalg.det(linear) >= 0:
            return moved
        if "TANGENT" in moved.attributes:
            moved.attributes["TANGENT"][:, 3] *= -1
        mode, rows = moved.listed()
        return replace(moved, mode=mode, indices=rows[:, ::-1].ravel())

    def _turned(self, linear: Any, for_normals: Any, offset: Any) -> "Primitive":
        def times(matrices: Any, rows: NDArray[Any]) -> Any:
            return np.einsum("...ij,...j->...i", matrices, rows[:, :3])

        attributes = self.attributes | {"POSITION": times(linear, self.positions) + offset}
        if "NORMAL" in attributes:
            attributes["NORMAL"] = unit_rows(times(for_normals, attributes["NORMAL"]))
        if (tangents := attributes.get("TANGENT")) is not None:
            attributes["TANGENT"] = np.column_stack([unit_rows(times(linear, tangents)), tangents[:, 3]])
        return replace(self, attributes=attributes)


class PrimitiveReader:
    """Raises ValueError for a primitive that could not be drawn. What a file shares stays one array."""

    def __init__(self, file: Container) -> None:
        self._file = file
        self._meshes: dict[int, list[tuple[Primitive, Json]]] = {}
        self._attributes: dict[tuple[str, int], NDArray[Any]] = {}
        self._vertices = 0

    def mesh(self, index: int) -> list[tuple[Primitive, Json]]:
        """Those of its primitives that draw something, each with its JSON."""
        sources = self._file.item("meshes", index)["primitives"]
        if index not in self._meshes:
            read = [(self._primitive(source), source) for source in sources if "POSITION" in source["attributes"]]
            self._meshes[index] = [pair for pair in read if pair[0].listed()[1].size]
            if len({len(primitive.targets) for primitive, _ in self._meshes[index]}) > 1:
                raise ValueError(f"the parts of mesh {index} differ in their number of morph targets")
        return self._meshes[index]

    def _primitive(self, source: Json) -> Primitive:
        attributes, indices, mode = {}, None, source.get("mode", TRIANGLES)
        if type(mode) is not int or not POINTS <= mode <= _FAN:
            raise ValueError(f"{mode!r:.20} is not a way to draw a mesh")
        if draco := source.get("extensions", {}).get(DRACO):
            unpacked, indices = decode_draco(bytes(self._file.view(draco["bufferView"])))
            mode = POINTS if indices is None else TRIANGLES
            for name, number in draco["attributes"].items():
                values, accessor = unpacked[number], self._file.item("accessors", source["attributes"][name])
                is_fractions = accessor.get("normalized") and values.dtype.kind != "f"
                attributes[name] = _checked(name, as_fractions(values) if is_fractions else values)
        elif "indices" in source:
            indices = self._file.accessor(source["indices"])
        attributes |= {n: self._attribute(n, i) for n, i in source["attributes"].items() if n not in attributes}
        targets = [{n: self._attribute(f"_{n}", i) for n, i in target.items()} for target in source.get("targets", ())]
        count = len(attributes["POSITION"])
        if any(len(values) != count for arrays in (attributes, *targets) for values in arrays.values()):
            raise ValueError("the attributes of a mesh differ in length")
        if any(a.shape[1] != 3 for t in targets for n, a in t.items() if n in ("POSITION", "NORMAL", "TANGENT")):
            raise ValueError("a morph target does not have three numbers for each vertex")
        if indices is not None:
            indices = indices.ravel()
            if indices.dtype.kind == "f" or (indices.size and not 0 <= indices.min() <= indices.max() < count):
                raise ValueError(f"index {indices.max()} is out of range for {count} vertices")
        self._vertices += count if indices is None else max(min(count, len(indices)), len(indices) // 6)
        if self._vertices > MAX_VERTICES:
            raise too_large("vertices", MAX_VERTICES)
        if "material" in source:
            self._file.item("materials", source["material"])
        return Primitive(attributes, indices, mode, source.get("material"), targets)

    def _attribute(self, name: str, index: int) -> NDArray[Any]:
        values = self._file.accessor(index)
        if (name, index) not in self._attributes:
            self._attributes[name, index] = _checked(name, values)
        return self._attributes[name, index]


def unit_rows(rows: NDArray[Any]) -> NDArray[Any]:
    """The same array if its rows are of unit length already, as quantised ones are not."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    if (np.abs(lengths - 1) < 1e-4).all():
        return rows
    return np.where(lengths > 0, rows / np.maximum(lengths, 1e-30), np.eye(rows.shape[1])[-1]).astype(rows.dtype)


def _renumbered(indices: NDArray[Any], vertices: int) -> tuple[NDArray[Any] | slice, NDArray[Any]]:
    """Which vertices are used, and the indices among those. A whole mesh is neither sorted nor copied."""
    if len(indices) < vertices:
        return np.unique(indices, return_inverse=True)
    is_used = np.zeros(vertices, bool)
    is_used[indices] = True
    return (slice(None), indices) if is_used.all() else (is_used, (is_used.cumsum(dtype=np.uint32) - 1)[indices])


def _checked(name: str, values: NDArray[Any]) -> NDArray[Any]:
    kind = name.partition("_")[0]
    if values.shape[1] not in _WIDTHS.get(kind, [1, 2, 3, 4]):
        raise ValueError(f"{name[:50]} has {values.shape[1]} numbers for each vertex")
    if kind == "JOINTS":
        return values.astype(np.uint16)
    values = np.ascontiguousarray(values, np.float32)
    if not np.isfinite(values).all():
        raise ValueError(f"{name[:50]} holds a number that is not finite")
    if kind == "NORMAL":
        return unit_rows(values)
    if kind == "TANGENT":
        return np.column_stack([unit_rows(values[:, :3]), values[:, 3]])
    return values
