"""Terrain, with rock on its steep faces and a beach where it meets water."""

from dataclasses import replace

import numpy as np

from gamemcp_bevy.engine.geometry.ground import water_at
from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh, make_mesh
from gamemcp_bevy.engine.geometry.noise import chance, fractal, smoothstep
from gamemcp_bevy.engine.geometry.paint import MATT, linear, mix, painted
from gamemcp_bevy.engine.geometry.parts import Part, drawable
from gamemcp_bevy.engine.geometry.relief import terrain_mesh
from gamemcp_bevy.engine.geometry.transforms import transform_points, world_matrix
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.landscape import Terrain, Water

_SURFACE = replace(MATT, double_sided=True)
"""A camera that is under the ground should see that it is."""
_PALETTES = {
    "grass": ("#548a38", "#93b04c", "#91887a", "#f0dcaa"),
    "sand": ("#cfae74", "#e6cf9c", "#a87c54", "#e2cd9a"),
    "snow": ("#dde6f0", "#fbfcff", "#6c7078", "#b8c6d2"),
    "rock": ("#6e6a66", "#969088", "#57534f", "#a39a8a"),
    "custom": ("#c4c4c4", "#d4d4d4", "#b0b0b0", "#d4d4d4"),
}
"""Two shades of the ground, then its cliffs and its shore."""


@drawable(Terrain, uses=[Water])
def terrain_parts(world: World, entity: Entity, terrain: Terrain) -> list[Part]:
    mesh = terrain_mesh(terrain)
    dark, light, cliff, shore = map(linear, _PALETTES[terrain.material])
    x, y, z = mesh.positions.astype(np.float64).T
    patches, grain = fractal(terrain.seed + 1, x / 14, z / 14, 3), fractal(terrain.seed + 2, x / 2.3, z / 2.3, 2)
    strata = fractal(terrain.seed + 3, (x + z) / 9, y, 2)
    colors = mix(dark, light, smoothstep(-0.45, 0.45, patches + 0.3 * grain))
    placed = transform_points(world_matrix(world, entity), mesh.positions)
    above_water = np.nan_to_num(placed[:, 1] - water_at(world, placed[:, ::2]).height, nan=1e6)
    colors = mix(colors, shore, smoothstep(0.9, 0.65, above_water + 0.35 * grain))
    rocky = smoothstep(0.76, 0.7, mesh.normals[:, 1] + 0.12 * grain)
    colors = mix(colors, cliff * (1 + 0.7 * strata[:, None]), rocky)
    wet = 1 - 0.35 * smoothstep(0.25, 0.0, above_water)
    return [Part(painted(_roughened(mesh, terrain, rocky), entity, colors * wet[:, None]), _SURFACE)]


def _roughened(mesh: Mesh, terrain: Terrain, rocky: Floats) -> Mesh:
    """Tilted normals catch the light as crags and tussocks would, and leave the ground smooth to walk on."""
    if terrain.material == "custom":
        return mesh
    tilts = chance(terrain.seed, np.arange(len(rocky))[:, None], np.arange(3)) - 0.5
    return make_mesh(mesh.positions, mesh.triangles, mesh.normals + tilts * (0.1 + 0.9 * rocky[:, None]))
