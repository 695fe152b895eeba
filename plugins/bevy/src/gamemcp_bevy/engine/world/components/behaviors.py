"""Animation that is part of the world."""

from collections.abc import Iterable, Set
from typing import Any, Self

from pydantic import Field

from gamemcp_bevy.engine.world.component import Component, Record, Singleton
from gamemcp_bevy.shared.values import Name
from gamemcp_bevy.shared.values.behaviors import MAX_BEHAVIORS_PER_ENTITY, Behavior, followed_entity

_WAYPOINTS_SHOWN = 20


class NamedBehavior(Record):
    id: Name
    behavior: Behavior

    def summary(self) -> dict[str, Any]:
        fields = self.behavior.model_dump(exclude_none=True)
        if waypoints := fields.get("waypoints"):
            fields |= {"waypoints": waypoints[:_WAYPOINTS_SHOWN], "waypoint_count": len(waypoints)}
        return {"id": self.id, "behavior_type": fields.pop("type"), **fields}


class Behaviors(Component):
    key = "behaviors"

    items: tuple[NamedBehavior, ...] = Field(min_length=1, max_length=MAX_BEHAVIORS_PER_ENTITY)

    def references(self) -> Iterable[str]:
        return [name for item in self.items if (name := followed_entity(item.behavior))]

    def without(self, deleted: Set[str]) -> Self | None:
        kept = tuple(item for item in self.items if followed_entity(item.behavior) not in deleted)
        return self.changed(items=kept) if kept else None

    def summary(self) -> dict[str, Any]:
        return {"items": [item.summary() for item in self.items]}


class BehaviorsPaused(Singleton):
    """While the world has this, the behaviours' clock stands still."""

    key = "behaviors_paused"
