"""An entity's triggers and links in one form, for reasoning about what it would do."""

from typing import NamedTuple

from gamemcp_bevy.engine.sim.ledger import Ledger
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.interactions import Links, Triggers
from gamemcp_bevy.shared.tools.interactions import Link, Trigger
from gamemcp_bevy.shared.values.conditions import Condition, parse_condition

ON_CONTACT = ("proximity", "area_enter", "area_stay", "collision", "proximity_entered", "area_entered", "collided")
"""The types of trigger, and the events, that coming near or touching sets off."""


class Effect(NamedTuple):
    """Attributes:
    cause: The trigger's type, or the link's event.
    detail: The state, the animation, or the category of a score.
    """

    source: str
    cause: str
    action: str
    target: str
    detail: str = ""
    amount: int = 0
    condition: Condition | None = None
    trigger: Trigger | None = None
    link: Link | None = None

    def is_ready(self, ledger: Ledger) -> bool:
        return self.condition is None or self.condition.holds(ledger, self.source, self.target)


def effects_in(world: World) -> list[Effect]:
    holders = {entity.name: entity for kind in (Triggers, Links) for entity, _ in world.having(kind)}
    return [effect for entity in holders.values() for effect in effects_of(entity)]


def effects_of(entity: Entity) -> list[Effect]:
    triggers, links = entity.get(Triggers), entity.get(Links)
    return [
        *(_of_trigger(entity.name, trigger) for trigger in (triggers.items if triggers else ())),
        *(_of_link(entity.name, link) for link in (links.items if links else ())),
    ]


def _of_trigger(source: str, trigger: Trigger) -> Effect:
    details = {"add_score": trigger.category, "animate": trigger.animation}
    detail = details.get(trigger.action, trigger.state_key) or ""
    condition = Condition("has", subject=trigger.requires_item) if trigger.requires_item else None
    target = trigger.target_id or source
    return Effect(source, trigger.trigger_type, trigger.action, target, detail, trigger.amount, condition, trigger)


def _of_link(source: str, link: Link) -> Effect:
    action, _, detail = link.target_action.partition(":")
    amount = 0
    if action in ("add_score", "damage"):
        number, _, category = detail.partition(":")
        amount, detail = int(number or 1), category or "points"
    condition = parse_condition(link.condition) if link.condition else None
    action = "animate" if action == "play_animation" else action
    return Effect(source, link.source_event, action, link.target_id, detail, amount, condition, link=link)
