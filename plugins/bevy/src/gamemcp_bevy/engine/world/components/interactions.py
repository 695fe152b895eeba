"""What the player can set off, use, collect and open."""

from collections.abc import Iterable, Set
from typing import Any, Self

from pydantic import Field

from gamemcp_bevy.engine.world.component import Component
from gamemcp_bevy.engine.world.entity import Entity
from gamemcp_bevy.shared.tools.interactions import CollectibleSpec, DoorSpec, Link, TeleporterSpec, Trigger
from gamemcp_bevy.shared.values.conditions import parse_condition
from gamemcp_bevy.shared.values.play import MAX_PER_ENTITY


class Triggers(Component):
    key = "triggers"

    items: tuple[Trigger, ...] = Field(max_length=MAX_PER_ENTITY)

    def summary(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def references(self) -> Iterable[str]:
        return [trigger.target_id for trigger in self.items if trigger.target_id]

    def without(self, deleted: Set[str]) -> Self | None:
        kept = tuple(trigger for trigger in self.items if trigger.target_id not in deleted)
        return self.changed(items=kept) if kept else None


class Links(Component):
    """Held by their source."""

    key = "links"

    items: tuple[Link, ...] = Field(max_length=MAX_PER_ENTITY)

    def references(self) -> Iterable[str]:
        return [name for link in self.items for name in link.names()]

    def without(self, deleted: Set[str]) -> Self | None:
        kept = tuple(link for link in self.items if deleted.isdisjoint(link.names()))
        return self.changed(items=kept) if kept else None


def next_worlds(entity: Entity) -> list[str]:
    """The saved worlds that its triggers and links lead to."""
    triggers, links = entity.get(Triggers), entity.get(Links)
    actions = [link.target_action.partition(":") for link in links.items] if links else []
    named = [detail for action, _, detail in actions if action == "load_world"]
    return named + [t.world for t in (triggers.items if triggers else ()) if t.action == "load_world" and t.world]


def items_asked_for(entity: Entity) -> set[str]:
    """The names and categories that its lock, triggers and links look for in the inventory."""
    door, triggers, links = entity.get(Door), entity.get(Triggers), entity.get(Links)
    conditions = (parse_condition(link.condition) for link in (links.items if links else ()) if link.condition)
    asked = [test.subject for condition in conditions for test in condition.tests() if test.kind == "has"]
    keys = [
        door.requires_key if door else None,
        *(trigger.requires_item for trigger in (triggers.items if triggers else ())),
    ]
    return {*asked, *filter(None, keys)}


class Teleporter(Component, TeleporterSpec):
    key = "teleporter"


class Collectible(Component, CollectibleSpec):
    key = "collectible"


class Door(Component, DoorSpec):
    """The key is an item, not a reference: deleting the key must not unlock the door."""

    key = "door"
