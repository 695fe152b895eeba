"""Where behaviours have put things at a given time."""

import bisect
import itertools
import math
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.transforms import (
    Quaternion,
    Triple,
    degrees_of,
    inverse,
    matrix_of,
    quaternion_of,
    transform_points,
    triple,
)
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.behaviors import Behaviors
from gamemcp_bevy.shared.values.behaviors import Behavior, Bob, Bounce, LookAt, Orbit, PathFollow, Pulse, Spin

_ORDER = ("orbit", "path_follow", "bounce", "bob", "pulse", "spin", "look_at")
"""Those that set the position come before those that add to it, whichever was added first."""


def posed_entities(
    world: World,
    seconds: float,
    *,
    moved: Mapping[str, Entity] | None = None,
    started: Mapping[tuple[str, str], float] | None = None,
    only: Iterable[str] | None = None,
) -> dict[str, Entity]:
    """Each entity that has behaviours, with its transform at that time. Its parent and components are unchanged.

    Args:
        moved: Entities that something else has put elsewhere, for orbits and gazes to follow.
        started: By entity name and behaviour id, when a bounce or a path walked once began, if not at 0.
        only: Leave out all but these, and what they follow.
    """
    stage = _Stage(world, moved or {})
    holders = {entity.name: behaviors for entity, behaviors in world.having(Behaviors)}
    gazes = []
    for name in _leaders_first(world, holders, holders if only is None else only):
        entity = world.entities[name]
        transform = entity.transform
        for item in sorted(holders[name].items, key=lambda item: _ORDER.index(item.behavior.type)):
            if isinstance(item.behavior, LookAt):
                gazes.append((name, item.behavior.target))
            else:
                time = seconds - (started or {}).get((name, item.id), 0.0)
                transform = _apply(item.behavior, transform, time, stage, entity)
        stage.posed[name] = replace(entity, transform=transform)
    for name, target in gazes:
        entity = stage.posed[name]
        towards = stage.seen_by(entity, target) - entity.transform.position
        stage.posed[name] = replace(entity, transform=_facing(entity.transform, towards))
    return stage.posed


def runs_once(behavior: Behavior) -> bool:
    return isinstance(behavior, Bounce) or (isinstance(behavior, PathFollow) and behavior.mode == "once")


def posed_matrix(world: World, shown: Mapping[str, Entity], name: str | None) -> Floats:
    """From an entity's space to the world's, where `shown` replaces the world's entities."""
    matrix = np.eye(4)
    while name is not None and (entity := shown.get(name) or world.entities.get(name)):
        matrix, name = matrix_of(entity.transform) @ matrix, entity.parent
    return matrix


def is_posed_shown(world: World, shown: Mapping[str, Entity], name: str | None) -> bool:
    """Whether an entity and all its ancestors are visible, where `shown` replaces the world's entities."""
    while name is not None and (entity := shown.get(name) or world.entities.get(name)):
        if not entity.visible:
            return False
        name = entity.parent
    return True


class _Stage:
    def __init__(self, world: World, moved: Mapping[str, Entity]) -> None:
        self.posed: dict[str, Entity] = {}
        self._world = world
        self._shown = ChainMap(self.posed, dict(moved))

    def seen_by(self, entity: Entity, other: str) -> Floats:
        """Where another entity is, in the space of this one's parent."""
        place = posed_matrix(self._world, self._shown, other)[:3, 3]
        if entity.parent is None:
            return place
        return transform_points(inverse(posed_matrix(self._world, self._shown, entity.parent)), place)


def _leaders_first(world: World, holders: Mapping[str, Behaviors], wanted: Iterable[str]) -> Iterator[str]:
    """Each holder after its parents and the centres of its orbits, as far as a ring of them allows."""
    seen: set[str] = set()
    waiting = [(name, False) for name in wanted]
    while waiting:
        name, ready = waiting.pop()
        if ready:
            yield name
        elif name not in seen:
            seen.add(name)
            leaders = [world.entities[name].parent]
            if name in holders:
                waiting.append((name, True))
                leaders += [item.behavior.center for item in holders[name].items if isinstance(item.behavior, Orbit)]
            waiting += [(leader, False) for leader in leaders if leader is not None]


