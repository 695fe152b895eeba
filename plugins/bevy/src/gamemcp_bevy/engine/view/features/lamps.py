"""In a dim world, glowing things light their surroundings. By day that would cost time and not be seen."""

import heapq
import math

from pybevy.color import Color
from pybevy.ecs import Entity
from pybevy.light import PointLight
from pybevy.transform import Transform

from gamemcp_bevy.engine.geometry.lamps import Lamp, lamp_of
from gamemcp_bevy.engine.geometry.transforms import Triple, triple, world_matrix
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.view.eye import Eye
from gamemcp_bevy.engine.view.scene import Feature, Node, Scene
from gamemcp_bevy.engine.world.components.staging import Light
from gamemcp_bevy.shared.limits import MAX_GLOWING_LAMPS

_METRES_BETWEEN_CHOICES = 5


class Lamps(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._glowing: set[str] = set()
        self._lit: dict[str, tuple[Lamp, Entity]] = {}
        self._chosen_at: tuple[int, Triple] | None = None

    def entity_changed(self, node: Node) -> None:
        if any(any(part.surface.emissive[:3]) for part in self.scene.parts(node)) and not node.entity.get(Light):
            self._glowing.add(node.entity.name)
            self._chosen_at = None
        elif node.entity.name in self._glowing:
            self.entity_removed(node)

    def entity_removed(self, node: Node) -> None:
        self._glowing.discard(node.entity.name)
        if lit := self._lit.pop(node.entity.name, None):
            self.scene.despawn(lit[1])

    def prepare_camera(self, eye: Eye, frame: Frame) -> None:
        world, chosen, place = self.scene.world, self._chosen_at, eye.pose.look_at
        if chosen and chosen[0] == world.version and math.dist(chosen[1], place) < _METRES_BETWEEN_CHOICES:
            return
        self._chosen_at = (world.version, place)
        wanted = self._brightest_at(place) if self.scene.look.is_dim else {}
        for name in [name for name, (lamp, _) in self._lit.items() if wanted.get(name) != lamp]:
            self.scene.despawn(self._lit.pop(name)[1])
        for name in wanted.keys() - self._lit.keys():
            lamp, parent = wanted[name], self.scene.nodes[name].id
            light = PointLight(Color.linear_rgb(*lamp.color), lamp.lumens, lamp.range, radius=0.25)
            self._lit[name] = lamp, self.scene.spawn(light, Transform.from_xyz(*lamp.position), parent=parent)

    def _brightest_at(self, place: Triple) -> dict[str, Lamp]:
        world, found = self.scene.world, []
        for node in (self.scene.nodes[name] for name in self._glowing):
            matrix = world_matrix(world, node.entity)
            scale = triple((matrix[:3, :3] ** 2).sum(axis=0) ** 0.5 + 1e-9)
            if world.is_shown(node.entity) and (lamp := lamp_of(self.scene.parts(node), scale)):
                found.append((lamp.lumens / (100 + math.dist(matrix[:3, 3], place) ** 2), node.entity.name, lamp))
        return {name: lamp for _, name, lamp in heapq.nlargest(MAX_GLOWING_LAMPS, found)}
