"""Cuts a model into its connected pieces."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gamemcp import ToolError
from gamemcp_bevy.engine.formats.gltf.building import Builder
from gamemcp_bevy.engine.formats.gltf.container import MAX_VERTICES, Container, too_large
from gamemcp_bevy.engine.formats.gltf.copying import Copier
from gamemcp_bevy.engine.formats.gltf.primitives import POINTS, SKINNING, TRIANGLES, Primitive
from gamemcp_bevy.engine.formats.gltf.reading import Object
from gamemcp_bevy.engine.geometry.transforms import Triple, triple

MAX_PIECES = 5_000
_WELD = 1e-6
"""Vertices nearer than this share of an object's size are one point."""


@dataclass(frozen=True)
class Piece:
    """Its primitives lie around the origin, which belongs at `middle`."""

    name: str
    middle: Triple
    primitives: list[Primitive]


def cut(file: Container, objects: list[Object]) -> tuple[bytes, list[Piece]]:
    """A file that has a scene for each piece, with the materials of the whole, and the pieces."""
    if sum(len(primitive.positions) for item in objects for primitive in item.primitives) > MAX_VERTICES:
        raise too_large("vertices to cut into pieces", MAX_VERTICES)
    pieces: list[Piece] = []
    for item in objects:
        pieces += _pieces(item, room=MAX_PIECES - len(pieces))
    out = Builder()
    out.asset = file.tree["asset"]
    copier = Copier(file, out)
    for piece in pieces:
        primitives = [out.primitive(primitive, copier.material(primitive.material)) for primitive in piece.primitives]
        node = out.add("nodes", {"name": piece.name, "mesh": out.add("meshes", {"primitives": primitives})})
        out.add("scenes", {"nodes": [node]})
    return out.glb(), pieces


def _pieces(item: Object, room: int) -> Iterator[Piece]:
    placed = [primitive.without(*SKINNING).moved(item.matrix) for primitive in item.primitives]
    labels = _label_rows(placed)
    count = max(int(found.max()) for found in labels) + 1
    if count > room:
        raise ToolError(
            "too_large", f"The model falls into more than {MAX_PIECES:,} pieces, the limit. Load it without segment."
        )
    groups: list[list[Primitive]] = [[] for _ in range(count)]
    for primitive, found in zip(placed, labels, strict=True):
        (mode, rows), order = primitive.listed(), np.argsort(found, kind="stable")
        for chosen in np.split(order, np.flatnonzero(np.diff(found[order])) + 1):
            groups[found[chosen[0]]].append(primitive.selection(mode, rows[chosen]))
    for number, group in enumerate(groups, 1):
        points = np.concatenate([primitive.positions for primitive in group])
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        for primitive in group:
            centred = primitive.attributes | {"POSITION": primitive.positions - middle}
            primitive.attributes.update({name: a.astype(np.float32, copy=False) for name, a in centred.items()})
        yield Piece(item.name if count == 1 else f"{item.name}_{number}", triple(middle), group)


def _label_rows(primitives: list[Primitive]) -> list[NDArray[np.intp]]:
    """The piece of each triangle, line or point. Vertices in one place join, since a hard edge repeats them."""
    welded = _welded(np.concatenate([primitive.positions for primitive in primitives], dtype=np.float64))
    starts = np.cumsum([0, *(len(primitive.positions) for primitive in primitives[:-1])], dtype=np.uint32)
    links = [_as_triangles(*primitive.listed()) for primitive in primitives]
    corners = welded[np.concatenate([rows + start for rows, start in zip(links, starts, strict=True)])]
    # Union-find on whole arrays: hang each root under the lowest that shares a triangle with it, then flatten.
    roots = np.arange(welded.max() + 1, dtype=np.uint32)
    while ((seen := roots[corners]) != (lowest := seen.min(axis=1, keepdims=True))).any():
        for corner in seen.T:
            np.minimum.at(roots, corner, lowest[:, 0])
        while (roots != (above := roots[roots])).any():
            roots = above
    labels = np.searchsorted(np.unique(lowest), lowest[:, 0])
    return np.split(labels, np.cumsum([len(rows) for rows in links[:-1]], dtype=np.intp))


def _welded(points: NDArray[np.float64]) -> NDArray[np.uint32]:
    """A number for each point, the same for those in one place."""
    side, cells = max(np.ptp(points) * _WELD, 1e-30), np.zeros(len(points), np.int64)
    for axis in points.T:
        cells = cells << 21 | np.round((axis - axis.min()) / side).astype(np.int64)
    return np.searchsorted(np.unique(cells), cells).astype(np.uint32)


def _as_triangles(mode: int, rows: NDArray[Any]) -> NDArray[Any]:
    """A cloud of points is one piece."""
    if mode == TRIANGLES:
        return rows
    first = np.full_like(rows, rows[0, 0]) if mode == POINTS else rows[:, :1]
    return np.column_stack([first, rows[:, rows.shape[1] // 2], rows[:, -1]])
