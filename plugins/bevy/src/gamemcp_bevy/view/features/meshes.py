"""Shows every entity's parts, with one Bevy asset for all equal meshes, surfaces and textures."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from pybevy import mesh as bevy
from pybevy.assets import Assets
from pybevy.color import LinearRgba
from pybevy.ecs import Entity
from pybevy.image import Image, ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor  # type: ignore[attr-defined]
from pybevy.light import NotShadowCaster
from pybevy.pbr import StandardMaterial
from pybevy.render import AlphaMode
from pybevy.wgpu import Face

from gamemcp import ToolError
from gamemcp_bevy.geometry.mesh import Mesh
from gamemcp_bevy.geometry.parts import Part, Surface, parts_of
from gamemcp_bevy.view import convert
from gamemcp_bevy.view.scene import Feature, Node, Scene


@dataclass
class _Shared:
    """Bevy frees an asset with its last handle, so it lives as long as a part holds this."""

    handle: Any


@dataclass
class _Shown:
    part: Part
    id: Entity
    assets: list[_Shared]


class Meshes(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._shown: dict[str, list[_Shown]] = {}
        self._assets: WeakValueDictionary[Hashable, _Shared] = WeakValueDictionary()

    def entity_changed(self, node: Node) -> None:
        try:
            parts = parts_of(self.scene.world, node.entity)
        except (ToolError, ValueError) as error:
            self.scene.view.emit("error", f"{node.entity.name!r} cannot be drawn: {error}")
            parts = ()
        old = self._shown.get(node.entity.name, [])
        if tuple(shown.part for shown in old) != parts:
            self._shown[node.entity.name] = [self._spawn(part, node) for part in parts]
            for shown in old:
                self.scene.despawn(shown.id)

    def entity_removed(self, node: Node) -> None:
        self._shown.pop(node.entity.name, None)

    def update(self, frame: object) -> None:
        if self.scene.world is self.scene.view.world:
            self.scene.view.asset_count = len(self._assets)

    def _spawn(self, part: Part, node: Node) -> _Shown:
        surface, file = part.surface, part.surface.texture
        textures = [self._share(file, Image, lambda: _texture(file))] if file else []
        mesh = self._share(part.mesh.key, bevy.Mesh, lambda: _mesh(part.mesh))
        material = self._share(surface, StandardMaterial, lambda: _material(surface, *textures))
        entity = self.scene.spawn(
            bevy.Mesh3d(mesh.handle),
            bevy.MeshMaterial3d(material.handle),
            convert.transform(part.transform),
            *([] if part.casts_shadow else [NotShadowCaster()]),
            parent=node.id,
        )
        return _Shown(part, entity, [mesh, material, *textures])

    def _share(self, key: Hashable, kind: Any, build: Callable[[], object]) -> _Shared:
        shared = self._assets.get(key)
        if shared is None:
            shared = self._assets[key] = _Shared(self.scene.ecs.resource(Assets[kind]).add(build()))
        return shared


def _mesh(source: Mesh) -> bevy.Mesh:
    mesh = bevy.Mesh(bevy.PrimitiveTopology.TriangleList)
    for attribute, values in (
        (bevy.Mesh.ATTRIBUTE_POSITION, source.positions),
        (bevy.Mesh.ATTRIBUTE_NORMAL, source.normals),
        (bevy.Mesh.ATTRIBUTE_UV_0, source.uvs),
        (bevy.Mesh.ATTRIBUTE_COLOR, source.colors),
    ):
        if values is not None:
            mesh.insert_attribute(attribute, values)
    mesh.insert_indices(source.triangles.ravel())
    return mesh


def _texture(file: bytes) -> Image:
    image = Image.from_buffer(file)
    repeat, linear = ImageAddressMode.Repeat, ImageFilterMode.Linear
    tiled = ImageSamplerDescriptor(repeat, repeat, repeat, linear, linear)
    image.sampler = ImageSampler.descriptor(tiled)  # type: ignore[assignment]
    return image


def _material(surface: Surface, texture: _Shared | None = None) -> StandardMaterial:
    mode, _, cutoff = surface.blending.partition(":")
    return StandardMaterial(
        base_color=convert.color(surface.color),
        base_color_texture=texture.handle if texture else None,
        emissive=LinearRgba.rgb(*surface.emissive[:3]),
        metallic=surface.metallic,
        perceptual_roughness=surface.roughness,
        reflectance=surface.reflectance,
        alpha_mode=AlphaMode.Mask(float(cutoff)) if cutoff else getattr(AlphaMode, mode.upper()),
        unlit=surface.unlit,
        double_sided=surface.double_sided,
        cull_mode=None if surface.double_sided else Face.Back,
    )
