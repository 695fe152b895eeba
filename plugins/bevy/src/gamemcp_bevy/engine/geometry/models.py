"""Between parts and the `Model` components that store them."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from weakref import WeakValueDictionary

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Mesh, make_mesh
from gamemcp_bevy.engine.geometry.parts import Part, Surface
from gamemcp_bevy.engine.world.assets import AssetStore
from gamemcp_bevy.engine.world.components.appearance import Material
from gamemcp_bevy.engine.world.components.models import MeshRange, Model, ModelPart

_meshes: WeakValueDictionary[tuple[str, MeshRange], Mesh] = WeakValueDictionary()


def store_models(assets: AssetStore, groups: Sequence[Sequence[Part]]) -> list[Model]:
    """One model for each group of parts. They share a geometry asset, which holds equal meshes once."""
    packed = bytearray()
    ranges: dict[str, MeshRange] = {}
    for mesh in (part.mesh for group in groups for part in group):
        if mesh.key not in ranges:
            ranges[mesh.key] = _pack(mesh, packed)
    geometry = assets.add(bytes(packed), "bin")

    @cache
    def store_texture(file: bytes) -> str:
        return assets.add(file, "png" if file.startswith(b"\x89PNG") else "jpg")

    def store(part: Part) -> ModelPart:
        return ModelPart(
            mesh=ranges[part.mesh.key],
            material=Material(**{field: getattr(part.surface, field) for field in Material.model_fields}),
            texture=store_texture(part.surface.texture) if part.surface.texture else None,
            transform=part.transform,
        )

    return [Model(geometry=geometry, parts=tuple(map(store, group))) for group in groups]


def restore_parts(assets: AssetStore, model: Model) -> Iterable[Part]:
    for part in model.parts:
        mesh = _meshes.get((model.geometry, part.mesh))
        if mesh is None:
            mesh = _meshes[model.geometry, part.mesh] = _unpack(assets, model.geometry, part.mesh)
        fields = {field: value for field, value in part.material if value is not None}
        texture = _shared_texture(assets, part.texture) if part.texture else None
        yield Part(mesh, Surface(**fields, texture=texture), part.transform)


@lru_cache(maxsize=64)
def _shared_texture(assets: AssetStore, asset_id: str) -> bytes:
    return assets.read(asset_id)


def _pack(mesh: Mesh, packed: bytearray) -> MeshRange:
    offset = len(packed)
    packed += mesh.triangles.astype("<u4").tobytes()
    for values in (mesh.positions, mesh.normals, mesh.uvs, mesh.colors):
        if values is not None:
            packed += values.astype("<f4").tobytes()
    return MeshRange(
        offset=offset,
        triangles=len(mesh.triangles),
        vertices=len(mesh.positions),
        has_uvs=mesh.uvs is not None,
        has_colors=mesh.colors is not None,
    )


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
