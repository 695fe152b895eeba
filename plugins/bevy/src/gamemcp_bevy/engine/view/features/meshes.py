"""Shows the parts that no other feature does, with one Bevy asset for all equal meshes, surfaces and textures."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from pybevy import mesh as bevy
from pybevy.assets import Assets
from pybevy.ecs import Entity
from pybevy.light import NotShadowCaster
from pybevy.pbr import StandardMaterial

from gamemcp_bevy.engine.formats.images import mipmapped
from gamemcp_bevy.engine.geometry.parts import Part
from gamemcp_bevy.engine.view import convert
from gamemcp_bevy.engine.view.loading import Loading, are_settled, loading_image
from gamemcp_bevy.engine.view.scene import Feature, Node, Scene


@dataclass
class _Shared:
    """Bevy frees an asset with its last handle, so it lives as long as a part holds this."""

    handle: Any


@dataclass(slots=True)
class _Shown:
    part: Part
    id: Entity
    assets: tuple[object, ...]


class Meshes(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._shown: dict[str, list[_Shown]] = {}
        self._assets: WeakValueDictionary[Hashable, _Shared] = WeakValueDictionary()
        self._textures: WeakValueDictionary[bytes, Loading] = WeakValueDictionary()
        self._waiting: dict[str, tuple[Node, list[Loading | None]]] = {}

    def entity_changed(self, node: Node) -> None:
        name = node.entity.name
        parts = tuple(part for part in self.scene.parts(node) if _is_plain(part))
        old = self._shown.get(name, ())
        if tuple(shown.part for shown in old) == parts:
            self._waiting.pop(name, None)
            return
        textures = [self._texture(part.surface.texture) for part in parts]
        if not are_settled(textures, self.scene.ecs):
            self._waiting[name] = (node, textures)
            return
        self._waiting.pop(name, None)
        self._shown[name] = [self._spawn(part, texture, node) for part, texture in zip(parts, textures, strict=True)]
        for shown in old:
            self.scene.despawn(shown.id)

    def entity_removed(self, node: Node) -> None:
        self._shown.pop(node.entity.name, None)
        self._waiting.pop(node.entity.name, None)

    def update(self, frame: object) -> None:
        for node, textures in list(self._waiting.values()):
            if are_settled(textures, self.scene.ecs):
                self.entity_changed(node)
        if self.scene.world is self.scene.view.world:
            self.scene.view.asset_count = len(self._assets) + len(self._textures)

    def is_ready(self) -> bool:
        return not self._waiting

    def _spawn(self, part: Part, texture: Loading | None, node: Node) -> _Shown:
        if texture and texture.failure:
            self.scene.view.emit("error", f"The texture of {node.entity.name!r} cannot be drawn: {texture.failure}.")
        mesh = self._share(part.mesh.key, bevy.Mesh, lambda: convert.mesh(part.mesh))
        material = self._share(
            part.surface, StandardMaterial, lambda: convert.material(part.surface, texture and texture.handle)
        )
        entity = self.scene.spawn(
            bevy.Mesh3d(mesh.handle),
            bevy.MeshMaterial3d(material.handle),
            convert.transform(part.transform),
            *([] if part.casts_shadow else [NotShadowCaster()]),
            parent=node.id,
        )
        return _Shown(part, entity, (mesh, material, texture))

    def _share(self, key: Hashable, kind: Any, build: Callable[[], object]) -> _Shared:
        shared = self._assets.get(key)
        if shared is None:
            shared = self._assets[key] = _Shared(self.scene.ecs.resource(Assets[kind]).add(build()))
        return shared

    def _texture(self, file: bytes | None) -> Loading | None:
        if file is None:
            return None
        return self._textures.get(file) or self._textures.setdefault(file, loading_image(lambda: mipmapped(file)))


def _is_plain(part: Part) -> bool:
    return not (part.from_file or part.surface.waves or part.surface.is_terrain)
