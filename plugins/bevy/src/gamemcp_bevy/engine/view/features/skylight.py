"""The background, fog, and light and reflections from the sky."""

from dataclasses import replace

import numpy as np
from pybevy.camera import ClearColorConfig
from pybevy.color import Color
from pybevy.light import AmbientLight, EnvironmentMapLight
from pybevy.pbr import DistanceFog, FogFalloff

from gamemcp_bevy.engine.formats.images import RGBA_16_FLOAT, pack_ktx2
from gamemcp_bevy.engine.geometry.lighting import WHITE_LEVEL, Look
from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.skylight import diffuse_faces, reflection_levels
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.view import convert
from gamemcp_bevy.engine.view.eye import Eye
from gamemcp_bevy.engine.view.loading import Loading, are_settled, loading_image
from gamemcp_bevy.engine.view.scene import Feature, Scene
from gamemcp_bevy.engine.view.tone import backdrop


class Skylight(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._mapped: Look | None = None
        self._maps: list[Loading] = []
        self._is_loaded = False
        self._shown: dict[Eye, tuple[Look, bool]] = {}

    def update(self, frame: Frame) -> None:
        if (look := replace(self.scene.look, fog=None)) != self._mapped and (self._is_loaded or not self._maps):
            self._mapped = look
            diffuse = loading_image(lambda: _cube_map([diffuse_faces(look)]), is_srgb=False)
            self._maps = [diffuse, loading_image(lambda: _cube_map(reflection_levels(look)), is_srgb=False)]
        self._is_loaded = are_settled(self._maps, self.scene.ecs)

    def is_ready(self) -> bool:
        return self._is_loaded and replace(self.scene.look, fog=None) == self._mapped

    def prepare_camera(self, eye: Eye, frame: Frame) -> None:
        ecs, look = self.scene.ecs, self.scene.look_in(frame)
        if self._shown.get(eye) == (look, self.is_ready()):
            return
        self._shown[eye] = (look, self.is_ready())
        eye.settings(ecs).clear_color = ClearColorConfig.Custom(Color.linear_rgb(*backdrop(look, look.background)))
        camera = ecs.entity(eye.id)
        if look.fog is None:
            camera.remove(DistanceFog)
        else:
            camera.insert(
                DistanceFog(
                    Color.linear_rgb(*backdrop(look, look.fog.color)), FogFalloff.Linear(look.fog.start, look.fog.end)
                )
            )
        if not self.is_ready():
            return
        if failure := next((loading.failure for loading in self._maps if loading.failure), None):
            self.scene.view.emit("warning", f"The world is drawn without reflections: {failure}.")
            camera.remove(EnvironmentMapLight)
        else:
            camera.insert(EnvironmentMapLight(self._maps[0].handle, self._maps[1].handle, WHITE_LEVEL))
        camera.insert(
            AmbientLight(convert.color(look.ambient_color), 2 * WHITE_LEVEL * look.ambient_level * bool(failure))
        )

    def eye_closed(self, eye: Eye) -> None:
        self._shown.pop(eye, None)


def _cube_map(levels: list[Floats]) -> bytes:
    pixels = [np.pad(level, [(0, 0)] * 3 + [(0, 1)], constant_values=1).astype("<f2").tobytes() for level in levels]
    side = levels[0].shape[1]
    return pack_ktx2(RGBA_16_FLOAT, (side, side), pixels, faces=6)
