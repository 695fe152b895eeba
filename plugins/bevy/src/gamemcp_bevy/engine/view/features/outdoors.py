"""The sky, terrain and moving water, which have shaders of their own."""

from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from pybevy.app import App
from pybevy.assets import Assets, AssetServer
from pybevy.camera import NoFrustumCulling, Visibility
from pybevy.ecs import Entity
from pybevy.light import NotShadowCaster
from pybevy.mesh import Mesh, Mesh3d
from pybevy.pbr import MeshMaterial3dShader, ShaderMaterial, ShaderMaterialPlugin
from pybevy.shader import Shader

from gamemcp.files import write_atomic
from gamemcp_bevy.engine.geometry.drawables.terrain import cliff_color, soil_colors
from gamemcp_bevy.engine.geometry.horizon import (
    REACH,
    Setting,
    distant_land,
    distant_sea,
    distant_woods,
    in_the_way,
    setting_of,
)
from gamemcp_bevy.engine.geometry.lighting import Dome, Look
from gamemcp_bevy.engine.geometry.mesh import srgb_to_linear
from gamemcp_bevy.engine.geometry.paint import MATT, painted
from gamemcp_bevy.engine.geometry.parts import Part, Surface
from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.geometry.transforms import world_matrix
from gamemcp_bevy.engine.geometry.waves import SWELLS
from gamemcp_bevy.engine.sim.animation import SECONDS_KEY
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.view import convert
from gamemcp_bevy.engine.view.eye import Eye
from gamemcp_bevy.engine.view.scene import Feature, Node, Scene
from gamemcp_bevy.engine.view.shot import NO_FOG_KEY
from gamemcp_bevy.engine.view.tone import backdrop
from gamemcp_bevy.engine.world.components.landscape import Terrain
from gamemcp_bevy.engine.world.components.staging import Camera

_SKY = Part(primitive("Sphere", radius=8e6), Surface(unlit=True, double_sided=True), casts_shadow=False)
"""Around every place that a camera can be."""
_UNIFORM_FLOATS = 256
_MOTTLING = {"grass": 1.0, "sand": 0.4, "snow": 0.2, "rock": 1.0, "custom": 0.0}


@dataclass
class _Shown:
    """`ground` is how mottled it is, the colour of its cliffs, and whether it has any."""

    part: Part
    id: Entity
    material: Any
    ground: tuple[float, ...]
    uniforms: list[float] | None = None


