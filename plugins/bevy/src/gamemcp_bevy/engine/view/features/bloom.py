"""Bloom, while something glows. In any other world it would only put a haze around glints."""

from pybevy.camera import Bloom

from gamemcp_bevy.engine.geometry.lighting import Look
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.view.eye import Eye
from gamemcp_bevy.engine.view.scene import Feature, Node, Scene
from gamemcp_bevy.engine.view.tone import bloom_in
from gamemcp_bevy.engine.world.components.models import Model


class Blooming(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._glowing: set[str] = set()
        self._shown: dict[Eye, tuple[Look, bool]] = {}

    def entity_changed(self, node: Node) -> None:
        model = node.entity.get(Model)
        in_its_file = model and model.file and model.file.glows
        if in_its_file or any(max(part.surface.emissive[:3]) > 1 for part in self.scene.parts(node)):
            self._glowing.add(node.entity.name)
        else:
            self.entity_removed(node)

    def entity_removed(self, node: Node) -> None:
        self._glowing.discard(node.entity.name)

    def prepare_camera(self, eye: Eye, frame: Frame) -> None:
        look = self.scene.look_in(frame)
        if self._shown.get(eye) == (look, bool(self._glowing)):
            return
        self._shown[eye] = (look, bool(self._glowing))
        if self._glowing and (bloom := bloom_in(look)) is not None:
            self.scene.ecs.entity(eye.id).insert(bloom)
        else:
            self.scene.ecs.entity(eye.id).remove(Bloom)

    def eye_closed(self, eye: Eye) -> None:
        self._shown.pop(eye, None)
