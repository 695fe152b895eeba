"""glTF materials: writing ours, and changing a file's."""

import copy
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from gamemcp_bevy.engine.formats.gltf.container import Json
from gamemcp_bevy.engine.geometry.mesh import srgb_to_linear
from gamemcp_bevy.engine.geometry.parts import Surface
from gamemcp_bevy.engine.world.components.appearance import Material

PLAIN: Json = {"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.8}}
"""For a mesh without a material. The standard's is bare metal, which would turn vertex colours black."""

TEXTURE_TRANSFORM = "KHR_texture_transform"
_SPECULAR_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"
_UNLIT, EMISSIVE_STRENGTH = "KHR_materials_unlit", "KHR_materials_emissive_strength"


def linear_to_srgb(channels: ArrayLike) -> tuple[float, ...]:
    linear = np.clip(np.asarray(channels, dtype=np.float64), 0, 1)
    srgb = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return tuple(srgb.round(6).tolist())


def name_of(surface: Surface, texture_name: str) -> str:
    """By what it looks like, so that the name is the same in every export."""
    glow = np.divide(surface.emissive[:3], max(*surface.emissive[:3], 1e-9))
    channels = linear_to_srgb(glow) if glow.any() else surface.color[:3]
    color = bytes(round(255 * min(max(channel, 0), 1)) for channel in channels).hex()
    if surface.texture or surface.waves or surface.is_terrain:
        return texture_name if surface.texture else "water" if surface.waves else "terrain"
    kinds = {
        "glow": glow.any(),
        "unlit": surface.unlit,
        "glass": surface.is_glass,
        "metal": surface.metallic > 0.5,
        "gloss": surface.roughness < 0.4,
    }
    return f"{next((kind for kind, fits in kinds.items() if fits), 'matte')}_{color}"


def is_material_extension(name: str) -> bool:
    """These hold only numbers and references to textures, so they can be copied without being understood."""
    return name.startswith("KHR_materials_") or name == TEXTURE_TRANSFORM


def with_textures(material: Json, texture: Callable[[int, str], int]) -> Json:
    """A copy in which each texture is what the function gives for its index and its slot, such as normalTexture."""
    copied = {}
    for key, value in material.items():
        if key == "extensions":
            value = {name: held for name, held in value.items() if is_material_extension(name)}
        if isinstance(value, dict) and key != "extras":
            value = with_textures(value, texture)
            if key.endswith("Texture"):
                value["index"] = texture(value["index"], key)
        if key != "extensions" or value:
            copied[key] = value
    return copied


def check_material(material: Json) -> None:
    """Raise an error for values that Bevy's loader would refuse the whole model for."""
    pbr = material.get("pbrMetallicRoughness", {})
    numbers = [
        (pbr.get("baseColorFactor", [1] * 4), 4),
        (material.get("emissiveFactor", [0] * 3), 3),
        ([pbr.get("metallicFactor", 1), pbr.get("roughnessFactor", 1), material.get("alphaCutoff", 0)], 3),
    ]
    if (
        any(len(values) != count or not {*map(type, values)} <= {int, float} for values, count in numbers)
        or material.get("alphaMode", "OPAQUE") not in ("OPAQUE", "MASK", "BLEND")
        or type(material.get("doubleSided", False)) is not bool
    ):
        raise ValueError(f"the material {material.get('name', '')!r:.100} has a value that it cannot have")


def as_metallic_roughness(material: Json) -> Json:
    """The nearest that Bevy has to a material of the older, specular and glossy, kind."""
    extensions = dict(material.get("extensions", {}))
    old = extensions.pop(_SPECULAR_GLOSSINESS, None)
    if old is None or material.get("pbrMetallicRoughness"):
        return material
    pbr = {
        "baseColorFactor": old.get("diffuseFactor", [1, 1, 1, 1]),
        "metallicFactor": 0,
        "roughnessFactor": 0.6 if "specularGlossinessTexture" in old else 1 - old.get("glossinessFactor", 1),
    }
    if "diffuseTexture" in old:
        pbr["baseColorTexture"] = old["diffuseTexture"]
    return material | {"pbrMetallicRoughness": pbr, "extensions": extensions}


def unlit(material: Json) -> Json:
    return material | {"extensions": {_UNLIT: {}}}


def repainted(material: Json, paint: Material) -> Json:
    """A file's material with the values that its entity sets. Its maps stay."""
    given = {field: value for field, value in paint if value is not None}
    ours = encode_material(Surface(**given), None)
    changed = copy.deepcopy(as_metallic_roughness(material))
    pbr, extensions = changed.setdefault("pbrMetallicRoughness", {}), changed.pop("extensions", {})
    for field, key in (("color", "baseColorFactor"), ("metallic", "metallicFactor"), ("roughness", "roughnessFactor")):
        if field in given:
            pbr[key] = ours["pbrMetallicRoughness"][key]
    if paint.alpha_mode or (paint.color and paint.color[3] < 1):
        changed.pop("alphaCutoff", None)
        changed |= {key: ours[key] for key in ("alphaMode", "alphaCutoff", "extras") if key in ours}
    if paint.double_sided is not None:
        changed["doubleSided"] = paint.double_sided
    if paint.emissive is not None:
        changed.pop("emissiveTexture", None)
        extensions.pop(EMISSIVE_STRENGTH, None)
        changed["emissiveFactor"] = ours.get("emissiveFactor", [0, 0, 0])
    if paint.unlit is not None:
        extensions = {} if paint.unlit else {name: held for name, held in extensions.items() if name != _UNLIT}
    extensions |= ours.get("extensions", {})
    return changed | ({"extensions": extensions} if extensions else {})


def encode_material(surface: Surface, texture_index: int | None) -> Json:
    mode, _, cutoff = surface.blending.partition(":")
    pbr: Json = {
        "baseColorFactor": [*srgb_to_linear(surface.color[:3]).clip(0, 1).tolist(), surface.color[3]],
        "metallicFactor": surface.metallic,
        "roughnessFactor": surface.roughness,
    }
    if texture_index is not None:
        pbr["baseColorTexture"] = {"index": texture_index}
    material: Json = {
        "pbrMetallicRoughness": pbr,
        "alphaMode": {"opaque": "OPAQUE", "mask": "MASK"}.get(mode, "BLEND"),
        "doubleSided": surface.double_sided,
    }
    if cutoff:
        material["alphaCutoff"] = float(cutoff)
    if mode in ("add", "multiply"):
        material["extras"] = {"blending": mode}  # glTF has neither; the HTML viewer reads this.
    extensions: Json = {_UNLIT: {}} if surface.unlit else {}
    if (strength := max(surface.emissive[:3])) > 0:
        material["emissiveFactor"] = [channel / max(strength, 1) for channel in surface.emissive[:3]]
        if strength > 1 and not surface.unlit:
            extensions[EMISSIVE_STRENGTH] = {"emissiveStrength": strength}
    return material | ({"extensions": extensions} if extensions else {})