class Outdoors(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._sky: _Shown | None = None
        self._pieces: dict[tuple[str, str], _Shown] = {}
        self._beyond: dict[str | int, _Shown] = {}
        self._hidden_for: tuple[Camera, bool] | None = None
        self._setting: Setting | None = None
        self._beyond_made_of: tuple[object, ...] = ()
        self._version = -1
        self._shaders: dict[str, Any] = {}

    @classmethod
    def install(cls, app: App) -> None:
        app.add_plugins(ShaderMaterialPlugin())

    def entity_changed(self, node: Node) -> None:
        entity, parts = node.entity, self.scene.parts(node)
        wanted = {
            "water": next((part for part in parts if part.surface.waves), None),
            "land": next((part for part in parts if part.surface.is_terrain), None),
        }
        for shader, part in wanted.items():
            key = (entity.name, shader)
            if key in self._pieces and self._pieces[key].part is not part:
                self.scene.despawn(self._pieces.pop(key).id)
            if part and key not in self._pieces:
                terrain = entity.get(Terrain) if shader == "land" else None
                self._pieces[key] = (
                    self._spawn_land(part, terrain, node) if terrain else self._spawn(part, shader, node.id)
                )

    def entity_removed(self, node: Node) -> None:
        for shader in ("water", "land"):
            self._pieces.pop((node.entity.name, shader), None)

    def update(self, frame: Frame) -> None:
        if self.scene.look.dome and self._sky is None:
            self._sky = self._spawn(_SKY, "sky", None)
        elif self._sky and self.scene.look.dome is None:
            self.scene.despawn(self._sky.id)
            self._sky = None
        if self._version != self.scene.world.version:
            self._version = self.scene.world.version
            self._setting = setting_of(self.scene.world) if self._sky else None
        self._show_beyond(self._setting)

    def is_ready(self) -> bool:
        return all(self.scene.ecs.resource(AssetServer).is_loaded(shader) for shader in self._shaders.values())

    def prepare_camera(self, eye: Eye, frame: Frame) -> None:
        is_map, horizon = bool(frame.extras.get(NO_FOG_KEY)), (0.0, 0.0, 0.0)
        if self._setting and not is_map:
            matrix = world_matrix(self.scene.world, self._setting.entity)
            horizon = (matrix[0, 3], matrix[2, 3], max(self._setting.terrain.size) / 2 * np.linalg.norm(matrix[:3, 0]))
        if self._beyond and self._hidden_for != (eye.pose, is_map):
            self._hidden_for = (eye.pose, is_map)
            self._hide_what_is_in_the_way(eye.pose, everything=is_map)
        for shown in filter(None, [self._sky, *self._pieces.values(), *self._beyond.values()]):
            seconds = 0.0 if shown.part.surface.is_terrain else frame.extras.get(SECONDS_KEY, 0.0)
            uniforms = _uniforms(self.scene.look_in(frame), seconds, shown, horizon)
            if uniforms != shown.uniforms:
                shown.uniforms = uniforms
                material = self.scene.ecs.resource(Assets[ShaderMaterial]).get_mut(shown.material)
                assert material is not None
                material.set_data_floats(0, uniforms)

    def _hide_what_is_in_the_way(self, camera: Camera, *, everything: bool) -> None:
        woods: set[int] = set()
        if not everything and self._setting and (land := self._beyond.get("land")):
            everything, woods = in_the_way(self.scene.world, self._setting, land.part.mesh, camera)
        for key, shown in self._beyond.items():
            self.scene.ecs.entity(shown.id).insert(
                Visibility.HIDDEN if everything or key in woods else Visibility.INHERITED
            )

    def _show_beyond(self, setting: Setting | None) -> None:
        land = self._pieces.get((setting.entity.name, "land")) if setting and setting.has_land else None
        sea = self._pieces.get((setting.sea.name, "water")) if setting and setting.sea else None
        made_of = tuple(piece and piece.id.to_bits() for piece in (land, sea))
        if made_of == self._beyond_made_of:
            return
        for shown in self._beyond.values():
            self.scene.despawn(shown.id)
        self._beyond, self._beyond_made_of, self._hidden_for = {}, made_of, None
        if setting is None:
            return
        world, terrain = self.scene.world, setting.terrain
        if land:
            node, mesh = self.scene.nodes[setting.entity.name], distant_land(terrain)
            self._beyond["land"] = self._spawn_land(replace(land.part, mesh=mesh, casts_shadow=False), terrain, node)
            for sector, wood in distant_woods(world, setting, mesh).items():
                self._beyond[sector] = self._spawn(Part(wood, replace(MATT, is_terrain=True)), "land", node.id)
        if sea and setting.sea and (ring := distant_sea(sea.part.mesh, REACH * max(terrain.size) / 2)):
            self._beyond["sea"] = self._spawn(
                replace(sea.part, mesh=ring), "water", self.scene.nodes[setting.sea.name].id
            )

    def _spawn_land(self, part: Part, terrain: Terrain, node: Node) -> _Shown:
        mesh = painted(part.mesh, node.entity, soil_colors(self.scene.world, node.entity, terrain, part.mesh))
        ground = (_MOTTLING[terrain.material], *cliff_color(node.entity, terrain), terrain.material != "custom")
        return replace(self._spawn(replace(part, mesh=mesh), "land", node.id), part=part, ground=ground)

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
        marks = [NotShadowCaster()] * (not part.casts_shadow) + [NoFrustumCulling()] * (shader != "land")
        spawned = self.scene.spawn(mesh, MeshMaterial3dShader(handle), *marks, parent=parent)
        return _Shown(part, spawned, handle, (0.0,) * 5)


def _uniforms(look: Look, seconds: float, shown: _Shown, horizon: tuple[Any, ...]) -> list[float]:
    """The `Outdoors` struct of common.wgsl."""
    dome = look.dome or Dome(look.background, look.background, look.background, look.background)
    sun = look.sun if look.dome else None
    sunlight = srgb_to_linear(sun.color[:3]) * min(sun.intensity / 1000, 1) if sun else np.zeros(3)
    wave_height, wave_speed = shown.part.surface.waves or (0.0, 0.0)
    rows = [
        (*srgb_to_linear(dome.zenith[:3]), dome.stars),
        (*srgb_to_linear(dome.horizon[:3]), dome.clouds),
        (*srgb_to_linear(dome.glow[:3]), seconds),
        (*srgb_to_linear(dome.cloud[:3]), wave_height),
        (*sunlight, wave_speed),
        (*look.to_sun * (sun is not None), look.fog is not None),
        backdrop(look, look.fog.color if look.fog else look.background),
        shown.ground,
        (*horizon, 0),
        *SWELLS,
    ]
    return [float(value) for row in rows for value in row]
