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

from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh, srgb_to_linear
from gamemcp_bevy.engine.geometry.parts import Surface
from gamemcp_bevy.engine.geometry.transforms import quaternion_of
from gamemcp_bevy.engine.view.tone import shown_glow
from gamemcp_bevy.engine.world import Transform
from gamemcp_bevy.engine.world.components.appearance import Material

_SETTINGS_OF = {
    "color": ("base_color",),
    "roughness": ("perceptual_roughness",),
    "double_sided": ("double_sided", "cull_mode"),
}
_SET_BY_GLTF = (
    "base_color", "base_color_texture", "base_color_channel", "emissive", "emissive_texture", "emissive_channel",
    "perceptual_roughness", "metallic", "metallic_roughness_texture", "metallic_roughness_channel", "reflectance",
    "normal_map_texture", "normal_map_channel", "occlusion_texture", "occlusion_channel", "specular_tint",
    "specular_transmission", "thickness", "ior", "attenuation_distance", "attenuation_color", "anisotropy_strength",
    "anisotropy_rotation", "clearcoat", "clearcoat_perceptual_roughness", "double_sided", "cull_mode", "unlit",
    "alpha_mode", "uv_transform",
)  # fmt: skip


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
    return StandardMaterial(
        base_color_texture=texture, **_settings(surface) | (_glass(surface) if surface.is_glass else {})
    )


def repainted(original: Any, paint: Material) -> StandardMaterial:
    """A copy of a model's material with the values that its entity sets."""
    given = {field: value for field, value in paint if value is not None}
    wanted = _settings(Surface(**given))
    changed = {name: wanted[name] for field in given for name in _SETTINGS_OF.get(field, (field,))}
    if paint.color and paint.color[3] < 1:
        changed["alpha_mode"] = wanted["alpha_mode"]
    if paint.emissive:
        changed["emissive_texture"] = None
    return StandardMaterial(**{name: getattr(original, name) for name in _SET_BY_GLTF} | changed)


def _linear(channels: Floats, alpha: float) -> Color:
    red, green, blue = channels.tolist()
    return Color.linear_rgba(red, green, blue, alpha)


def _settings(surface: Surface) -> dict[str, Any]:
    mode, _, cutoff = surface.blending.partition(":")
    # Daylight on top of a strong glow would bleach it.
    reflected = 1 if surface.unlit else 1 / max(*surface.emissive[:3], 1)
    return {
        "base_color": _linear(srgb_to_linear(surface.color[:3]) * reflected, surface.color[3]),
        "emissive": LinearRgba.rgb(*shown_glow(surface.emissive).tolist()),
        "metallic": surface.metallic,
        "perceptual_roughness": surface.roughness,
        "reflectance": surface.reflectance * reflected,
        "alpha_mode": AlphaMode.Mask(float(cutoff)) if cutoff else getattr(AlphaMode, mode.upper()),
        "unlit": surface.unlit,
        "double_sided": surface.double_sided,
        "cull_mode": None if surface.double_sided else Face.Back,
    }


def _glass(surface: Surface) -> dict[str, Any]:
    """Plain blending would fade the reflections with the colour."""
    alpha, tint = surface.color[3], srgb_to_linear(surface.color[:3])
    if surface.thickness and not surface.metallic:
        return {
            "base_color": _linear(tint ** min(0.2 + 1.6 * alpha, 1), 1),
            "alpha_mode": AlphaMode.OPAQUE,
            "specular_transmission": 1 - alpha**3,
            "reflectance": 1.5 * surface.reflectance,
            "thickness": 0.45 * surface.thickness,
        }
    return {"base_color": _linear(tint * alpha, alpha), "alpha_mode": AlphaMode.PREMULTIPLIED}
