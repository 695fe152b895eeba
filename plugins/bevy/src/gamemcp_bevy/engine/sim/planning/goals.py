"""What it takes to have got to an entity or a point."""

from dataclasses import dataclass

import numpy as np

from gamemcp_bevy.engine.geometry.solidity import family, lineage
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.sim.planning.hazards import regions_of
from gamemcp_bevy.engine.sim.planning.regions import Region
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.sim.wiring import ON_CONTACT, effects_of
from gamemcp_bevy.engine.sim.zones import PICKUP_METRES, click_reach
from gamemcp_bevy.engine.world import Entity
from gamemcp_bevy.engine.world.components.interactions import Collectible, Teleporter


@dataclass(frozen=True)
class Goal:
    """The player is there when it touches the region.

    Attributes:
        own: The entities that are part of it, and so never in the way.
        line: It and its ancestors, any of which may carry it about.
        is_solid: It keeps the player at a distance, or is stood on.
        is_final: Touching it sends the player on or ends the game, so there need be nowhere to land.
        is_outer: The region is only that from which it can be used.
        needs_sight: It cannot be had through a wall.
        may_leap: Touching it in the air will do.
    """

    region: Region
    name: str | None = None
    own: frozenset[str] = frozenset()
    line: frozenset[str] = frozenset()
    is_solid: bool = False
    is_final: bool = False
    is_outer: bool = False
    needs_sight: bool = True
    may_leap: bool = True


def point_goal(point: Triple) -> Goal:
    x, y, z = point
    return Goal(Region((x, y + 0.3, z), (0.3, 0.8, 0.3)), is_solid=True, needs_sight=False, may_leap=False)


def goals_for(stage: Stage, entity: Entity) -> list[Goal]:
    """The entity itself and then, in case that cannot be reached, the places from which it works all the same."""
    world, box = stage.world, stage.box(entity.name)
    members = [member.name for member in family(world, entity)]
    on_contact = [effect for effect in effects_of(entity) if effect.cause in ON_CONTACT]
    final = [
        effect for effect in on_contact if effect.action in ("win", "load_world") and effect.is_ready(stage.ledger)
    ]
    reach, region = click_reach(world, entity), Region.of_box(box)
    is_solid = any(map(stage.physics.has_solids, members))
    if teleporter := entity.get(Teleporter):
        region = Region.of_box(stage.matrix(entity.name) @ np.diag((*teleporter.size, 1)))
    elif entity.get(Collectible):
        region, is_solid = Region.of_box(box, grown=PICKUP_METRES / 2), False
    names = (entity.name, frozenset(members), frozenset(holder.name for holder in lineage(world, entity)))
    may_leap = bool(on_contact or teleporter or entity.get(Collectible))
    goals = [Goal(region, *names, is_solid=is_solid, is_final=bool(final or teleporter), may_leap=may_leap)]
    if not (teleporter or entity.get(Collectible)):
        if reach:
            clickable = Region.of_box(box, radius=max(reach - 1, reach / 3))
            goals.append(Goal(clickable, *names, is_outer=True, may_leap=False))
        zones = (zone for effect in final or on_contact for zone in regions_of(world, entity, effect))
        goals += [
            Goal(zone, *names, is_final=bool(final), is_outer=True, needs_sight=False)
            for zone in dict.fromkeys(zones)
            if zone.radius or not is_solid
        ][:3]
    return goals
