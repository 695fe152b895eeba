"""The sky and moving water, which have shaders of their own."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from pybevy.app import App
from pybevy.assets import Assets, AssetServer
from pybevy.camera import NoFrustumCulling
from pybevy.ecs import Entity
from pybevy.light import NotShadowCaster
from pybevy.mesh import Mesh, Mesh3d
from pybevy.pbr import MeshMaterial3dShader, ShaderMaterial, ShaderMaterialPlugin
from pybevy.shader import Shader

from gamemcp.files import write_atomic
from gamemcp_bevy.engine.geometry.lighting import Dome, Look
from gamemcp_bevy.engine.geometry.mesh import srgb_to_linear
from gamemcp_bevy.engine.geometry.parts import Part, Surface, parts_of
from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.geometry.waves import SWELLS
from gamemcp_bevy.engine.sim.animation import SECONDS_KEY
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.view import convert
from gamemcp_bevy.engine.view.eye import Eye
from gamemcp_bevy.engine.view.scene import Feature, Node, Scene
from gamemcp_bevy.engine.world.components.landscape import Water

_SKY = Part(primitive("Sphere", radius=8e6), Surface(unlit=True, double_sided=True))
"""Around every place that a camera can be."""
_UNIFORM_FLOATS = 256


@dataclass
class _Shown:
    part: Part
    id: Entity
    material: Any
    uniforms: list[float] | None = None


class Outdoors(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._sky: _Shown | None = None
        self._waters: dict[str, _Shown] = {}
        self._shaders: dict[str, Any] = {}

    @classmethod
    def install(cls, app: App) -> None:
        app.add_plugins(ShaderMaterialPlugin())

    def entity_changed(self, node: Node) -> None:
        parts = parts_of(self.scene.world, node.entity) if node.entity.get(Water) else ()
        part = next((part for part in parts if part.surface.waves), None)
        shown = self._waters.get(node.entity.name)
        if shown and shown.part is not part:
            self.scene.despawn(self._waters.pop(node.entity.name).id)
        if part and node.entity.name not in self._waters:
            self._waters[node.entity.name] = self._spawn(part, "water", node.id)

    def entity_removed(self, node: Node) -> None:
        self._waters.pop(node.entity.name, None)

    def update(self, frame: Frame) -> None:
        if self.scene.look.dome and self._sky is None:
            self._sky = self._spawn(_SKY, "sky", None)
        elif self._sky and self.scene.look.dome is None:
            self.scene.despawn(self._sky.id)
            self._sky = None

    def is_ready(self) -> bool:
        return all(self.scene.ecs.resource(AssetServer).is_loaded(shader) for shader in self._shaders.values())

    def dress(self, eye: Eye, frame: Frame) -> None:
        for shown in filter(None, [self._sky, *self._waters.values()]):
            uniforms = _uniforms(self.scene.look_in(frame), frame.extras.get(SECONDS_KEY, 0.0), shown.part.surface)
            if uniforms != shown.uniforms:
                shown.uniforms = uniforms
                material = self.scene.ecs.resource(Assets[ShaderMaterial]).get_mut(shown.material)
                assert material is not None
                material.set_data_floats(0, uniforms)

    def _spawn(self, part: Part, shader: str, parent: Entity | None) -> _Shown:
        ecs, path = self.scene.ecs, f"shaders/{shader}.wgsl"
        if shader not in self._shaders:
            sources = files("gamemcp_bevy.engine.view") / "shaders"
            text = (sources / "common.wgsl").read_bytes() + (sources / f"{shader}.wgsl").read_bytes()
            write_atomic(Path("assets", path), text)
            self._shaders[shader] = ecs.resource(AssetServer).load(path, Shader)
        vertex_shader = path if part.surface.waves else None
        material = ShaderMaterial(convert.material(part.surface), path, vertex_shader, [0.0] * _UNIFORM_FLOATS)
        handle = ecs.resource(Assets[ShaderMaterial]).add(material)
        mesh = Mesh3d(ecs.resource(Assets[Mesh]).add(convert.mesh(part.mesh)))
        spawned = self.scene.spawn(
            mesh, MeshMaterial3dShader(handle), NotShadowCaster(), NoFrustumCulling(), parent=parent
        )
        return _Shown(part, spawned, handle)


def _uniforms(look: Look, seconds: float, surface: Surface) -> list[float]:
    """The `Outdoors` struct of common.wgsl."""
    dome = look.dome or Dome(look.background, look.background, look.background, look.background)
    sun = look.sun if look.dome else None
    to_sun = -np.array(sun.direction) / np.linalg.norm(sun.direction) if sun else np.zeros(3)
    sunlight = srgb_to_linear(sun.color[:3]) * min(sun.intensity / 1000, 1) if sun else np.zeros(3)
    wave_height, wave_speed = surface.waves or (0.0, 0.0)
    rows = [
        (*srgb_to_linear(dome.zenith[:3]), dome.stars),
        (*srgb_to_linear(dome.horizon[:3]), dome.clouds),
        (*srgb_to_linear(dome.glow[:3]), seconds),
        (*srgb_to_linear(dome.cloud[:3]), wave_height),
        (*sunlight, wave_speed),
        (*to_sun, look.fog is not None),
        (*srgb_to_linear((look.fog.color if look.fog else look.background)[:3]), 0),
        *SWELLS,
    ]
    return [float(value) for row in rows for value in row]
