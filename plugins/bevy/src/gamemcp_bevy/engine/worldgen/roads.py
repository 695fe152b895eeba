"""The paths of a plan: to the middle of each region or the gate of what stands there, round hero slots and ponds."""

import itertools
import math
import zlib
from collections.abc import Iterator

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.noise import chance
from gamemcp_bevy.engine.geometry.props import model_of
from gamemcp_bevy.engine.world import Entity
from gamemcp_bevy.engine.world.components.landscape import Path
from gamemcp_bevy.engine.world.components.worldgen import Prop, Tags
from gamemcp_bevy.engine.worldgen.land import POND_SHARE
from gamemcp_bevy.engine.worldgen.themes import hero_kind, theme_of
from gamemcp_bevy.engine.worldgen.volcanoes import pool_radius
from gamemcp_bevy.shared.values.blockout import HeroSlot, PathPlan, Region, Spec

_STEP = 2.5
_MOST_POINTS = 400
_VERGE = 0.5
_SHORTEST_LANE = 5
_ROOM_FOR_A_HOUSE = 8
_TO_THE_CAMERA = (0.38, 0.88)
_COMPASS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}


def seed_for(seed: int, name: str) -> int:
    """A seed of its own for each named thing, so that changing one leaves the others as they are."""
    return (seed + zlib.crc32(name.encode())) % 2**32


def slot_radius(slot: HeroSlot) -> float:
    return min(slot.size[0], slot.size[2]) / 2


def gate_of(spec: Spec, region: Region, slot: HeroSlot) -> Floats | None:
    """For a building at the middle of its region, the place before its door to which all the region's paths lead."""
    middle, radius = np.array(slot.position[::2]), slot_radius(slot)
    own = [plan for plan in spec.paths if region.id in (plan.start, plan.to)]
    ways = [np.subtract(spec.by_id[p.to if p.start == region.id else p.start].bounds.center, middle) for p in own]
    headings = [way / np.hypot(*way) for way in ways if np.hypot(*way) > 1]
    if not headings or math.dist(middle, region.bounds.center) >= radius:
        return None
    if model_of(Prop(kind=hero_kind(slot, theme_of(region, spec)))).door is None:
        return None
    heading = max(headings, key=lambda way: float(way @ _TO_THE_CAMERA))
    room = 0.2 if len(own) == 1 else max(plan.width for plan in own) / 2 + _VERGE + 0.1
    return np.asarray(middle + heading * (radius + room))


def path_entities(spec: Spec) -> list[Entity]:
    circles = [(*slot.position[::2], slot_radius(slot)) for region in spec.regions for slot in region.hero_slots]
    circles += [
        (*region.bounds.center, max(POND_SHARE * min(region.bounds.size), 5.5) + 1)
        for region in spec.regions
        if theme_of(region, spec) == "lake"
    ]
    pools = (region for region in spec.regions if theme_of(region, spec) == "lava")
    circles += [(*region.bounds.center, pool_radius(region, spec) + 1) for region in pools]
    entities: dict[str, Entity] = {}
    for wanted, plan, start, end in _ways(spec):
        name = next(n for n in (f"{wanted}_{i}" if i > 1 else wanted for i in itertools.count(1)) if n not in entities)
        points = _course(start, end, plan.width, circles, seed_for(spec.seed, name), spec.layout.regularity)
        if len(points) >= 2 and math.dist(points[0], points[-1]) > 1:
            path = Path(
                points=tuple((x, spec.terrain.base_height, z) for x, z in points.round(2).tolist()),
                width=plan.width,
                material=plan.style,
                # Where two paths meet at one height, their surfaces would flicker.
                raised=round(0.03 + 0.003 * (seed_for(0, name) % 11), 3),
            )
            entities[name] = Entity(name).having(path, Tags(role="ground"))
    return list(entities.values())


def _ways(spec: Spec) -> Iterator[tuple[str, PathPlan, Floats, Floats]]:
    """Each path's name, plan and ends. A village also gets a lane to each side that no path serves."""
    middles = {region.id: np.array(region.bounds.center) for region in spec.regions}
    ends = {region.id: _end_in(spec, region) for region in spec.regions}
    for plan in spec.paths:
        yield f"blockout_path_{plan.start}_to_{plan.to}", plan, ends[plan.start], ends[plan.to]
    for region in (region for region in spec.regions if theme_of(region, spec) == "village"):
        own = [plan for plan in spec.paths if region.id in (plan.start, plan.to)]
        served = [middles[plan.start] + middles[plan.to] - 2 * middles[region.id] for plan in own]
        lane = PathPlan(start=region.id, to=region.id, width=2, style=own[0].style if own else "dirt")
        for side, heading in _COMPASS.items():
            reach = heading * np.maximum(np.divide(region.bounds.size, 2) - _ROOM_FOR_A_HOUSE, 0)
            if np.abs(reach).max() > _SHORTEST_LANE and all(way @ heading < 0.6 * np.hypot(*way) for way in served):
                yield f"blockout_path_{region.id}_{side}", lane, ends[region.id], middles[region.id] + reach


def _end_in(spec: Spec, region: Region) -> Floats:
    """A path that would stop in the middle of the wilds goes on to their far side."""
    middle = np.array(region.bounds.center)
    for slot in region.hero_slots:
        if (gate := gate_of(spec, region, slot)) is not None:
            return gate
    others = [p.to if p.start == region.id else p.start for p in spec.paths if region.id in (p.start, p.to)]
    if len(others) != 1 or region.hero_slots or theme_of(region, spec) not in ("forest", "meadow", "rocks"):
        return middle
    way = middle - spec.by_id[others[0]].bounds.center
    return np.asarray(middle + way * (np.divide(region.bounds.size, 2) / np.maximum(np.abs(way), 1e-9)).min())


def _course(
    start: Floats, end: Floats, width: float, circles: list[tuple[float, float, float]], seed: int, regularity: float
) -> Floats:
    length = math.dist(start, end)
    if length < 1:
        return np.zeros((0, 2))
    forward = (end - start) / length
    sideways = np.array([-forward[1], forward[0]])
    along = np.linspace(0, length, min(math.ceil(length / _STEP), _MOST_POINTS) + 1)
    swing, wiggle = chance(seed, [0, 1]) - 0.5
    turn = along / length * math.pi
    offsets = min(length, 60) * 0.3 * (1 - regularity) * (swing * np.sin(turn) + wiggle * np.sin(2 * turn) / 2)
    first, last = 0.0, length
    for x, z, radius in circles:
        ahead, aside = ((x, z) - start) @ np.transpose([forward, sideways])
        # A path ends at what stands at its end, and bends round anything else.
        if math.hypot(ahead, aside) < radius:
            first = max(first, ahead + radius + 0.2)
        elif math.hypot(ahead - length, aside) < radius:
            last = min(last, ahead - radius - 0.2)
        elif 0 < ahead < length:
            room = radius + width / 2 + _VERGE
            clearance = np.sqrt(np.maximum(room**2 - np.maximum(np.abs(along - ahead) - _STEP / 2, 0) ** 2, 0))
            side = 1 if np.interp(ahead, along, offsets) >= aside else -1
            hits = np.abs(offsets - aside) < clearance
            offsets = np.where(hits, aside + side * clearance, offsets)
    if last <= first:
        return np.zeros((0, 2))
    kept = np.array([first, *along[(along > first + 1) & (along < last - 1)], last])
    offsets[[0, -1]] = 0
    course: Floats = start + np.outer(kept, forward) + np.outer(np.interp(kept, along, offsets), sideways)
    return course
