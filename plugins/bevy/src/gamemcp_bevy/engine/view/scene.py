"""One world mirrored into Bevy, a change at a time, and the features that give it substance."""

from dataclasses import dataclass, replace
from typing import ClassVar

from pybevy import ecs as bevy
from pybevy.app import App
from pybevy.camera import RenderLayers, Visibility

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.lighting import Look, look_of
from gamemcp_bevy.engine.geometry.parts import Part, dependent_names, parts_of
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.view import convert
from gamemcp_bevy.engine.view.eye import Eye
from gamemcp_bevy.engine.view.shot import NO_FOG_KEY
from gamemcp_bevy.engine.view.view import View
from gamemcp_bevy.engine.world import Entity, World

LIVE_LAYER = 0


@dataclass(slots=True)
class Node:
    """An entity as it is shown. Its Bevy entity carries the transform, parent and visibility."""

    id: bevy.Entity
    entity: Entity
    parent: "Node | None" = None


class Feature:
    """Subclass this in `view/features`; each scene makes one instance and calls what it overrides.

    Every call is on the view's thread, with the world's lock held.
    """

    kinds: ClassVar[list[type["Feature"]]] = []

    def __init_subclass__(cls) -> None:
        Feature.kinds.append(cls)

    def __init__(self, scene: "Scene") -> None:
        self.scene = scene

    @classmethod
    def install(cls, app: App) -> None:
        """Add plugins or systems to a Bevy app that is being built."""

    def entity_changed(self, node: Node) -> None:
        """An entity is new, or its components or parts may differ. Not called for a mere move."""

    def entity_removed(self, node: Node) -> None:
        """Forget an entity. What was spawned under its node goes with it."""

    def update(self, frame: Frame) -> None:
        """Once a frame, after the entities."""

    def is_ready(self) -> bool:
        """False holds a picture back while files load."""
        return True

    def prepare_camera(self, eye: Eye, frame: Frame) -> None:
        """Once a frame for each camera that will draw, after it is aimed: its effects and UI."""

    def eye_closed(self, eye: Eye) -> None:
        """A camera stops showing this scene. What was spawned under its `ui_root` goes with it."""


