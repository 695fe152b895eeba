"""Where the plants of a patch of foliage stand."""

import math
from typing import NamedTuple

import numpy as np

from gamemcp_bevy.engine.geometry.ground import terrain_at, water_at
from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.noise import chance, fractal
from gamemcp_bevy.engine.geometry.routes import on_a_path
from gamemcp_bevy.engine.geometry.transforms import transform_points
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.landscape import Foliage

_CLEARANCES = {
    "tree": (1.3, 0.9),
    "pine": (1.3, 0.9),
    "palm": (0.6, 0.25),
    "bush": (0.9, 0.7),
    "grass": (0.15, 0.6),
    "flower": (0.15, 0.8),
    "rock": (1.0, 0.0),
}
"""Metres kept beside a path, and above water."""
_CLUMP_CELLS = 7


class Stand(NamedTuple):
    """One row for each plant.

    Attributes:
        positions: In the world.
        luck: Four numbers from 0 to 1, for its size, turn, colour and build.
        left_out: How many more there would have been, by what was in the way.
    """

    positions: Floats
    luck: Floats
    left_out: dict[str, int]


def scatter(world: World, foliage: Foliage, matrix: Floats) -> Stand:
    """One plant somewhere in each cell of a grid, so that none crowd and clearing some moves no others.

    From generator 2 the grid is finer, and the same number of plants take its cells in clumps.
    """
    share = max(foliage.density, 0.25) if foliage.generator >= 2 else 1.0
    spacing = foliage.spacing * math.sqrt(share)
    reach = math.ceil(foliage.radius / spacing)
    i, j = (cells.ravel() for cells in np.meshgrid(*[np.arange(-reach, reach + 1)] * 2))
    luck = np.stack([chance(foliage.seed * 8 + draw, i, j) for draw in range(6)], axis=1)
    jitter = (luck[:, 4:] - 0.5) * min(0.8 * spacing, foliage.radius)
    x, z = (np.stack([i + 0.5 * (j % 2), j], axis=1) * spacing + jitter).T
    inside = (np.hypot(x, z) <= foliage.radius) & (foliage.density > 0)
    if share < 1 and inside.any():
        barren = fractal(foliage.seed, i / _CLUMP_CELLS, j / _CLUMP_CELLS, 1) + 0.15 * chance(
            foliage.seed * 8 + 6, i, j
        )
        inside &= barren <= np.quantile(barren[inside], share)
    positions = transform_points(matrix, np.stack([x, 0 * x, z], axis=1)[inside])
    xz = positions[:, ::2]
    ground = terrain_at(world, xz)
    beside_path, above_water = _CLEARANCES[foliage.foliage_type]
    obstacles = {}
    if np.isfinite(ground.height).any():
        positions[:, 1] = ground.height
        obstacles["off_terrain"] = np.isnan(ground.height)
    else:
        above_water = 0.0  # Level ground has no beach to keep off.
    if foliage.avoid_water:
        obstacles["water"] = positions[:, 1] < water_at(world, xz).height + above_water
    if foliage.avoid_paths:
        obstacles["paths"] = on_a_path(world, xz, beside_path * foliage.scale_range[1])
    obstacles["slope"] = ground.slope_degrees > foliage.max_slope + 1e-3
    kept, left_out = np.ones(len(xz), dtype=bool), {}
    for reason, blocked in obstacles.items():
        if count := int((kept & blocked).sum()):
            left_out[reason] = count
        kept &= ~blocked
    return Stand(positions[kept], luck[inside][kept, :4], left_out)
