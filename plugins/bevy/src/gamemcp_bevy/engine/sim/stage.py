"""The world as play has changed it. It is a copy, so the authored one is never touched."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.solidity import box_volume, family, lineage
from gamemcp_bevy.engine.geometry.transforms import (
    Triple,
    degrees_of,
    matrix_of,
    transform_points,
    triple,
    world_matrix,
)
from gamemcp_bevy.engine.sim.joints import Joiner, jointed_names
from gamemcp_bevy.engine.sim.ledger import Ledger
from gamemcp_bevy.engine.sim.physics import Physics
from gamemcp_bevy.engine.sim.shapes import matrix_from, pose_of
from gamemcp_bevy.engine.world import Component, Entity, Transform, World
from gamemcp_bevy.engine.world.step import Patch

C = TypeVar("C", bound=Component)


class Stage:
    """Attributes:
    world: Takes what happens at a stroke: things hidden, shown, copied or put elsewhere.
    posed: What moves smoothly, as a transform in the parent's space. Dynamic bodies are not in it.
    roaming: The posed entities whose transform is in the world's space.
    off: Disabled, collected or destroyed entities, which do nothing.
    rebuilt: Entities that got new bodies since the systems last looked.
    """

    def __init__(self, world: World) -> None:
        self.world = world
        self.ledger = Ledger()
        self.physics = Physics(world, self.matrix)
        self.posed: dict[str, Transform] = {}
        self.roaming: set[str] = set()
        self.off: set[str] = set()
        self.rebuilt: set[str] = set()
        self._joiner = Joiner(world, self.physics)
        self._changed: set[str] = set()
        self._moved: dict[str, None] = {}
        self._holders: dict[str, tuple[int, list[Any]]] = {}
        self._resting: dict[str, Transform] = {}
        self._rebuild(name for name, entity in world.entities.items() if entity.parent is None)

    def having(self, kind: type[C]) -> list[tuple[Entity, C]]:
        """Like `World.having`, but cheap enough for every step."""
        revision = self.world.revision(kind.key)
        if kind.key not in self._holders or self._holders[kind.key][0] != revision:
            self._holders[kind.key] = (revision, self.world.having(kind))
        return self._holders[kind.key][1]

    def is_on(self, entity: Entity) -> bool:
        return not self.off or all(holder.name not in self.off for holder in lineage(self.world, entity))

    def change(self, *entities: Entity) -> None:
        """Add or replace entities for this run."""
        self._changed.update(entity.name for entity in entities)
        self._apply({entity.name: entity for entity in entities})

    def follow(self, entities: Mapping[str, Entity | None]) -> None:
        """Take over edits to the authored world. What play did to those entities is forgotten."""
        self._changed.difference_update(entities)
        self.off.difference_update(entities)
        for name in entities:
            self.unpose(name)
        self._apply(dict(entities))

    def pose(self, name: str, transform: Transform) -> None:
        self.posed[name] = transform
        self._moved[name] = None

    def unpose(self, name: str) -> None:
        self.posed.pop(name, None)
        self.roaming.discard(name)

    def steer_bodies(self) -> None:
        """Have kinematic bodies follow what was posed in this step, or hangs from a dynamic body."""
        steered, loose = self.physics.steered, self.physics.loose
        for leader in [*self._moved, *(steered.keys() & loose.keys() if steered else ())]:
            for name, body in steered.get(leader, {}).items():
                body.set_next_kinematic_position(pose_of(self.matrix(name)))
        self._moved.clear()

    def matrix(self, name: str) -> Floats:
        """From an entity's space to the world's, now."""
        entity = self.world.entities[name]
        if body := self.physics.loose.get(name):
            authored = world_matrix(self.world, entity)
            return matrix_from(body.position * pose_of(authored).inverse()) @ authored
        if entity.parent is None and name not in self.posed:
            return world_matrix(self.world, entity)
        own = matrix_of(self.posed.get(name, entity.transform))
        return own if entity.parent is None or name in self.roaming else self.matrix(entity.parent) @ own

    def position(self, name: str) -> Triple:
        return triple(self.matrix(name)[:3, 3])

    def box(self, name: str) -> Floats:
        """From a unit cube to the box that now fits an entity."""
        entity, memo = self.world.entities[name], self.world.memo(name)
        if "box" not in memo:
            memo["box"] = np.linalg.inv(world_matrix(self.world, entity)) @ box_volume(self.world, entity).matrix
        fitted: Floats = self.matrix(name) @ memo["box"]
        return fitted

    def nearest_point(self, name: str, point: Triple) -> Triple:
        box = self.box(name)
        return triple(transform_points(box, np.clip(np.linalg.solve(box, (*point, 1))[:3], -0.5, 0.5)))

    def as_shown(self, name: str) -> Entity:
        """The entity as it looks now, for a frame."""
        entity = self.world.entities[name]
        if name in self.physics.loose:
            transform = self._body_transform(entity)
        elif name in self.roaming:
            transform = self.posed[name]
        else:
            return replace(entity, transform=self.posed[name]) if name in self.posed else entity
        return Entity(name, transform, None, self.world.is_shown(entity), entity.components)

    def shown(self) -> dict[str, Entity]:
        """All that differs from the authored world."""
        return {name: self.as_shown(name) for name in {*self._changed, *self.posed, *self.physics.loose}}

    def _body_transform(self, entity: Entity) -> Transform:
        body = self.physics.loose[entity.name]
        if not body.is_sleeping or entity.name not in self._resting:
            x, y, z = entity.transform.scale if entity.parent is None else self._world_scale(entity)
            # A body's rotation keeps Y and Z, which leaves any mirroring to X.
            scale = (abs(x) if x * y * z > 0 else -abs(x), abs(y), abs(z))
            self._resting[entity.name] = Transform.model_construct(
                position=body.translation.to_tuple(), rotation_degrees=degrees_of(body.rotation.quaternion), scale=scale
            )
        return self._resting[entity.name]

    def _world_scale(self, entity: Entity) -> Triple:
        axes = world_matrix(self.world, entity)[:3, :3]
        return triple(np.linalg.norm(axes, axis=0) * (np.sign(np.linalg.det(axes)), 1, 1))

    def _apply(self, entities: dict[str, Entity | None]) -> None:
        self.world.apply(Patch(entities))
        for name in entities:
            if name not in self.world.entities:
                self.physics.remove(name)
                self.rebuilt.add(name)
        self._rebuild(name for name in entities if name in self.world.entities)

    def _rebuild(self, names: Iterable[str]) -> None:
        world, physics = self.world, self.physics
        jointed = jointed_names(world)
        roots = {*names, *((jointed - physics.jointed - physics.handles.keys()) & world.entities.keys())}
        physics.jointed = jointed
        members: list[Entity] = []
        for name in sorted(roots):
            entity, *above = lineage(world, world.entities[name])
            for ancestor in above:
                world.memo(ancestor.name).pop("box", None)
            if not any(ancestor.name in roots for ancestor in above):
                members += family(world, entity)
        for member in members:
            physics.remove(member.name)
            world.memo(member.name).pop("box", None)
            self._resting.pop(member.name, None)
            self.rebuilt.add(member.name)
        physics.add(filter(self.is_on, members))
        self._joiner.update()
