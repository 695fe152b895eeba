"""Between parts and the `Model` components that store them."""

import io
from collections.abc import Iterable, Sequence
from weakref import WeakValueDictionary

import numpy as np

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.mesh import Mesh, make_mesh
from gamemcp_bevy.engine.geometry.parts import Part, Surface
from gamemcp_bevy.engine.geometry.transforms import inverse, matrix_of, transform_of, transform_points
from gamemcp_bevy.engine.memory import cached_up_to
from gamemcp_bevy.engine.world import Transform
from gamemcp_bevy.engine.world.assets import AssetStore
from gamemcp_bevy.engine.world.components.appearance import Material
from gamemcp_bevy.engine.world.components.models import MeshRange, Model, ModelPart

_meshes: WeakValueDictionary[tuple[str, MeshRange], Mesh] = WeakValueDictionary()


def store_models(assets: AssetStore, groups: Sequence[Sequence[Part]]) -> list[Model]:
    """A model, still without its file, for each group. They share a geometry asset, which holds equal meshes once."""
    packed = io.BytesIO()
    ranges: dict[str, MeshRange] = {}
    for mesh in (part.mesh for group in groups for part in group):
        if mesh.key not in ranges:
            ranges[mesh.key] = _pack(mesh, packed)
    geometry = assets.add(packed.getvalue(), "bin")

    sides = {both: Material(double_sided=both) for both in (False, True)}

    def store(part: Part) -> ModelPart:
        material = sides[part.surface.double_sided]
        return ModelPart(mesh=ranges[part.mesh.key], material=material, transform=part.transform, solid=part.solid)

    return [Model(geometry=geometry, parts=tuple(map(store, group))) for group in groups]


def restore_parts(assets: AssetStore, model: Model) -> Iterable[Part]:
    for part in model.parts:
        mesh = _meshes.get((model.geometry, part.mesh))
        if mesh is None:
            mesh = _meshes[model.geometry, part.mesh] = _unpack(assets, model.geometry, part.mesh)
        fields = {field: value for field, value in part.material if value is not None}
        texture = shared_texture(assets, part.texture) if part.texture else None
        yield Part(mesh, Surface(**fields, texture=texture), part.transform, part.solid, from_file=bool(model.file))


def fitted(assets: AssetStore, model: Model, height: float, *, feet: float = 0, turn: float = 0) -> Model:
    """A model with a file, scaled to a height, with its lowest point at `feet` and turned by degrees about Y."""
    assert model.file is not None
    undo = inverse(matrix_of(model.file.placement))
    matrices = [undo @ matrix_of(part.transform) for part in model.parts]
    placed = zip(restore_parts(assets, model), matrices, strict=True)
    heights = (transform_points(matrix, part.mesh.positions)[:, 1] for part, matrix in placed)
    ends = np.array([(some.min(), some.max()) for some in heights])
    low, high = ends.min(), ends.max()
    scale = scale_for(height, float(high - low))
    placement = Transform(position=(0, feet - float(low) * scale, 0), rotation_degrees=(0, turn, 0), scale=(scale,) * 3)
    moved = (transform_of(matrix_of(placement) @ matrix) for matrix in matrices)
    parts = tuple(part.changed(transform=transform) for part, transform in zip(model.parts, moved, strict=True))
    return model.changed(parts=parts, file=model.file.changed(placement=placement))


def scale_for(wanted_height: float, height: float) -> float:
    if height < 1e-6:
        raise ToolError("invalid_argument", "The model is flat, so it cannot be fitted to a height. Use scale instead.")
    return wanted_height / height


@cached_up_to(128, len)
def shared_texture(assets: AssetStore, asset_id: str) -> bytes:
    return assets.read(asset_id)


def _pack(mesh: Mesh, packed: io.BytesIO) -> MeshRange:
    offset = packed.tell()
    for array, kind in ((mesh.triangles, "<u4"), (mesh.positions, "<f4"), (mesh.normals, "<f4")):
        packed.write(np.ascontiguousarray(array, kind).data)
    return MeshRange(offset=offset, triangles=len(mesh.triangles), vertices=len(mesh.positions))


def _unpack(assets: AssetStore, asset_id: str, place: MeshRange) -> Mesh:
    widths = [3, 3, 2 * place.has_uvs, 4 * place.has_colors]
    index_bytes = 12 * place.triangles
    size = index_bytes + 4 * place.vertices * sum(widths)
    data = assets.read(asset_id, place.offset, size)
    if len(data) != size:
        raise ValueError(f"a mesh lies beyond the end of the asset {asset_id}")
    arrays = np.split(np.frombuffer(data, "<f4", offset=index_bytes), np.cumsum(widths[:-1]) * place.vertices)
    positions, normals, uvs, colors = (array.reshape(place.vertices, -1) for array in arrays)
    triangles = np.frombuffer(data, "<u4", 3 * place.triangles)
    return make_mesh(positions, triangles, normals, uvs if uvs.size else None, colors if colors.size else None)
