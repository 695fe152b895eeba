"""Arithmetic on plain triples, which for one vector at a time is many times faster than numpy."""

import math

from gamemcp_bevy.engine.geometry.transforms import Triple

ZERO: Triple = (0.0, 0.0, 0.0)
UP: Triple = (0.0, 1.0, 0.0)
DOWN: Triple = (0.0, -1.0, 0.0)


def plus(a: Triple, b: Triple) -> Triple:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def minus(a: Triple, b: Triple) -> Triple:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def scaled(a: Triple, factor: float) -> Triple:
    return a[0] * factor, a[1] * factor, a[2] * factor


def cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def between(a: Triple, b: Triple, share: float) -> Triple:
    return plus(a, scaled(minus(b, a), share))


def unit(a: Triple) -> Triple:
    length = math.hypot(*a)
    return scaled(a, 1 / length) if length > 1e-9 else ZERO


def raised(a: Triple, metres: float) -> Triple:
    return a[0], a[1] + metres, a[2]


def level(a: Triple) -> Triple:
    return a[0], 0.0, a[2]


def ground_distance(a: Triple, b: Triple) -> float:
    return math.hypot(a[0] - b[0], a[2] - b[2])


def steering(position: Triple, goal: Triple, stride: float) -> Triple:
    """The level direction to a goal, shortened so that the last stride ends on it."""
    way = level(minus(goal, position))
    distance = math.hypot(*way)
    return scaled(way, 1 / max(distance, stride)) if distance > 1e-3 else ZERO


def heading(direction: Triple) -> float:
    """Radians about Y from -Z, counter-clockwise from above, as an entity's Y rotation."""
    return math.atan2(-direction[0], -direction[2])


def forward(yaw: float, pitch: float = 0.0) -> Triple:
    """The inverse of `heading`."""
    return -math.sin(yaw) * math.cos(pitch), math.sin(pitch), -math.cos(yaw) * math.cos(pitch)


def turned(yaw: float, goal: float, most: float) -> float:
    """An angle moved towards another the short way, by so much at most."""
    return yaw + min(max(math.remainder(goal - yaw, math.tau), -most), most)


def eased(share: float) -> float:
    share = min(max(share, 0.0), 1.0)
    return share * share * (3 - 2 * share)


def rounded(a: Triple) -> list[float]:
    return [round(value, 3) + 0.0 for value in a]
