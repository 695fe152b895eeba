"""What an entity looks like."""

from pydantic import Field, ValidationInfo, field_validator

from gamemcp_bevy.values import (
    AlphaMode,
    Color,
    Glow,
    Length,
    ShapeKind,
    Unit,
    complete_dimensions,
)
from gamemcp_bevy.world.component import Component


class Shape(Component):
    """A primitive, centred on its entity."""

    key = "shape"

    kind: ShapeKind
    dimensions: dict[str, Length] = Field(default_factory=dict, validate_default=True)

    @field_validator("dimensions")
    @classmethod
    def _complete(cls, given: dict[str, float], info: ValidationInfo) -> dict[str, float]:
        return complete_dimensions(info.data["kind"], given) if "kind" in info.data else given


class Material(Component):
    """Laid over the surface of every part the entity draws; None keeps the part's own value."""

    key = "material"

    color: Color | None = None
    metallic: Unit | None = None
    roughness: Unit | None = None
    reflectance: Unit | None = None
    emissive: Glow | None = None
    alpha_mode: AlphaMode | None = None
    unlit: bool | None = None
    double_sided: bool | None = None
