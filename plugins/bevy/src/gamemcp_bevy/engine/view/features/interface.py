"""Shows the HUD, labels, tooltips, notifications and dialogue, and turns billboards to the camera."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from pybevy import ecs as bevy
from pybevy import ui
from pybevy.assets import Assets
from pybevy.image import Image
from pybevy.wgpu import Extent3d
from pybevy.window import Window

from gamemcp_bevy.engine.geometry.behaviors import posed_matrix
from gamemcp_bevy.engine.geometry.cameras import axes
from gamemcp_bevy.engine.geometry.transforms import transform_of
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.sim.overlay import HELP, NOTICES, OVERLAY, still_overlay
from gamemcp_bevy.engine.view import convert
from gamemcp_bevy.engine.view.cards import Card, draw_card
from gamemcp_bevy.engine.view.eye import Eye
from gamemcp_bevy.engine.view.layout import Layout, Placed
from gamemcp_bevy.engine.view.scene import Feature, Node, Scene
from gamemcp_bevy.engine.world.components.interface import Sign

_LONGEST_SIDE = 8_192
"""Pixels of a texture that any graphics card takes."""


@dataclass
class _Screen:
    """One camera's UI. Cards are kept by their look, their density and how many like them came before."""

    cards: dict[tuple[Card, float, int], tuple[bevy.Entity, tuple[Placed, int] | None]] = field(default_factory=dict)
    shade: bevy.Entity | None = None


class Interface(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._screens: dict[Eye, _Screen] = {}

    def prepare_camera(self, eye: Eye, frame: Frame) -> None:
        overlay = frame.extras.get(OVERLAY) or still_overlay(self.scene.world, frame.entities, eye.pose)
        window = eye.window and self.scene.ecs.get(eye.window, Window)
        density = window.scale_factor() if window else 1.0
        layout = Layout(eye.size, eye.pose, density)
        layout.add(overlay, frame.extras.get(NOTICES, []), frame.extras.get(HELP) if window else None)
        screen = self._screens.setdefault(eye, _Screen())
        self._show_cards(eye, screen, layout.placed, density)
        self._shade(eye, screen, overlay.darkness)

    def eye_closed(self, eye: Eye) -> None:
        self._screens.pop(eye, None)

    def _show_cards(self, eye: Eye, screen: _Screen, cards: list[Placed], density: float) -> None:
        stale, screen.cards = screen.cards, {}
        seen: Counter[Card] = Counter()
        for depth, placed in enumerate(cards):
            seen[placed.card] += 1
            key = (placed.card, density, seen[placed.card])
            entity, was = stale.pop(key) if key in stale else (self._spawn(eye, placed.card, density), None)
            if was != (placed, depth):
                self.scene.ecs.entity(entity).insert(_box(*placed[1:]), ui.ZIndex(depth))
            screen.cards[key] = (entity, (placed, depth))
        for entity, _ in stale.values():
            self.scene.despawn(entity)

    def _spawn(self, eye: Eye, card: Card, density: float) -> bevy.Entity:
        picture = draw_card(card, density)
        picture = picture.crop((0, 0, min(picture.width, _LONGEST_SIDE), min(picture.height, _LONGEST_SIDE)))
        image = Image(Extent3d(*picture.size, 1), np.array(picture).ravel())
        handle = self.scene.ecs.resource(Assets[Image]).add(image)
        return self.scene.spawn(ui.Node(), ui.ImageNode(handle), parent=eye.ui_root)

    def _shade(self, eye: Eye, screen: _Screen, darkness: float) -> None:
        if darkness:
            screen.shade = screen.shade or self.scene.spawn(_box(0, 0, *eye.size), ui.ZIndex(-1), parent=eye.ui_root)
            self.scene.ecs.entity(screen.shade).insert(ui.BackgroundColor(convert.color((0, 0, 0, darkness))))
        elif screen.shade is not None:
            self.scene.despawn(screen.shade)
            screen.shade = None


class Billboards(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._nodes: dict[str, Node] = {}

    def entity_changed(self, node: Node) -> None:
        sign = node.entity.get(Sign)
        if sign and sign.billboard:
            self._nodes[node.entity.name] = node
        elif self._nodes.pop(node.entity.name, None):
            self.scene.ecs.entity(node.id).insert(convert.transform(node.entity.transform))

    def entity_removed(self, node: Node) -> None:
        self._nodes.pop(node.entity.name, None)

    def prepare_camera(self, eye: Eye, frame: Frame) -> None:
        if not self._nodes:
            return
        facing = np.eye(4)
        facing[:3, :3] = axes(eye.pose).T * (1, 1, -1)
        rotation = transform_of(facing).rotation_degrees
        for node in self._nodes.values():
            if node.entity.parent is not None:
                above = posed_matrix(self.scene.world, frame.entities, node.entity.parent)
                above[:3, 3] = 0
                turned = transform_of(np.linalg.inv(above / np.linalg.norm(above, axis=0)) @ facing).rotation_degrees
            else:
                turned = rotation
            transform = node.entity.transform.model_copy(update={"rotation_degrees": turned})
            self.scene.ecs.entity(node.id).insert(convert.transform(transform))


def _box(left: float, top: float, width: float, height: float) -> ui.Node:
    node = ui.Node()
    node.position_type = ui.PositionType.Absolute
    node.left, node.top, node.width, node.height = map(ui.Val.px, (left, top, width, height))
    return node
