"""What an entity looks like."""

from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from gamemcp_bevy.engine.world.component import Component
from gamemcp_bevy.shared.values import (
    AlphaMode,
    Color,
    Glow,
    Length,
    ShapeKind,
    Unit,
    complete_dimensions,
)
from gamemcp_bevy.shared.values.meshes import Indices, PerVertex, Uvs


class Shape(Component):
    """A primitive. `origin` is where its entity is: LocalGPT's worlds have pyramids that stand on theirs."""

    key = "shape"
    is_small = True

    kind: ShapeKind
    dimensions: dict[str, Length] = Field(default_factory=dict, validate_default=True)
    origin: Literal["center", "base"] = "center"

    @field_validator("dimensions")
    @classmethod
    def _complete(cls, given: dict[str, float], info: ValidationInfo) -> dict[str, float]:
        return complete_dimensions(info.data["kind"], given) if "kind" in info.data else given


class CustomMesh(Component):
    """Triangles that are counter-clockwise from outside. Without normals, shared vertices are shaded smoothly."""

    key = "mesh"

    vertices: PerVertex
    indices: Indices
    normals: PerVertex | None = None
    uvs: Uvs | None = None

    @model_validator(mode="after")
    def _arrays_agree(self) -> Self:
        count = len(self.vertices)
        if len(self.indices) % 3:
            raise ValueError(f"indices needs three numbers for each triangle, and has {len(self.indices)}")
        for place, index in enumerate(self.indices):
            if not 0 <= index < count:
                raise ValueError(
                    f"indices[{place}] is {index}, out of range: use 0 to {count - 1} for {count} vertices"
                )
        for name, values in (("normals", self.normals), ("uvs", self.uvs)):
            if values is not None and len(values) != count:
                raise ValueError(f"there are {len(values)} {name} for {count} vertices; give one for each")
        return self

    def summary(self) -> dict[str, Any]:
        return {"vertex_count": len(self.vertices), "triangle_count": len(self.indices) // 3, "has_uvs": bool(self.uvs)}


class Material(Component):
    """Laid over the surface of every part the entity draws; None keeps the part's own value."""

    key = "material"
    is_small = True

    color: Color | None = None
    metallic: Unit | None = None
    roughness: Unit | None = None
    reflectance: Unit | None = None
    emissive: Glow | None = None
    alpha_mode: AlphaMode | None = None
    unlit: bool | None = None
    double_sided: bool | None = None


class Texture(Component):
    """An image on its entity's shape or mesh. `file` is the name that it had."""

    key = "texture"

    asset: str
    file: str
    tiling: tuple[Length, Length] = (1.0, 1.0)

    def summary(self) -> dict[str, Any]:
        return {"file": self.file, "tiling": self.tiling}

    def asset_ids(self) -> list[str]:
        return [self.asset]
