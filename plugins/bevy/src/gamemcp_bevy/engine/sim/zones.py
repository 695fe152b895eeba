"""The places around an entity in which the player is noticed.

Each is a sensor in the physics world, so one query a step finds those that hold the player, however many there are.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rapier3d import Isometry3, SharedShape

from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.geometry.solidity import Volume, box_volume, family, volumes
from gamemcp_bevy.engine.geometry.transforms import world_matrix
from gamemcp_bevy.engine.sim.shapes import box_of, pose_of
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.characters import Dialogue, Npc, SpawnPoint
from gamemcp_bevy.engine.world.components.interactions import Collectible, Door, Links, Teleporter, Triggers
from gamemcp_bevy.engine.world.components.interface import Tooltip
from gamemcp_bevy.engine.world.components.physics import Colliders
from gamemcp_bevy.shared.tools.interactions import Trigger

CLICK_METRES = 5.0
_NEAR_METRES = 3.0
_DOOR_METRES = 2.0
PICKUP_METRES = 0.25
_CHECKPOINT_METRES = 1.5
_NOTICED = {kind.key for kind in (Triggers, Links, Dialogue, Npc, Door, Collectible, Teleporter, Tooltip, SpawnPoint)}


class Spot(NamedTuple):
    """What a collider stands for: an entity's "solid", or one of its zones. `radius` tells "near" zones apart."""

    entity: str
    kind: str
    radius: float = 0.0


def zones_of(world: World, entity: Entity) -> Iterator[tuple[Spot, SharedShape, Isometry3]]:
    """Each zone with its shape and its authored pose. Of a hidden entity, only triggers and links have any."""
    if _NOTICED.isdisjoint(entity.components):
        return
    name, matrix, is_shown = entity.name, world_matrix(world, entity), world.is_shown(entity)
    for spot in sorted(_spheres(entity)):
        yield spot, SharedShape.ball(spot.radius), pose_of(matrix)
    margins = {}
    if reach := click_reach(world, entity):
        margins["reach"] = reach
        members = (volumes(world, member, shown=world.is_shown(member)) for member in family(world, entity))
        if entity.get(Collectible) or all(volume.is_trigger for found in members for volume in found):
            margins["sight"] = 0.1
    if is_shown:
        if entity.get(Collectible):
            margins["pickup"] = PICKUP_METRES
        if entity.get(Door):
            margins["door"] = _DOOR_METRES
        if tooltip := entity.get(Tooltip):
            margins["tooltip"] = tooltip.range
        if dialogue := dialogue_of(world, entity):
            margins["talk"] = dialogue.trigger_radius
        if entity.get(SpawnPoint):
            yield Spot(name, "checkpoint"), SharedShape.ball(_CHECKPOINT_METRES), pose_of(matrix)
        if teleporter := entity.get(Teleporter):
            portal = Volume("Cuboid", primitive("Cuboid"), matrix @ np.diag((*teleporter.size, 1)))
            yield Spot(name, "portal"), *box_of(portal, 0)
    if margins:
        box = box_volume(world, entity)
        for kind, margin in margins.items():
            yield Spot(name, kind), *box_of(box, margin)


def triggers_of(entity: Entity, *kinds: str) -> list[tuple[int, Trigger]]:
    """Its triggers of those types, each with its number."""
    triggers = entity.get(Triggers)
    return [
        (i, trigger) for i, trigger in enumerate(triggers.items if triggers else ()) if trigger.trigger_type in kinds
    ]


def has_link(entity: Entity, *events: str) -> bool:
    links = entity.get(Links)
    return links is not None and any(link.source_event in events for link in links.items)


def hears_collisions(entity: Entity) -> bool:
    return bool(triggers_of(entity, "collision", "area_stay")) or has_link(entity, "collided")


def trigger_spot(entity: Entity, trigger: Trigger) -> Spot:
    """The zone of a proximity or area trigger."""
    return (
        Spot(entity.name, "near", trigger.radius)
        if trigger.trigger_type == "proximity"
        else _area(entity, trigger.radius)
    )


def proximity_spot(entity: Entity) -> Spot:
    """The zone that links mean: that of its first proximity trigger, if it has one."""
    first = triggers_of(entity, "proximity")[:1]
    return Spot(entity.name, "near", first[0][1].radius if first else _NEAR_METRES)


def area_spot(entity: Entity) -> Spot:
    first = triggers_of(entity, "area_enter", "area_exit")[:1]
    return _area(entity, first[0][1].radius if first else _NEAR_METRES)


def click_reach(world: World, entity: Entity) -> float:
    """Metres from which a click on it does something; 0 if none does."""
    reaches = [trigger.max_distance for _, trigger in triggers_of(entity, "click")]
    if has_link(entity, "clicked") and not reaches:
        reaches.append(CLICK_METRES)
    if world.is_shown(entity):
        if (door := entity.get(Door)) and door.trigger == "click":
            reaches.append(CLICK_METRES)
        if dialogue := dialogue_of(world, entity):
            reaches.append(dialogue.trigger_radius)
    return max(reaches, default=0.0)


def dialogue_of(world: World, entity: Entity) -> Dialogue | None:
    """Its own, or the one that its dialogue_id borrows."""
    npc, own = entity.get(Npc), entity.get(Dialogue)
    if own or npc is None or npc.dialogue_id is None:
        return own
    for other, dialogue in world.having(Dialogue):
        speaker = other.get(Npc)
        if npc.dialogue_id in (other.name, speaker and speaker.dialogue_id):
            return dialogue
    return None


def _area(entity: Entity, radius: float) -> Spot:
    colliders = entity.get(Colliders)
    has_sensor = colliders is not None and any(collider.is_trigger for collider in colliders.items)
    return Spot(entity.name, "area") if has_sensor else Spot(entity.name, "around", radius)


def _spheres(entity: Entity) -> set[Spot]:
    spots = {
        trigger_spot(entity, trigger) for _, trigger in triggers_of(entity, "proximity", "area_enter", "area_exit")
    }
    if has_link(entity, "proximity_entered", "proximity_exited"):
        spots.add(proximity_spot(entity))
    if has_link(entity, "area_entered", "area_exited"):
        spots.add(area_spot(entity))
    return {spot for spot in spots if spot.radius}
