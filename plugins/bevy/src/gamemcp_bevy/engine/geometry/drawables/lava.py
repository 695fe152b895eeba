"""Lava: a glowing sheet on the ground, under plates of crust that are thickest at its edge."""

import math
from dataclasses import replace

import numpy as np

from gamemcp_bevy.engine.geometry.ground import terrain_at
from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh, faceted, grid_triangles, make_mesh
from gamemcp_bevy.engine.geometry.noise import chance, fractal
from gamemcp_bevy.engine.geometry.paint import MATT, linear, mix, painted
from gamemcp_bevy.engine.geometry.parts import Part, Surface, drawable
from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.geometry.transforms import inverse, transform_points, world_matrix
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.landscape import Terrain
from gamemcp_bevy.engine.world.components.worldgen import Lava

_MOLTEN = Surface(color=(0.25, 0.03, 0.0, 1.0), roughness=1.0, reflectance=0.0, emissive=(2.4, 0.2, 0.008, 1.0))
_HOTTEST = replace(_MOLTEN, emissive=(3.2, 0.75, 0.03, 1.0))
_SMOKE = replace(MATT, emissive=(0.02, 0.014, 0.012, 1.0))
_STEP, _MOST_STEPS = 0.7, 400
_ABOVE_GROUND = 0.16
_PUFFS = 26


@drawable(Lava, uses=[Terrain])
def lava_parts(world: World, entity: Entity, lava: Lava) -> list[Part]:
    grid, edge = _pool(lava) if len(lava.points) == 1 else _flow(lava)
    matrix = world_matrix(world, entity)
    placed = transform_points(matrix, grid.reshape(-1, 3))
    ground = terrain_at(world, placed[:, ::2]).height
    placed[:, 1] = np.where(np.isnan(ground), placed[:, 1], ground) + _ABOVE_GROUND
    points, triangles = transform_points(inverse(matrix), placed), grid_triangles(*grid.shape[:2])
    corners, edge = points[triangles], edge.ravel()[triangles].mean(axis=1)
    x, _, z = corners.mean(axis=1).T
    luck = chance(lava.seed, np.arange(len(corners)))
    coolness = fractal(lava.seed, x / 2.6, z / 2.6, 2) + 0.9 * edge**3 + 0.25 * (luck - 0.5)
    parts = [Part(make_mesh(points, triangles), _MOLTEN, casts_shadow=False, shines=3.0)]
    if (hot := coolness < -0.08).any():
        parts.append(Part(_plates(corners[hot], 1.0, 0.02), _HOTTEST, solid=False, casts_shadow=False, shines=0))
    if (cool := coolness > 0.3).any():
        colors = mix(linear("#1c1514"), linear("#3d2823"), luck[cool].repeat(3))
        crust = painted(_plates(corners[cool], 0.88, 0.04), Entity("crust"), colors)
        parts.append(Part(crust, MATT, solid=False, casts_shadow=False))
    if lava.smoke:
        parts.append(Part(_plume(lava, points.mean(axis=0)), _SMOKE, solid=False, scenery=True, casts_shadow=False))
    return parts


def _pool(lava: Lava) -> tuple[Floats, Floats]:
    """Rings of points, and for each how near the edge it is, from 0 to 1."""
    radius = lava.width / 2
    rings = np.linspace(0.001, 1, int(np.clip(radius / _STEP, 4, 40)) + 1)[:, None]
    turns = np.linspace(0, math.tau, int(np.clip(4 * radius / _STEP, 16, 120)) + 1)
    reach = radius * rings * (0.88 + 0.2 * fractal(lava.seed + 1, np.sin(turns), np.cos(turns), 2)).clip(max=1)
    grid = np.stack([reach * np.cos(turns), 0 * reach, -reach * np.sin(turns)], axis=-1)
    return grid + lava.points[0], np.broadcast_to(rings, reach.shape)


def _flow(lava: Lava) -> tuple[Floats, Floats]:
    """The same in rows across the stream, which widens as it goes and ends in a round tongue."""
    points = np.array(lava.points)
    so_far = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points[:, ::2], axis=0), axis=1))])
    along = np.linspace(0, so_far[-1], int(np.clip(so_far[-1] / _STEP, 2, _MOST_STEPS)) + 1)
    line = np.stack([np.interp(along, so_far, axis) for axis in points.T], axis=1)
    rightwards = np.cross((0, 1, 0), np.gradient(line, axis=0))
    rightwards /= np.maximum(np.linalg.norm(rightwards, axis=1, keepdims=True), 1e-9)
    share = 0.5 + 0.3 * along / max(so_far[-1], 1e-9) + 0.3 * fractal(lava.seed + 1, along / 5, 0 * along, 2)
    share *= np.sqrt(np.clip((so_far[-1] - along) / lava.width, 0.05, 1))
    across = np.linspace(-1, 1, 7)
    grid = line[:, None] + (lava.width / 2 * share.clip(max=1))[:, None, None] * across[:, None] * rightwards[:, None]
    return grid, np.broadcast_to(np.abs(across), grid.shape[:2])


def _plates(corners: Floats, size: float, lift: float) -> Mesh:
    middles = corners.mean(axis=1, keepdims=True)
    plates = middles + (corners - middles) * size + (0, lift, 0)
    return faceted(plates.reshape(-1, 3), np.arange(3 * len(plates)))


def _plume(lava: Lava, foot: Floats) -> Mesh:
    """Puffs that grow as they rise and drift."""
    ball, puffs = primitive("Icosahedron"), np.arange(_PUFFS)
    rise = (puffs + 2) / (_PUFFS + 1)
    size = lava.smoke * (0.05 + 0.17 * rise) * (0.7 + 0.6 * chance(lava.seed, puffs, 1))
    scatter = np.stack([chance(lava.seed, puffs, draw) - 0.5 for draw in (2, 3, 4)], axis=1) * 2 * size[:, None]
    middles = foot + lava.smoke * np.stack([0.9 * rise**2, rise**0.85, 0 * rise], axis=1) + scatter
    unit = ball.positions[ball.triangles.ravel()] / np.linalg.norm(ball.positions, axis=1).max()
    corners = (unit * size[:, None, None] + middles[:, None]).reshape(-1, 3)
    colors = mix(linear("#8a5a48"), linear("#77757a"), (rise**0.5).repeat(len(unit)))
    return painted(faceted(corners, np.arange(len(corners))), Entity("smoke"), colors)
