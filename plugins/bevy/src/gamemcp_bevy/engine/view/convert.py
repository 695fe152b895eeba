"""Our values as Bevy's."""

from collections.abc import Sequence
from typing import Any

from pybevy import mesh as bevy_mesh
from pybevy import transform as bevy
from pybevy.color import Color, LinearRgba
from pybevy.math import Quat, Vec3
from pybevy.pbr import StandardMaterial
from pybevy.render import AlphaMode
from pybevy.wgpu import Face

from gamemcp_bevy.engine.geometry.mesh import Mesh
from gamemcp_bevy.engine.geometry.parts import Surface
from gamemcp_bevy.engine.geometry.transforms import quaternion_of
from gamemcp_bevy.engine.world import Transform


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


def mesh(source: Mesh) -> bevy_mesh.Mesh:
    built = bevy_mesh.Mesh(bevy_mesh.PrimitiveTopology.TriangleList)
    for attribute, values in (
        (bevy_mesh.Mesh.ATTRIBUTE_POSITION, source.positions),
        (bevy_mesh.Mesh.ATTRIBUTE_NORMAL, source.normals),
        (bevy_mesh.Mesh.ATTRIBUTE_UV_0, source.uvs),
        (bevy_mesh.Mesh.ATTRIBUTE_COLOR, source.colors),
    ):
        if values is not None:
            built.insert_attribute(attribute, values)
    built.insert_indices(source.triangles.ravel())
    return built


def material(surface: Surface, texture: Any = None) -> StandardMaterial:
    mode, _, cutoff = surface.blending.partition(":")
    return StandardMaterial(
        base_color=color(surface.color),
        base_color_texture=texture,
        emissive=LinearRgba.rgb(*surface.emissive[:3]),
        metallic=surface.metallic,
        perceptual_roughness=surface.roughness,
        reflectance=surface.reflectance,
        alpha_mode=AlphaMode.Mask(float(cutoff)) if cutoff else getattr(AlphaMode, mode.upper()),
        unlit=surface.unlit,
        double_sided=surface.double_sided,
        cull_mode=None if surface.double_sided else Face.Back,
    )
