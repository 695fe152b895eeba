"""What the player can set off, use, collect and open."""

from collections.abc import Iterable, Set
from typing import Any, Self

from pydantic import Field

from gamemcp_bevy.engine.world.component import Component
from gamemcp_bevy.shared.tools.interactions import CollectibleSpec, DoorSpec, Link, TeleporterSpec, Trigger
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


class Teleporter(Component, TeleporterSpec):
    key = "teleporter"


class Collectible(Component, CollectibleSpec):
    key = "collectible"


class Door(Component, DoorSpec):
    """The key is an item, not a reference: deleting the key must not unlock the door."""

    key = "door"
