"""Moving platforms, and where each will be."""

import itertools
import math

import numpy as np

from gamemcp_bevy.engine.geometry.behaviors import posed_entities, posed_matrix
from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.solidity import family, lineage, obstacles, travels
from gamemcp_bevy.engine.geometry.transforms import Triple, inverse, transform_points, triple, world_matrix
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.planning.hazards import health_lost
from gamemcp_bevy.engine.sim.planning.regions import Region
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.sim.wiring import ON_CONTACT, effects_of
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.behaviors import Behaviors, BehaviorsPaused
from gamemcp_bevy.engine.world.step import Patch
from gamemcp_bevy.shared.tools.play import MAX_SECONDS
from gamemcp_bevy.shared.values.behaviors import Behavior, Bob, Orbit, PathFollow, Spin

LONGEST_CYCLE = 120.0
"""Seconds. Of a slower platform, only so much of the way is looked at."""
_MOMENTS_IN_A_CYCLE = 48
_SAMPLE_SECONDS = 0.1
_SMALLEST_HALF = 0.2


class Platform:
    """Times are on the clock of behaviours.

    Attributes:
        half: Half its size along the world's axes. Of one that turns, what is there at every angle.
        moments: Times spread over one cycle.
        whole_way: Where its top comes, if its cycle is longer than what is planned with.
    """

    def __init__(self, world: World, entity: Entity, box: Region) -> None:
        self.name = entity.name
        self._world = _with_all_that_moves_it(world, entity)
        self._is_paused = world.singleton(BehaviorsPaused) is not None
        top = (box.centre[0], float(box.high[1]), box.centre[2])
        self._own_top = transform_points(inverse(world_matrix(world, entity)), top)
        self._samples: dict[int, Triple] = {}
        behaviors = [item.behavior for _, held in self._world.having(Behaviors) for item in held.items]
        x, y, z = triple((box.high - box.low) / 2)
        turns = any(isinstance(b, Spin) or (isinstance(b, PathFollow) and b.orient_to_path) for b in behaviors)
        self.half: Triple = (0.7 * min(x, z), y, 0.7 * min(x, z)) if turns else (x, y, z)
        period = max(1.0, *map(_period, behaviors))
        self.cycle = min(period, LONGEST_CYCLE)
        self.moments = _spread_over(self.cycle)
        self.tops: Floats = np.array([self.top(moment) for moment in self.moments])
        self.whole_way: Floats | None = None
        if period > LONGEST_CYCLE and not self._is_paused:
            self.whole_way = np.array([self.top(moment) for moment in _spread_over(min(period, MAX_SECONDS))])

    def top(self, seconds: float) -> Triple:
        """The middle of its upper side."""
        sample, share = divmod(0.0 if self._is_paused else seconds / _SAMPLE_SECONDS, 1)
        return vectors.between(self._sample(int(sample)), self._sample(int(sample) + 1), share)

    def place_nearest(self, point: Triple, seconds: float, inset: float) -> Triple:
        """The place on it that is nearest to a point, and so far in from the edge."""
        x, y, z = self.top(seconds)
        across, along = max(self.half[0] - inset, 0), max(self.half[2] - inset, 0)
        return min(max(point[0], x - across), x + across), y, min(max(point[2], z - along), z + along)

    def _sample(self, number: int) -> Triple:
        if number not in self._samples:
            posed = posed_entities(self._world, number * _SAMPLE_SECONDS)
            self._samples[number] = triple(transform_points(posed_matrix(self._world, posed, self.name), self._own_top))
        return self._samples[number]


def platforms_of(stage: Stage, known: dict[str, tuple[Entity, Platform]]) -> list[Platform]:
    """Those that are safe and large enough to ride. `known` keeps them from one call to the next."""
    world, found = stage.world, []
    carriers = (entity for entity, _ in stage.having(Behaviors) if travels(entity))
    for entity in {member.name: member for carrier in carriers for member in family(world, carrier)}.values():
        if entity.name not in known or known[entity.name][0] is not entity:
            known.pop(entity.name, None)
            effects = (effect for holder in lineage(world, entity) for effect in effects_of(holder))
            is_safe = not any(effect.cause in ON_CONTACT and health_lost(effect) for effect in effects)
            boxes = [Region.of_volume(volume) for volume in obstacles(world, entity)] if is_safe else []
            box = max(boxes, key=lambda box: min(box.half[::2]), default=None)
            if box and min((box.high - box.low)[::2]) >= 2 * _SMALLEST_HALF:
                known[entity.name] = entity, Platform(world, entity, box)
        if entity.name in known and stage.physics.has_solids(entity.name):
            found.append(known[entity.name][1])
    return found


def _with_all_that_moves_it(world: World, entity: Entity) -> World:
    needed: dict[str, Entity | None] = {}
    waiting = [entity]
    while waiting:
        for holder in lineage(world, waiting.pop()):
            if holder.name not in needed:
                needed[holder.name] = holder
                behaviors = holder.get(Behaviors)
                waiting += [world.entities[name] for name in (behaviors.references() if behaviors else ())]
    small = World(world.assets)
    small.apply(Patch(needed))
    return small


def _spread_over(seconds: float) -> list[float]:
    return [seconds * part / _MOMENTS_IN_A_CYCLE for part in range(_MOMENTS_IN_A_CYCLE)]


def _period(behavior: Behavior) -> float:
    match behavior:
        case Orbit() | Spin():
            return 360 / abs(behavior.speed) if behavior.speed else 0
        case Bob():
            return 1 / behavior.frequency if behavior.frequency else 0
        case PathFollow() if behavior.speed:
            points = behavior.waypoints + (behavior.waypoints[:1] if behavior.mode == "loop" else ())
            length = sum(itertools.starmap(math.dist, itertools.pairwise(points)))
            return length * (2 if behavior.mode == "ping_pong" else 1) / behavior.speed
    return 5.0
