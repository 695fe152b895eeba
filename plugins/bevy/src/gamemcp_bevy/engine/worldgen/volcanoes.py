"""Where a plan's volcano stands, and its lava: in the crater, down the slopes and in pools."""

import math

import numpy as np

from gamemcp_bevy.engine.geometry.noise import chance, fractal
from gamemcp_bevy.engine.geometry.volcano import CRATER_FLOOR
from gamemcp_bevy.engine.world import Entity, Transform
from gamemcp_bevy.engine.world.components.interactions import Triggers
from gamemcp_bevy.engine.world.components.landscape import Volcano
from gamemcp_bevy.engine.world.components.worldgen import Lava, Tags
from gamemcp_bevy.engine.worldgen.themes import theme_of
from gamemcp_bevy.shared.tools.interactions import Trigger
from gamemcp_bevy.shared.values.blockout import Region, Spec

_RADIUS, _HEIGHT = 0.6, 0.52
"""As shares of the plan's longer side."""
_OUT = 0.85
"""From the plan's northern edge to the crater, in radii."""
_BURNS = Triggers(items=(Trigger(trigger_type="area_stay", action="damage", amount=25, cooldown=0.5),))


def volcano_behind(size: tuple[float, float], base: float) -> Volcano:
    """North of a plan of that size, which is behind it in the first view."""
    radius = round(_RADIUS * max(size), 1)
    center = (round(-0.3 * size[0], 1), round(-size[1] / 2 - _OUT * radius, 1))
    return Volcano(center=center, radius=radius, height=round(_HEIGHT * max(size), 1), base=base)


def pool_radius(region: Region, spec: Spec) -> float:
    """A pool leaves a way round it."""
    side = min(region.bounds.size)
    return max(side / 2 - 2.4 if spec.interior else min(0.36 * side, side / 2 - 1.5), 0.5)


def lava_entities(spec: Spec, size: tuple[float, float], volcano: Volcano | None) -> list[Entity]:
    pools = [region for region in spec.regions if theme_of(region, spec) == "lava"]
    found = {f"{pool.id}_pool": _lava(spec, [pool.bounds.center], 2 * pool_radius(pool, spec)) for pool in pools}
    if volcano:
        crater = _lava(spec, [volcano.center], 2.6 * CRATER_FLOOR * volcano.radius)
        found["crater"] = crater.changed(smoke=round(0.6 * volcano.height, 1))
        for number, course in enumerate(_courses(spec, size, volcano, pools), 1):
            flow = _lava(spec, course, max(0.13 * volcano.radius, 2.5))
            found[f"lava_flow_{number}"] = flow.changed(seed=(spec.seed + number) % 2**32)
    place = Transform(position=(0, spec.terrain.base_height, 0))
    return [Entity(f"blockout_{name}", place).having(lava, _BURNS, Tags(role="ground")) for name, lava in found.items()]


def _lava(spec: Spec, points: list[tuple[float, float]], width: float) -> Lava:
    rounded = tuple((round(x, 2), 0.0, round(z, 2)) for x, z in points)
    return Lava(points=rounded, width=round(width, 2), seed=spec.seed % 2**32)


def _courses(
    spec: Spec, size: tuple[float, float], volcano: Volcano, pools: list[Region]
) -> list[list[tuple[float, float]]]:
    """Five winding ways down. The first feeds a pool, if there is one at the plan's northern edge."""
    middle, courses = np.array(volcano.center), []
    at_the_foot = [p.bounds for p in pools if p.bounds.center[1] - p.bounds.size[1] / 2 < 1 - size[1] / 2]
    fed = min(at_the_foot, key=lambda bounds: abs(bounds.center[0] - middle[0]), default=None)
    inlet = np.array((fed.center[0], -size[1] / 2 - 2)) if fed else middle + np.array((0.2, 0.7)) * volcano.radius
    first = math.atan2(*(inlet - middle))
    shares = np.linspace(0, 1, 25)
    for number, turn in enumerate((0, 0.85, -0.8, 2.2, -2.4)):
        length = math.dist(inlet, middle) if number == 0 else volcano.radius * (0.5 + 0.25 * chance(spec.seed, number))
        out = 0.08 * volcano.radius * (1 - shares) + length * shares
        bearing = first + turn + 0.5 * fractal(spec.seed + number, 3 * shares, 0 * shares, 2) * np.sin(math.pi * shares)
        points = middle + out[:, None] * np.stack([np.sin(bearing), np.cos(bearing)], axis=1)
        if number == 0 and fed:
            points = np.vstack([points, np.linspace(inlet, fed.center, 8)[1:]])
        courses.append([(x, z) for x, z in points.tolist()])
    return courses