def _apply(behavior: Behavior, transform: Transform, time: float, stage: _Stage, entity: Entity) -> Transform:
    x, _, z = transform.position
    match behavior:
        case Orbit():
            centre = stage.seen_by(entity, behavior.center) if behavior.center else behavior.center_point or (0, 0, 0)
            return _with(transform, position=triple(centre + _orbit_offset(behavior, time)))
        case PathFollow():
            position, heading = _along_path(behavior, time)
            transform = _with(transform, position=triple(position))
            return _facing(transform, heading) if behavior.orient_to_path else transform
        case Bounce():
            return _with(transform, position=(x, behavior.surface_y + _bounce_height(behavior, time), z))
        case Bob():
            swing = behavior.amplitude * math.sin(math.tau * behavior.frequency * time + math.radians(behavior.phase))
            return _with(transform, position=triple(transform.position + swing * _unit(behavior.axis)))
        case Pulse():
            share = (1 + math.sin(math.tau * behavior.frequency * time)) / 2
            factor = behavior.min_scale + share * (behavior.max_scale - behavior.min_scale)
            return _with(transform, scale=triple(np.multiply(transform.scale, factor)))
        case Spin():
            turn = _turn(behavior.axis, math.radians(behavior.speed * time))
            return _with(
                transform, rotation_degrees=degrees_of(_after(turn, quaternion_of(transform.rotation_degrees)))
            )
    return transform


def _with(transform: Transform, **fields: Triple) -> Transform:
    # Unchecked: a pose may pass the limits on arguments.
    return transform.model_copy(update=fields)


def _unit(vector: Triple) -> Floats:
    return np.divide(vector, math.hypot(*vector))


def _turn(axis: Triple, radians: float) -> Quaternion:
    x, y, z = (_unit(axis) * math.sin(radians / 2)).tolist()
    return x, y, z, math.cos(radians / 2)


def _after(second: Quaternion, first: Quaternion) -> Quaternion:
    (a, b, c, d), (x, y, z, w) = second, first
    return (
        d * x + a * w + b * z - c * y,
        d * y - a * z + b * w + c * x,
        d * z + a * y - b * x + c * w,
        d * w - a * x - b * y - c * z,
    )


def _facing(transform: Transform, towards: ArrayLike) -> Transform:
    """Turn -Z that way, keeping upright."""
    x, y, z = triple(towards)
    if math.hypot(x, y, z) < 1e-6:
        return transform
    yaw, pitch = _turn((0, 1, 0), math.atan2(-x, -z)), _turn((1, 0, 0), math.atan2(y, math.hypot(x, z)))
    return _with(transform, rotation_degrees=degrees_of(_after(yaw, pitch)))


def _orbit_offset(orbit: Orbit, time: float) -> Floats:
    start, quarter = _orbit_plane(orbit.axis, orbit.tilt)
    angle = math.radians(orbit.phase + orbit.speed * time)
    return orbit.radius * (math.cos(angle) * start + math.sin(angle) * quarter)


@lru_cache(maxsize=1024)
def _orbit_plane(axis: Triple, tilt: float) -> tuple[Floats, Floats]:
    """Where an orbit starts, which is as near +X as its axis allows, and where it is a quarter turn later."""
    pole = _unit(axis)
    reference = np.array((1.0, 0.0, 0.0) if abs(pole[0]) < 0.99 else (0.0, 1.0, 0.0))
    start = _unit(triple(reference - pole * (pole @ reference)))
    return start, math.cos(math.radians(tilt)) * np.cross(pole, start) + math.sin(math.radians(tilt)) * pole


def _along_path(path: PathFollow, time: float) -> tuple[Floats, Floats]:
    way_back = {"loop": path.waypoints[:1], "ping_pong": path.waypoints[-2::-1], "once": ()}[path.mode]
    legs = [(a, b) for a, b in itertools.pairwise(path.waypoints + way_back) if a != b]
    ends = list(itertools.accumulate(itertools.starmap(math.dist, legs)))
    travelled = min(path.speed * time, ends[-1]) if path.mode == "once" else path.speed * time % ends[-1]
    leg = bisect.bisect_left(ends, travelled)
    heading = _unit(triple(np.subtract(legs[leg][1], legs[leg][0])))
    return legs[leg][1] - heading * (ends[leg] - travelled), heading


def _bounce_height(bounce: Bounce, time: float) -> float:
    """It leaps from the surface, and each flight is shorter than the last by one ratio."""
    speed, ratio = math.sqrt(2 * bounce.gravity * bounce.height), math.sqrt(bounce.damping)
    flight = 2 * speed / bounce.gravity
    if ratio > 1 - 1e-9:
        time %= flight
    elif time > flight:
        left = 1 - time * (1 - ratio) / flight
        if left <= 1e-9:
            return 0.0
        shrunk = ratio ** math.floor(math.log(left, ratio))
        time, speed = time - flight * (1 - shrunk) / (1 - ratio), speed * shrunk
    return max(speed * time - bounce.gravity * time**2 / 2, 0.0)
