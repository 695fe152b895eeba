"""Bodies, colliders, joints, forces and gravity."""

from collections.abc import Iterable, Set
from typing import Self

from pydantic import Field

from gamemcp_bevy.engine.world.component import Component, Singleton
from gamemcp_bevy.shared.tools.physics import BodySpec, Collider, ForceSpec, GravitySpec, Joint
from gamemcp_bevy.shared.values.play import MAX_PER_ENTITY, Reach


class Body(Component, BodySpec):
    key = "body"


class Colliders(Component):
    """They stand in for what the entity and its descendants draw."""

    key = "colliders"

    items: tuple[Collider, ...] = Field(max_length=MAX_PER_ENTITY)


class Joints(Component):
    """Held by their entity_a."""

    key = "joints"

    items: tuple[Joint, ...] = Field(max_length=MAX_PER_ENTITY)

    def references(self) -> Iterable[str]:
        return [joint.entity_b for joint in self.items]

    def without(self, deleted: Set[str]) -> Self | None:
        kept = tuple(joint for joint in self.items if joint.entity_b not in deleted)
        return self.changed(items=kept) if kept else None


class ForceField(Component, ForceSpec):
    key = "force_field"


class Gravity(Singleton, GravitySpec):
    key = "gravity"


class OwnGravity(Component, GravitySpec):
    """Replaces the world's gravity for this entity, outside zones."""

    key = "own_gravity"


class GravityZone(Component, GravitySpec):
    key = "gravity_zone"

    radius: Reach = 5
