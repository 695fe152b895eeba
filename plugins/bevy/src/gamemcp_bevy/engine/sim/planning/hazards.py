"""What a careful player keeps away from: whatever hurts, ends the game or sends it elsewhere."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gamemcp_bevy.engine.geometry.solidity import family, lineage, travels, volumes
from gamemcp_bevy.engine.geometry.transforms import Triple, world_matrix
from gamemcp_bevy.engine.sim.ledger import HEALTH
from gamemcp_bevy.engine.sim.overlay import full_health
from gamemcp_bevy.engine.sim.planning.regions import Region
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.sim.wiring import ON_CONTACT, Effect, effects_of
from gamemcp_bevy.engine.sim.zones import area_spot, proximity_spot, trigger_spot
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.characters import is_character
from gamemcp_bevy.engine.world.components.interactions import Links, Teleporter, Triggers


class Hazard(NamedTuple):
    """`leads_to` is set for a portal, which is also a way."""

    entity: str
    region: Region
    is_mild: bool = False
    leads_to: Triple | None = None


def hazards_of(stage: Stage) -> tuple[Hazard, ...]:
    """Those that stand still. One that moves is dodged only by luck or by waiting."""
    world, found = stage.world, []
    for entity, teleporter in stage.having(Teleporter):
        if stage.is_on(entity) and world.is_shown(entity):
            region = Region.of_box(world_matrix(world, entity) @ np.diag((*teleporter.size, 1)))
            found.append(Hazard(entity.name, region, leads_to=teleporter.destination))
    holders = {entity.name: entity for kind in (Triggers, Links) for entity, _ in stage.having(kind)}
    for entity in holders.values():
        if stage.is_on(entity) and not moves(stage, entity):
            for effect in effects_of(entity):
                if effect.cause in ON_CONTACT and effect.is_ready(stage.ledger):
                    found += _hazards_in(stage, entity, effect)
    return tuple(found)


def moves(stage: Stage, entity: Entity) -> bool:
    return any(travels(e) or is_character(e) or e.name in stage.physics.loose for e in lineage(stage.world, entity))


def health_lost(effect: Effect) -> float:
    """Infinite for what kills or loses outright."""
    if effect.action in ("kill", "lose", "restart"):
        return np.inf
    if effect.action == "damage":
        return effect.amount
    return max(-effect.amount, 0) if effect.action == "add_score" and effect.detail == HEALTH else 0


def regions_of(world: World, entity: Entity, effect: Effect) -> list[Region]:
    """Where the player sets off an effect that is ON_CONTACT."""
    spot = None
    if effect.trigger and effect.cause in ("proximity", "area_enter"):
        spot = trigger_spot(entity, effect.trigger)
    elif effect.cause in ("proximity_entered", "area_entered"):
        spot = proximity_spot(entity) if effect.cause == "proximity_entered" else area_spot(entity)
    if spot and spot.radius:
        x, y, z = world_matrix(world, entity)[:3, 3].tolist()
        return [Region((x, y, z), radius=spot.radius)]
    felt = (
        volume for member in family(world, entity) for volume in volumes(world, member, shown=world.is_shown(member))
    )
    return [Region.of_volume(volume) for volume in felt if volume.is_trigger or not spot]


def _hazards_in(stage: Stage, entity: Entity, effect: Effect) -> Iterator[Hazard]:
    lost, leads_to = health_lost(effect), None
    if effect.action == "teleport":
        if effect.trigger is None:
            x, _, z = stage.position(effect.target)
            leads_to = (x, float(Region.of_box(stage.box(effect.target)).high[1]), z)
        elif effect.trigger.target_id is None:
            leads_to = effect.trigger.destination
    if lost or leads_to:
        is_mild = 0 < lost < full_health(stage.world)
        for region in regions_of(stage.world, entity, effect):
            yield Hazard(entity.name, region, is_mild, leads_to)
