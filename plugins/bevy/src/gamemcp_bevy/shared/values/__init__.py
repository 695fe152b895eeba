"""Value types shared by tool arguments and components. The server imports this: keep it light."""

import contextlib
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from gamemcp_bevy.shared.limits import MAX_COORDINATE, MAX_NAME_LENGTH
from gamemcp_bevy.shared.values.spellings import color_channels, color_hex, glow_channels, vector


class Value(BaseModel):
    """A nested argument that is stored in the world as it was given."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def hex_channels(text: str) -> tuple[float, ...]:
    """The four sRGB channels of a `HexColor`."""
    return _with_alpha(tuple(byte / 255 for byte in bytes.fromhex(text[1:])))


def _with_height(point: tuple[float, ...]) -> tuple[float, ...]:
    return point if len(point) == 3 else (point[0], 0.0, point[1])


def _with_alpha(channels: tuple[float, ...]) -> tuple[float, ...]:
    return channels if len(channels) == 4 else (*channels, 1.0)


def _without_zero(scale: tuple[float, float, float]) -> tuple[float, float, float]:
    if min(map(abs, scale)) < 1e-6:
        raise ValueError("a scale cannot be 0 on any axis; to hide an entity set visible to false")
    return scale


def _with_length(vector: tuple[float, float, float]) -> tuple[float, float, float]:
    if max(map(abs, vector)) < 1e-6:
        raise ValueError("a direction cannot be [0, 0, 0]")
    return vector


def _known_alpha_mode(mode: str) -> str:
    mode = mode.strip().lower()
    if mode in {"opaque", "blend", "add", "multiply"}:
        return mode
    kind, _, cutoff = mode.partition(":")
    with contextlib.suppress(ValueError):
        if kind == "mask" and 0 <= float(cutoff or 0.5) <= 1:
            return f"mask:{float(cutoff or 0.5)}"
    raise ValueError("use opaque, blend, add, multiply or mask:CUTOFF with a cutoff from 0 to 1")


def _capitalised(value: object) -> object:
    return value.strip().capitalize() if isinstance(value, str) else value


# Limits that no ordinary call comes near stay out of the schemas, where each copy costs the assistant tokens.
_TEXT, _NUMBER = WithJsonSchema({"type": "string"}), WithJsonSchema({"type": "number"})

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH), _TEXT]
PathText = Annotated[str, Field(min_length=1, max_length=4096), _TEXT]
Unit = Annotated[float, Field(ge=0, le=1)]
Length = Annotated[float, Field(gt=0, le=MAX_COORDINATE)]
Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE), _NUMBER]
Vec3 = Annotated[tuple[Coordinate, Coordinate, Coordinate], vector("xyz")]
Scale = Annotated[tuple[Coordinate, Coordinate, Coordinate], vector("xyz", uniform=True), AfterValidator(_without_zero)]
Direction = Annotated[Vec3, AfterValidator(_with_length)]
MapOrSpacePoint = Annotated[tuple[Coordinate, ...], Field(min_length=2, max_length=3), vector("xz", "xyz")]
GroundPoint = Annotated[MapOrSpacePoint, AfterValidator(_with_height)]
"""[x, z] or [x, y, z]; always three numbers once validated."""
Seed = Annotated[int, Field(ge=0, lt=2**64), WithJsonSchema({"type": "integer", "minimum": 0})]
HexColor = Annotated[str, BeforeValidator(color_hex)]
"""Always #rrggbb or #rrggbbaa once validated."""
FieldOfView = Annotated[float, Field(ge=1, le=170)]
Color = Annotated[
    tuple[Unit, ...], Field(min_length=3, max_length=4), BeforeValidator(color_channels), AfterValidator(_with_alpha)
]
"""sRGB with optional alpha; always four channels once validated."""
Glow = Annotated[
    tuple[Annotated[float, Field(ge=0, le=100_000)], ...],
    Field(min_length=3, max_length=4),
    BeforeValidator(glow_channels),
    AfterValidator(_with_alpha),
]
"""Emitted light in linear RGB, which may exceed 1."""
AlphaMode = Annotated[str, AfterValidator(_known_alpha_mode)]
LightType = Literal["directional", "point", "spot"]
Intensity = Annotated[float, Field(ge=0, le=1e10)]
ConeAngle = Annotated[float, Field(ge=0, le=1.5708)]
ShapeKind = Annotated[
    Literal[
        "Cuboid", "Sphere", "Cylinder", "Cone", "Capsule", "Torus",
        "Plane", "Pyramid", "Tetrahedron", "Icosahedron", "Wedge",
    ],
    BeforeValidator(_capitalised),
]  # fmt: skip

SHAPE_DIMENSIONS: dict[str, dict[str, float]] = {
    "Cuboid": {"x": 1.0, "y": 1.0, "z": 1.0},
    "Sphere": {"radius": 0.5},
    "Cylinder": {"radius": 0.5, "height": 1.0},
    "Cone": {"radius": 0.5, "height": 1.0},
    "Capsule": {"radius": 0.5, "half_length": 0.5},
    "Torus": {"major_radius": 1.0, "minor_radius": 0.25},
    "Plane": {"x": 1.0, "z": 1.0},
    "Pyramid": {"base_x": 1.0, "base_z": 1.0, "height": 1.0},
    "Tetrahedron": {"radius": 1.0},
    "Icosahedron": {"radius": 1.0},
    "Wedge": {"x": 1.0, "y": 1.0, "z": 1.0},
}


def complete_dimensions(shape: str, given: dict[str, float]) -> dict[str, float]:
    """Fill in a shape's default dimensions; raise ValueError for one that it does not have."""
    defaults = SHAPE_DIMENSIONS[shape]
    if unknown := given.keys() - defaults.keys():
        raise ValueError(f"a {shape} has no dimension {min(unknown)!r}; it takes {', '.join(defaults)}")
    return defaults | given
