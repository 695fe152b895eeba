"""Models that came from files. Their meshes and textures are assets, so a world outlives the files."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field, NonNegativeInt, PositiveInt

from gamemcp_bevy.engine.world.component import Component, Record
from gamemcp_bevy.engine.world.components.appearance import Material
from gamemcp_bevy.engine.world.entity import IDENTITY, Transform


class MeshRange(Record):
    """Where a mesh lies in a geometry asset.

    From byte `offset`, little-endian: 3 uint32 for each triangle, then float32 arrays with a row for each vertex:
    positions (3), normals (3) and, if present, uvs (2) and colours (4).
    """

    offset: NonNegativeInt
    triangles: PositiveInt
    vertices: PositiveInt
    has_uvs: bool = False
    has_colors: bool = False


class ModelPart(Record):
    mesh: MeshRange
    material: Material
    texture: str | None = None
    transform: Transform = IDENTITY


class Model(Component):
    """`geometry` and each part's `texture` are asset ids."""

    key = "model"

    geometry: str
    parts: tuple[ModelPart, ...] = Field(min_length=1)

    def summary(self) -> dict[str, Any]:
        return {
            "parts": len(self.parts),
            "triangles": sum(part.mesh.triangles for part in self.parts),
            "textures": len({part.texture for part in self.parts} - {None}),
        }

    def asset_ids(self) -> Iterator[str]:
        yield self.geometry
        yield from (part.texture for part in self.parts if part.texture)