class Scene:
    """Scenes share one Bevy world and are kept apart by render layers.

    Attributes:
        ecs: Bevy's world. It is valid only during a call to a feature, so never store it.
    """

    ecs: bevy.World

    def __init__(self, view: View, world: World, layer: int) -> None:
        self.view = view
        self.world = world
        self.layer = layer
        self.look = Look()
        self.nodes: dict[str, Node] = {}
        self._features = [kind(self) for kind in Feature.kinds]
        self._version = -1
        self._unbuildable: dict[str, Entity] = {}
        self._overridden: set[str] = set()
        self._spawned: dict[int, tuple[bevy.Entity, int | None]] = {}
        self._attached: dict[int | None, set[int]] = {}

    def spawn(self, *components: bevy.Component, parent: bevy.Entity | None = None) -> bevy.Entity:
        """Spawn a Bevy entity that belongs to this scene."""
        spawned = self.ecs.spawn(*components, RenderLayers.layer(self.layer))
        if parent is not None:
            spawned.set_parent(parent)
        entity, owner = spawned.id(), None if parent is None else parent.to_bits()
        self._spawned[entity.to_bits()] = (entity, owner)
        self._attached.setdefault(owner, set()).add(entity.to_bits())
        return entity

    def despawn(self, entity: bevy.Entity) -> None:
        """Remove what `spawn` made. Safe to repeat, whereas Bevy panics on an entity that is gone."""
        bits = entity.to_bits()
        if bits in self._spawned:
            self._despawn_under(entity)
            owner = self._spawned.pop(bits)[1]
            self._attached[owner].discard(bits)
            if owner is None:
                # Any children left to a node are other nodes, which Bevy would despawn too.
                self.ecs.entity(entity).clear_children()
            self.ecs.despawn(entity)

    def sync(self, ecs: bevy.World, frame: Frame) -> None:
        """Catch up with the world and a frame, at a cost that follows what changed."""
        self.ecs = ecs
        rebuilt = self._follow_world()
        names = self.world.changed_names(self) | rebuilt | self._overridden | frame.entities.keys()
        self._overridden = set(frame.entities)
        shown = {name: frame.entities.get(name) or self.world.entities.get(name) for name in sorted(names)}
        for name, entity in shown.items():
            if entity is not None:
                self._show(entity, rebuild=name in rebuilt)
            elif node := self.nodes.pop(name, None):
                for feature in self._features:
                    feature.entity_removed(node)
                self.despawn(node.id)
        for entity in filter(None, shown.values()):
            self._attach(self.nodes[entity.name])
        for feature in self._features:
            feature.update(frame)

    def is_ready(self, ecs: bevy.World) -> bool:
        self.ecs = ecs
        return all(feature.is_ready() for feature in self._features)

    def parts(self, node: Node) -> tuple[Part, ...]:
        """None if they cannot be built, which is reported once."""
        if self._unbuildable.get(node.entity.name) is node.entity:
            return ()
        try:
            return parts_of(self.world, node.entity)
        except (ToolError, ValueError) as error:
            self._unbuildable[node.entity.name] = node.entity
            self.view.emit("error", f"{node.entity.name!r} cannot be drawn: {error}")
            return ()

    def look_in(self, frame: Frame) -> Look:
        return replace(self.look, fog=None) if frame.extras.get(NO_FOG_KEY) else self.look

    def prepare_camera(self, eye: Eye, frame: Frame) -> None:
        """Make a camera show this scene. Call `sync` first."""
        self.ecs.entity(eye.id).insert(RenderLayers.layer(self.layer))
        for feature in self._features:
            feature.prepare_camera(eye, frame)

    def release(self, ecs: bevy.World, eye: Eye) -> None:
        self.ecs = ecs
        for feature in self._features:
            feature.eye_closed(eye)
        self._despawn_under(eye.ui_root)
        self._despawn_under(eye.id)

    def close(self, ecs: bevy.World) -> None:
        self.ecs = ecs
        self.world.unwatch(self)
        for entity, _ in list(self._spawned.values()):
            self.despawn(entity)

    def _despawn_under(self, parent: bevy.Entity) -> None:
        for child in list(self._attached.get(parent.to_bits(), ())):
            self.despawn(self._spawned[child][0])
        self._attached.pop(parent.to_bits(), None)

    def _follow_world(self) -> set[str]:
        """Refresh the look, and name the entities whose parts may depend on what changed."""
        if self._version == self.world.version:
            return set()
        self._version, self.look = self.world.version, look_of(self.world)
        return dependent_names(self.world)

    def _show(self, entity: Entity, *, rebuild: bool) -> None:
        node = self.nodes.get(entity.name)
        visibility = Visibility.INHERITED if entity.visible else Visibility.HIDDEN
        if node is None:
            node = self.nodes[entity.name] = Node(self.spawn(convert.transform(entity.transform), visibility), entity)
            rebuild = True
        previous, node.entity = node.entity, entity
        if entity.transform is not previous.transform:
            self.ecs.entity(node.id).insert(convert.transform(entity.transform))
        if entity.visible != previous.visible:
            self.ecs.entity(node.id).insert(visibility)
        if rebuild or entity.components is not previous.components:
            for feature in self._features:
                feature.entity_changed(node)

    def _attach(self, node: Node) -> None:
        parent = self.nodes.get(node.entity.parent or "")
        if parent is node.parent:
            return
        node.parent = parent
        if parent is None:
            self.ecs.entity(node.id).remove_parent()
            # Bevy would leave it as hidden as its last parent was.
            self.ecs.entity(node.id).insert(Visibility.INHERITED if node.entity.visible else Visibility.HIDDEN)
        else:
            self.ecs.entity(node.id).set_parent(parent.id)
