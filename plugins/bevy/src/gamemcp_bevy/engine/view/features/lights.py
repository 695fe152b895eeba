"""Suns and the lights of entities, with their shadows."""

from pybevy import light as bevy
from pybevy.ecs import Component, Entity

from gamemcp_bevy.engine.geometry.cameras import reach
from gamemcp_bevy.engine.geometry.lighting import Look, exposed_intensity
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.view import convert
from gamemcp_bevy.engine.view.eye import Eye
from gamemcp_bevy.engine.view.scene import Feature, Node, Scene
from gamemcp_bevy.engine.world.components.staging import Light
from gamemcp_bevy.shared.limits import MAX_SHADOWED_LAMPS

_SUN = 0
"""A number, so that it cannot clash with the name of an entity."""


class Lights(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._wanted: dict[str, Light] = {}
        self._shown: dict[str | int, tuple[Light, Entity]] = {}
        self._suns: list[Entity] = []
        self._shading_lamps: list[tuple[Entity, Light]] = []
        self._lit_for: Look | None = None

    def entity_changed(self, node: Node) -> None:
        light = node.entity.get(Light)
        if light is None:
            self.entity_removed(node)
        elif light is not self._wanted.get(node.entity.name):
            self._wanted[node.entity.name] = light
            self._lit_for = None

    def entity_removed(self, node: Node) -> None:
        if self._wanted.pop(node.entity.name, None):
            self._lit_for = None

    def update(self, frame: Frame) -> None:
        if self._lit_for == self.scene.look:
            return
        self._lit_for = self.scene.look
        lights = self._all_lights()
        for key, (light, entity) in list(self._shown.items()):
            if lights.get(key) != light:
                self.scene.despawn(entity)
                del self._shown[key]
        for key, light in lights.items():
            if key not in self._shown:
                parent = self.scene.nodes[key].id if isinstance(key, str) else None
                entity = self.scene.spawn(_light(light), convert.facing(light.direction), parent=parent)
                self._shown[key] = (light, entity)
        shading = [(light, entity) for light, entity in self._shown.values() if light.shadows]
        self._suns = [entity for light, entity in shading if light.light_type == "directional"]
        self._shading_lamps = [(e, light) for light, e in shading if light.light_type != "directional"]

    def prepare_camera(self, eye: Eye, frame: Frame) -> None:
        ecs = self.scene.ecs
        # Shadows are sharpest around what the camera looks at, whatever the scale of the world.
        distance = reach(eye.pose)
        bounds = [max(min(12, 8 * distance), 1.5 * distance), max(50, 3 * distance), max(200, 8 * distance)]
        for sun in self._suns:
            ecs.entity(sun).insert(bevy.CascadeShadowConfig(bounds=bounds, minimum_distance=0.001))
        # Bevy works out what a lamp shades only in a frame in which it changes and a camera sees it.
        for lamp, light in self._shading_lamps:
            ecs.entity(lamp).insert(_light(light))

    def _all_lights(self) -> dict[str | int, Light]:
        look = self.scene.look
        lights: dict[str | int, Light] = {_SUN: look.sun} if look.sun else {}
        shadowed_lamps = 0
        for name, light in sorted(self._wanted.items()):
            lights[name] = light
            if light.shadows and light.light_type != "directional":
                shadowed_lamps += 1
                if shadowed_lamps > MAX_SHADOWED_LAMPS:
                    lights[name] = light.changed(shadows=False)
        return lights


def _light(light: Light) -> Component:
    color, intensity = convert.color(light.color), exposed_intensity(light)
    if light.light_type == "directional":
        return bevy.DirectionalLight(color, intensity, shadows_enabled=light.shadows)
    if light.light_type == "point":
        return bevy.PointLight(color, intensity, light.range, shadows_enabled=light.shadows)
    return bevy.SpotLight(
        color,
        intensity,
        light.range,
        shadows_enabled=light.shadows,
        outer_angle=min(max(light.outer_angle, 0.001), 1.55),  # A right angle has no shadow projection.
        inner_angle=min(light.inner_angle, 1.55),
    )
