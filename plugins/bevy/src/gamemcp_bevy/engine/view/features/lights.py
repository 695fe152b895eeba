"""Lights, shadows, the background, ambient light and fog."""

from pybevy import light as bevy
from pybevy.camera import ClearColorConfig
from pybevy.ecs import Component, Entity
from pybevy.pbr import DistanceFog, FogFalloff

from gamemcp_bevy.engine.geometry.cameras import reach
from gamemcp_bevy.engine.geometry.lighting import WHITE_LEVEL, Look, exposed_intensity
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.view import convert
from gamemcp_bevy.engine.view.eye import Eye
from gamemcp_bevy.engine.view.scene import Feature, Node, Scene
from gamemcp_bevy.engine.world.components.staging import Light
from gamemcp_bevy.shared.limits import MAX_SHADOWED_LAMPS

# Numbers, so that they cannot clash with the name of an entity.
_SUN, _FILL = 0, 1


class Lights(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._wanted: dict[str, Light] = {}
        self._shown: dict[str | int, tuple[Light, Entity]] = {}
        self._suns: list[Entity] = []
        self._lit_for: Look | None = None
        self._dressed: dict[Eye, Look] = {}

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
        self._suns = [e for light, e in self._shown.values() if light.light_type == "directional" and light.shadows]

    def dress(self, eye: Eye, frame: Frame) -> None:
        ecs, look = self.scene.ecs, self.scene.look_in(frame)
        # Shadows are sharpest around what the camera looks at, whatever the scale of the world.
        distance = reach(eye.pose)
        bounds = [max(12, 1.5 * distance), max(50, 3 * distance), max(200, 8 * distance)]
        for sun in self._suns:
            ecs.entity(sun).insert(bevy.CascadeShadowConfig(bounds=bounds))
        if self._dressed.get(eye) == look:
            return
        self._dressed[eye] = look
        eye.settings(ecs).clear_color = ClearColorConfig.Custom(convert.color((*look.background[:3], 1)))
        camera = ecs.entity(eye.id)
        camera.insert(bevy.AmbientLight(convert.color(look.ambient_color), WHITE_LEVEL * look.ambient_level))
        if look.fog is None:
            camera.remove(DistanceFog)
        else:
            camera.insert(DistanceFog(convert.color(look.fog.color), FogFalloff.Linear(look.fog.start, look.fog.end)))

    def eye_closed(self, eye: Eye) -> None:
        self._dressed.pop(eye, None)

    def _all_lights(self) -> dict[str | int, Light]:
        look = self.scene.look
        lights: dict[str | int, Light] = {_FILL: look.fill}
        if look.sun is not None:
            lights[_SUN] = look.sun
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
