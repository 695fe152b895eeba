"""Our values as Bevy's."""

from collections.abc import Sequence

from pybevy import transform as bevy
from pybevy.color import Color
from pybevy.math import Quat, Vec3

from gamemcp_bevy.geometry.transforms import quaternion_of
from gamemcp_bevy.world import Transform


def color(srgba: Sequence[float]) -> Color:
    return Color.srgba(*srgba)


def transform(value: Transform) -> bevy.Transform:
    rotation = Quat.from_xyzw(*quaternion_of(value.rotation_degrees))
    return bevy.Transform(Vec3(*value.position), rotation, Vec3(*value.scale))


def facing(direction: Sequence[float]) -> bevy.Transform:
    """A rotation that points -Z, the way lights shine, along a direction."""
    x, _, z = direction
    up = Vec3.Y if max(abs(x), abs(z)) > 1e-4 else Vec3.Z
    return bevy.Transform().looking_to(Vec3(*direction), up)
