"""glTF materials as surfaces, and back."""

import io
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from gamemcp_bevy.engine.formats.gltf.container import Container, Json, too_large
from gamemcp_bevy.engine.geometry.mesh import Floats, srgb_to_linear
from gamemcp_bevy.engine.geometry.parts import Surface

K = TypeVar("K")
V = TypeVar("V")

MAX_TEXTURE_SIDE = 2048
"""Larger textures are scaled down."""
MAX_IMAGE_PIXELS = 8192 * 8192
MAX_TEXTURES = 1000
_IMAGE_FORMATS = ("PNG", "JPEG", "WEBP")


def linear_to_srgb(channels: ArrayLike) -> tuple[float, ...]:
    linear = np.clip(np.asarray(channels, dtype=np.float64), 0, 1)
    srgb = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return tuple(srgb.round(6).tolist())


class MaterialReader:
    """A surface has one texture, for its colour. Any other is replaced by its average, or left out."""

    def __init__(self, file: Container, lost: set[str]) -> None:
        self._file = file
        self._lost = lost
        self._surfaces: dict[int | None, Surface] = {}
        self._textures: dict[int, bytes] = {}
        self._averages: dict[int, Floats] = {}
        if len(file.tree.get("images", ())) > MAX_TEXTURES:
            raise too_large("textures", MAX_TEXTURES)

    def surface(self, index: int | None) -> Surface:
        return _once(self._surfaces, index, self._surface)

    def color_texture(self, index: int | None) -> Json:
        """The reference to a material's colour texture, which says how its uvs are to be read."""
        material = {} if index is None else self._file.item("materials", index)
        diffuse = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {}).get("diffuseTexture")
        reference: Json = material.get("pbrMetallicRoughness", {}).get("baseColorTexture") or diffuse or {}
        return reference

    def _surface(self, index: int | None) -> Surface:
        if index is None:
            # The standard's default is bare metal, which would turn a mesh that has only vertex colours black.
            return Surface(color=(1.0, 1.0, 1.0, 1.0), roughness=0.8)
        material = self._file.item("materials", index)
        pbr, extensions = material.get("pbrMetallicRoughness", {}), material.get("extensions", {})
        if not pbr and (old := extensions.get("KHR_materials_pbrSpecularGlossiness")):
            pbr = {"baseColorFactor": old.get("diffuseFactor", (1, 1, 1, 1)), "metallicFactor": 0}
        *color, alpha = pbr.get("baseColorFactor", (1, 1, 1, 1))
        _, roughness, metallic = self._averaged(pbr, "metallicRoughnessTexture")
        glow = srgb_to_linear(self._averaged(material, "emissiveTexture")) * material.get("emissiveFactor", 0)
        glow *= extensions.get("KHR_materials_emissive_strength", {}).get("emissiveStrength", 1)
        if "normalTexture" in material or "occlusionTexture" in material:
            self._lost.add("normal and occlusion maps")
        modes = {"OPAQUE": "opaque", "BLEND": "blend", "MASK": f"mask:{_unit(material.get('alphaCutoff', 0.5))}"}
        reference = self.color_texture(index)
        return Surface(
            color=(*linear_to_srgb(color), _unit(alpha)),
            metallic=_unit(metallic * pbr.get("metallicFactor", 1)),
            roughness=_unit(roughness * pbr.get("roughnessFactor", 1)),
            emissive=(*glow.clip(0, 100_000).round(6).tolist(), 1.0),
            alpha_mode=modes[material.get("alphaMode", "OPAQUE")],
            unlit="KHR_materials_unlit" in extensions,
            double_sided=bool(material.get("doubleSided")),
            texture=_once(self._textures, self._source(reference), self._encode_texture) if reference else None,
        )

    def _averaged(self, owner: Json, key: str) -> Floats:
        if key not in owner:
            return np.ones(3)
        self._lost.add("metalness, roughness and glow maps (their averages are used)")
        return _once(self._averages, self._source(owner[key]), self._measure_average)

    def _source(self, reference: Json) -> int:
        texture = self._file.item("textures", reference["index"])
        source: int = texture.get("extensions", {}).get("EXT_texture_webp", texture)["source"]
        return source

    def _measure_average(self, source: int) -> Floats:
        pixel = _decode(self._file.image(source), f"image {source}").convert("RGB").resize((1, 1), Image.Resampling.BOX)
        return np.asarray(pixel, dtype=np.float64).ravel() / 255

    def _encode_texture(self, source: int) -> bytes:
        """Written anew, so that the renderer never meets a file that only we could decode."""
        image = _decode(self._file.image(source), f"image {source}")
        is_photo = image.format == "JPEG"
        image = image.convert("RGB" if is_photo else "RGBA")
        if max(image.size) > MAX_TEXTURE_SIDE:
            self._lost.add(f"texture detail beyond {MAX_TEXTURE_SIDE} pixels a side")
            image.thumbnail((MAX_TEXTURE_SIDE, MAX_TEXTURE_SIDE))
        image.info.clear()
        output = io.BytesIO()
        image.save(output, "JPEG" if is_photo else "PNG", quality=95, compress_level=3)
        return output.getvalue()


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
    extensions: Json = {"KHR_materials_unlit": {}} if surface.unlit else {}
    if (strength := max(surface.emissive[:3])) > 0:
        material["emissiveFactor"] = [channel / max(strength, 1) for channel in surface.emissive[:3]]
        if strength > 1 and not surface.unlit:
            extensions["KHR_materials_emissive_strength"] = {"emissiveStrength": strength}
    return material | ({"extensions": extensions} if extensions else {})


def check_texture(data: bytes) -> None:
    """Raise ValueError unless the renderer can take it."""
    image = _decode(data, "a texture")
    if image.format == "WEBP" or max(image.size) > MAX_TEXTURE_SIDE:
        raise ValueError(f"a texture is not a PNG or JPEG file of up to {MAX_TEXTURE_SIDE} pixels a side")


def _decode(data: bytes, name: str) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(data), formats=_IMAGE_FORMATS)
        if image.width * image.height > MAX_IMAGE_PIXELS:
            raise too_large("pixels in one texture", MAX_IMAGE_PIXELS)
        image.load()
    except Image.DecompressionBombError as error:
        raise too_large("pixels in one texture", MAX_IMAGE_PIXELS) from error
    except (OSError, SyntaxError) as error:
        raise ValueError(f"{name} is not a whole PNG, JPEG or WebP file") from error
    return image


def _once(made: dict[K, V], key: K, make: Callable[[K], V]) -> V:
    # functools.cache on a method would keep the whole file in memory until the next full garbage collection.
    if key not in made:
        made[key] = make(key)
    return made[key]


def _unit(value: float) -> float:
    return round(min(max(float(value), 0.0), 1.0), 6)
