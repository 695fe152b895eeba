"""Positions, rotations and scales, in s&box's terms: inches, +x forward, +z up."""

import math
from functools import lru_cache
from typing import Any

Vector = tuple[float, ...]
# Position, rotation and scale. The rotation is a quaternion, or pitch, yaw and roll where a server gives only those.
Transform = tuple[Vector, Vector, Vector]
PartialTransform = tuple[Vector | None, Vector | None, Vector | None]

ORIGIN: Vector = (0.0, 0.0, 0.0)
UNROTATED: Vector = (0.0, 0.0, 0.0, 1.0)
UNSCALED: Vector = (1.0, 1.0, 1.0)
IDENTITY: Transform = (ORIGIN, UNROTATED, UNSCALED)
UNKNOWN: PartialTransform = (None, None, None)


def parse_vector(text: str) -> Vector:
    x, y, z = text.split(",")
    return float(x), float(y), float(z)


_parse_scale = lru_cache(maxsize=256)(parse_vector)


@lru_cache(maxsize=256)
def _parse_quaternion(text: str) -> Vector:
    x, y, z, w = text.split(",")
    return float(x), float(y), float(z), float(w)


def parse_transform(position: str | None, rotation: str | None, scale: str | None) -> Transform:
    """From the comma-separated forms of a scene file. What is absent is the identity."""
    return (
        ORIGIN if position is None else parse_vector(position),
        UNROTATED if rotation is None else _parse_quaternion(rotation),
        UNSCALED if scale is None else _parse_scale(scale),
    )


def to_world(parent: Transform, local: Transform) -> Transform:
    (origin_x, origin_y, origin_z), parent_rotation, parent_scale = parent
    (x, y, z), rotation, scale = local
    if parent_scale != UNSCALED:
        scale_x, scale_y, scale_z = parent_scale
        x, y, z = x * scale_x, y * scale_y, z * scale_z
        scale = (scale[0] * scale_x, scale[1] * scale_y, scale[2] * scale_z)
    if parent_rotation != UNROTATED:
        i, j, k, w = parent_rotation
        cross_x, cross_y, cross_z = 2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x)
        x += w * cross_x + j * cross_z - k * cross_y
        y += w * cross_y + k * cross_x - i * cross_z
        z += w * cross_z + i * cross_y - j * cross_x
        rotation = parent_rotation if rotation == UNROTATED else _multiply(parent_rotation, rotation)
    return (origin_x + x, origin_y + y, origin_z + z), rotation, scale


def _multiply(first: Vector, second: Vector) -> Vector:
    (i, j, k, w), (x, y, z, real) = first, second
    return (
        w * x + i * real + j * z - k * y,
        w * y + j * real + k * x - i * z,
        w * z + k * real + i * y - j * x,
        w * real - i * x - j * y - k * z,
    )


def _angles(rotation: Vector) -> Vector:
    if len(rotation) == 3:
        return rotation
    x, y, z, w = rotation
    pitch = math.asin(max(-1.0, min(1.0, 2 * (w * y - x * z))))
    yaw = math.atan2(2 * (x * y + w * z), 2 * (w * w + x * x) - 1)
    roll = math.atan2(2 * (y * z + w * x), 2 * (w * w + z * z) - 1)
    return math.degrees(pitch), math.degrees(yaw), math.degrees(roll)


def vector_json(vector: Vector | None, names: tuple[str, ...] = ("x", "y", "z")) -> dict[str, float] | None:
    if vector is None:
        return None
    # Adding zero turns -0.0 into 0.0.
    return {name: round(value, 2) + 0.0 for name, value in zip(names, vector, strict=True)}


def transform_json(transform: PartialTransform | None) -> dict[str, Any] | None:
    if transform is None:
        return None
    position, rotation, scale = transform
    return {
        "position": vector_json(position),
        "rotation": None if rotation is None else vector_json(_angles(rotation), ("pitch", "yaw", "roll")),
        "scale": vector_json(scale),
    }
