"""Shows every entity's parts but water, with one Bevy asset for all equal meshes, surfaces and textures."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from pybevy import mesh as bevy
from pybevy.assets import Assets
from pybevy.ecs import Entity
from pybevy.image import Image, ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor  # type: ignore[attr-defined]
from pybevy.light import NotShadowCaster
from pybevy.pbr import StandardMaterial

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.parts import Part, parts_of
from gamemcp_bevy.engine.view import convert
from gamemcp_bevy.engine.view.scene import Feature, Node, Scene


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
            parts = tuple(part for part in parts_of(self.scene.world, node.entity) if part.surface.waves is None)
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
        mesh = self._share(part.mesh.key, bevy.Mesh, lambda: convert.mesh(part.mesh))
        material = self._share(
            surface, StandardMaterial, lambda: convert.material(surface, *(t.handle for t in textures))
        )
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


def _texture(file: bytes) -> Image:
    image = Image.from_buffer(file)
    repeat, linear = ImageAddressMode.Repeat, ImageFilterMode.Linear
    tiled = ImageSamplerDescriptor(repeat, repeat, repeat, linear, linear)
    image.sampler = ImageSampler.descriptor(tiled)  # type: ignore[assignment]
    return image
