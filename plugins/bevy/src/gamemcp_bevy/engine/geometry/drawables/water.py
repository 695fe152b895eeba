"""Water: clear and pale in the shallows, dark where it is deep."""

from dataclasses import replace

import numpy as np

from gamemcp_bevy.engine.geometry.ground import terrain_at
from gamemcp_bevy.engine.geometry.mesh import Floats, grid_triangles, make_mesh
from gamemcp_bevy.engine.geometry.noise import smoothstep
from gamemcp_bevy.engine.geometry.paint import linear, mix, painted
from gamemcp_bevy.engine.geometry.parts import Part, Surface, drawable
from gamemcp_bevy.engine.geometry.transforms import inverse, transform_points, world_matrix
from gamemcp_bevy.engine.geometry.waves import swell
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.landscape import Terrain, Water

_SURFACE = Surface(color=(1.0, 1.0, 1.0, 1.0), roughness=0.18, alpha_mode="blend", double_sided=True)
_FINE_LINES, _COARSE_LINES = 129, 17
_OPEN_SEA_DEPTH = 50.0
_FOAMLESS_DEPTH = 2.0
_TURQUOISE = (0.01, 0.3, -0.03)
"""What the shallows add to water, by how blue it is."""


@drawable(Water, uses=[Terrain])
def water_parts(world: World, entity: Entity, water: Water) -> list[Part]:
    matrix = world_matrix(world, entity)
    (xs, calm_x), (zs, calm_z) = (_grid_lines(water, axis, _shores(world, matrix)) for axis in (0, 1))
    x, z = (values.ravel() for values in np.meshgrid(xs, zs))
    still = transform_points(matrix, np.stack([x, 0 * x, z], axis=1))
    depth = still[:, 1] - terrain_at(world, still[:, ::2]).height
    colors, alpha = np.tile(linear(water.color), (len(x), 1)), np.full(len(x), water.opacity)
    floods_terrain = (depth > 0).any()
    depth = np.nan_to_num(depth, nan=_OPEN_SEA_DEPTH)
    if floods_terrain:
        shallows = colors + colors[:, 2:] * _TURQUOISE
        colors = mix(shallows, 0.45 * colors, smoothstep(0.3, 4.0, depth))
        alpha = 1 - (1 - water.opacity) ** (0.35 + np.maximum(depth, 0))
    shown_swell = np.outer(calm_z, calm_x).ravel()
    positions = np.stack([x, swell(water.wave_height, x, z) * shown_swell, z], axis=1)
    # The view's shader reads these in place of texture coordinates, and draws foam where the depth is small. A leap
    # in depth at the terrain's edge would overshoot to nothing there when pixels are antialiased.
    depth = np.minimum(depth, _FOAMLESS_DEPTH + water.wave_height)
    mesh = make_mesh(positions, grid_triangles(len(zs), len(xs)), uvs=np.stack([shown_swell, depth], axis=1))
    surface = replace(_SURFACE, waves=(water.wave_height, water.wave_speed))
    return [Part(painted(mesh, entity, colors, alpha), surface, solid=False, scenery=True, casts_shadow=False)]


def _shores(world: World, matrix: Floats) -> Floats:
    """The corners of all terrain, as x and z in the water's own space."""
    corners = [np.empty((0, 3))]
    for entity, terrain in world.having(Terrain):
        own = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, -1), (1, 0, 1)]) * (terrain.size[0] / 2, 0, terrain.size[1] / 2)
        corners.append(transform_points(inverse(matrix) @ world_matrix(world, entity), own))
    return np.vstack(corners)[:, ::2]


def _grid_lines(water: Water, axis: int, shores: Floats) -> tuple[Floats, Floats]:
    """Lines that are close together near land, and for each the share of the swell that it can show."""
    half = water.size[axis] / 2
    start, end = (shores[:, axis].min(), shores[:, axis].max()) if len(shores) else (-64.0, 64.0)
    margin = 0.02 * (end - start)
    start, end = np.clip((start - margin, end + margin), -half, half)
    fine = np.linspace(start, end, int(np.clip((end - start) * 2, 2, _FINE_LINES)))
    coarse = np.linspace(-half, half, _COARSE_LINES)
    lines = np.unique(np.concatenate([fine, coarse[(coarse < start) | (coarse > end)]]))
    gaps = np.pad(np.diff(lines), 1, mode="edge")
    return lines, smoothstep(6.0, 2.0, np.maximum(gaps[1:], gaps[:-1]))
