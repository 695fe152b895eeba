"""A glTF model as entities, whole or cut into its pieces."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gamemcp import ToolError
from gamemcp_bevy.engine.formats.gltf.container import MAX_VERTICES, too_large
from gamemcp_bevy.engine.formats.gltf.reading import Object, moved, read_gltf, refusing_malformed
from gamemcp_bevy.engine.geometry.mesh import Mesh, make_mesh
from gamemcp_bevy.engine.geometry.models import store_models
from gamemcp_bevy.engine.geometry.parts import Part
from gamemcp_bevy.engine.geometry.transforms import matrix_of, transform_of, triple
from gamemcp_bevy.engine.world import Entity, Transaction, Transform
from gamemcp_bevy.engine.world.assets import AssetStore
from gamemcp_bevy.engine.world.components.models import Model
from gamemcp_bevy.shared.limits import MAX_NAME_LENGTH

MAX_PIECES = 5_000
_WELD = 1e-6
"""Vertices nearer than this share of an object's size are one point."""


@dataclass(frozen=True)
class Imported:
    """A model whose assets are stored, ready to be added to a world.

    Attributes:
        whole: None if it was cut into pieces.
        children: Its pieces and lights, under the file's own names.
        lost: What the file holds and a world cannot.
    """

    whole: Model | None
    children: list[Entity]
    lost: list[str]

    def add_to(self, edit: Transaction, root: Entity) -> list[str]:
        """Add `root` as the model, and return the names of its children."""
        edit.add(root.having(self.whole) if self.whole else root)
        free_name = free_names(lambda name: edit.find(name) is not None)
        names = []
        for child in self.children:
            names.append(free_name(f"{root.name}_{child.name}"))
            edit.add(replace(child, name=names[-1], parent=root.name))
        return names


def import_gltf(data: bytes, assets: AssetStore, *, folder: Path | None = None, segment: bool = False) -> Imported:
    """Read a .glb or .gltf. It can take seconds and needs no lock. A bad file is a `ToolError`."""
    file = read_gltf(data, folder)
    with refusing_malformed():
        lights = [Entity(name, Transform(position=position)).having(light) for name, position, light in file.lights]
        if not segment:
            [whole] = store_models(assets, [list(_placed_parts(file.objects))])
            return Imported(whole, lights, sorted(file.lost))
        if sum(len(part.mesh.positions) for item in file.objects for part in item.parts) > MAX_VERTICES:
            raise too_large("vertices to cut into pieces", MAX_VERTICES)
        pieces: list[tuple[Entity, list[Part]]] = []
        for item in file.objects:
            pieces += _pieces(item, room=MAX_PIECES - len(pieces))
        models = store_models(assets, [parts for _, parts in pieces])
        children = [entity.having(model) for (entity, _), model in zip(pieces, models, strict=True)]
        return Imported(None, children + lights, sorted(file.lost))


def free_names(is_taken: Callable[[str], bool]) -> Callable[[str], str]:
    """A function that gives a name as it is or, if that is taken, with _2, _3 and so on."""
    counters: dict[str, Iterator[int]] = {}

    def free_name(wanted: str) -> str:
        name = wanted[:MAX_NAME_LENGTH]
        stem = name[: MAX_NAME_LENGTH - 10]
        while is_taken(name):
            name = f"{stem}_{next(counters.setdefault(stem, itertools.count(2)))}"
        return name

    return free_name


def _placed_parts(objects: list[Object]) -> Iterator[Part]:
    """Meshes stay shared, but for those that are mirrored or sheared, which a transform cannot do."""
    copied = 0
    for item in objects:
        if transform := _as_transform(item):
            yield from (replace(part, transform=transform) for part in item.parts)
            continue
        if (copied := copied + sum(len(part.mesh.positions) for part in item.parts)) > MAX_VERTICES:
            raise too_large("vertices", MAX_VERTICES)
        yield from (replace(part, mesh=moved(part.mesh, item.matrix)) for part in item.parts)


def _as_transform(item: Object) -> Transform | None:
    with contextlib.suppress(ValueError):
        transform = transform_of(item.matrix)
        if min(transform.scale) > 0 and np.allclose(
            matrix_of(transform), item.matrix, atol=1e-5 * min(transform.scale)
        ):
            return transform
    return None


def _pieces(item: Object, room: int) -> Iterator[tuple[Entity, list[Part]]]:
    """Each connected piece of an object, with its origin at its middle."""
    meshes = [moved(part.mesh, item.matrix) for part in item.parts]
    labels = _label_triangles(meshes)
    count = max(int(found.max()) for found in labels) + 1
    if count > room:
        raise ToolError(
            "too_large", f"The model falls into more than {MAX_PIECES:,} pieces, the limit. Load it without segment."
        )
    groups: list[list[Part]] = [[] for _ in range(count)]
    for part, mesh, found in zip(item.parts, meshes, labels, strict=True):
        order = np.argsort(found, kind="stable")
        for chosen in np.split(order, np.flatnonzero(np.diff(found[order])) + 1):
            groups[found[chosen[0]]].append(replace(part, mesh=_selection(mesh, chosen)))
    for number, parts in enumerate(groups, 1):
        points = np.concatenate([part.mesh.positions for part in parts]).astype(np.float64)
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        back = matrix_of(Transform(position=triple(-middle)))
        entity = Entity(item.name if count == 1 else f"{item.name}_{number}", Transform(position=triple(middle)))
        yield entity, [replace(part, mesh=moved(part.mesh, back)) for part in parts]


def _selection(mesh: Mesh, triangles: NDArray[np.intp]) -> Mesh:
    used, renumbered = np.unique(mesh.triangles[triangles].ravel(), return_inverse=True)
    optional = (None if values is None else values[used] for values in (mesh.normals, mesh.uvs, mesh.colors))
    return make_mesh(mesh.positions[used], renumbered, *optional)


def _label_triangles(meshes: list[Mesh]) -> list[NDArray[np.intp]]:
    """For each mesh, the piece of each triangle. Points in one place join, since a hard edge repeats its vertices."""
    points = np.concatenate([mesh.positions for mesh in meshes]).astype(np.float64)
    cells = np.round((points - points.min(axis=0)) / max(np.ptp(points) * _WELD, 1e-30)).astype(np.int64)
    _, welded = np.unique(cells @ (1 << 42, 1 << 21, 1), return_inverse=True)
    starts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes[:-1])])
    corners = welded[np.concatenate([mesh.triangles + start for mesh, start in zip(meshes, starts, strict=True)])]
    # Union-find on whole arrays: hang each root under the lowest that shares a triangle with it, then flatten.
    roots = np.arange(welded.max() + 1)
    while ((seen := roots[corners]) != (lowest := seen.min(axis=1, keepdims=True))).any():
        np.minimum.at(roots, seen.ravel(), np.repeat(lowest, 3))
        while (roots != (above := roots[roots])).any():
            roots = above
    _, labels = np.unique(roots[corners[:, 0]], return_inverse=True)
    return np.split(labels, np.cumsum([len(mesh.triangles) for mesh in meshes[:-1]], dtype=np.intp))
