"""Models that came from files. Their meshes and textures are assets, so a world outlives the files."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from gamemcp_bevy.engine.world.component import Component, Record
from gamemcp_bevy.engine.world.components.appearance import Material
from gamemcp_bevy.engine.world.entity import IDENTITY, Transform

MOST_PARTS_NAMED = 100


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
    solid: bool = True


class Clip(Record):
    name: str
    seconds: NonNegativeFloat


class KeptFile(Record):
    """A scene of a self-contained .glb asset.

    Attributes:
        placement: From the scene to its entity. It is how a character is fitted to a height.
        clips: In the file's order.
        glows: Whether a material may be bright enough to bloom.
    """

    asset: str
    scene: NonNegativeInt = 0
    placement: Transform = IDENTITY
    clips: tuple[Clip, ...] = ()
    part_names: tuple[str, ...] = ()
    textures: NonNegativeInt = 0
    glows: bool = False


class Model(Component):
    """`file` is drawn and exported, while `parts` are its resting form, which is measured and collided with.

    A model of a version 1 world has no file, and its parts are drawn. `geometry` and each `texture` are asset ids.
    """

    key = "model"

    geometry: str
    parts: tuple[ModelPart, ...] = Field(min_length=1)
    file: KeptFile | None = None

    @property
    def clips(self) -> tuple[Clip, ...]:
        return self.file.clips if self.file else ()

    def summary(self) -> dict[str, Any]:
        named = {"part_names": self.file.part_names} if self.file and self.file.part_names else {}
        return {
            "parts": len(self.parts),
            "triangles": sum(part.mesh.triangles for part in self.parts if part.solid),
            "textures": self.file.textures if self.file else len({part.texture for part in self.parts} - {None}),
            **named,
            **({"animations": {clip.name: round(clip.seconds, 3) for clip in self.clips}} if self.clips else {}),
        }

    def asset_ids(self) -> Iterator[str]:
        yield self.geometry
        yield from (part.texture for part in self.parts if part.texture)
        if self.file:
            yield self.file.asset


class Playing(Component):
    """The clips of its entity's model that play, all at once. One that does not loop stays at its end."""

    key = "animation"

    clips: tuple[str, ...] = Field(min_length=1)
    speed: float = Field(1.0, ge=0, le=100)
    loop: bool = True
