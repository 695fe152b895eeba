"""Terrain, with rock on its steep faces and a beach where it meets water."""

from dataclasses import replace

import numpy as np

from gamemcp_bevy.engine.geometry.ground import water_at
from gamemcp_bevy.engine.geometry.lighting import Look, adjusts_look
from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh, srgb_to_linear
from gamemcp_bevy.engine.geometry.noise import fractal, smoothstep
from gamemcp_bevy.engine.geometry.paint import MATT, linear, mix, painted
from gamemcp_bevy.engine.geometry.parts import Part, drawable
from gamemcp_bevy.engine.geometry.relief import terrain_mesh
from gamemcp_bevy.engine.geometry.transforms import transform_points, world_matrix
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.appearance import Material
from gamemcp_bevy.engine.world.components.landscape import Terrain, Water

_SURFACE = replace(MATT, double_sided=True, is_terrain=True)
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
    """With its cliffs in the colours of its vertices, for exports."""
    mesh = terrain_mesh(terrain)
    x, y, z = mesh.positions.astype(np.float64).T
    cliffs = linear(_PALETTES[terrain.material][2]) * (1 + 0.7 * fractal(terrain.seed + 3, (x + z) / 9, y, 2)[:, None])
    colors = mix(soil_colors(world, entity, terrain, mesh), cliffs, smoothstep(0.76, 0.7, mesh.normals[:, 1]))
    return [Part(painted(mesh, entity, colors), _SURFACE)]


@adjusts_look
def ground_look(world: World, look: Look) -> Look:
    shown = [terrain for entity, terrain in world.having(Terrain) if world.is_shown(entity)]
    return replace(look, ground=tuple(linear(_PALETTES[shown[0].material][0]).tolist())) if shown else look


def soil_colors(world: World, entity: Entity, terrain: Terrain, mesh: Mesh) -> Floats:
    """For the vertices of the terrain, or of the land around it, as if it had no cliffs."""
    dark, light, _, shore = map(linear, _PALETTES[terrain.material])
    x, _, z = mesh.positions.astype(np.float64).T
    patches, grain = fractal(terrain.seed + 1, x / 14, z / 14, 3), fractal(terrain.seed + 2, x / 2.3, z / 2.3, 2)
    # Far away the vertices are too few for patches of that size.
    far = smoothstep(1, 3, np.hypot(x, z) / max(terrain.size))
    fields = fractal(terrain.seed + 4, x / max(terrain.size), z / max(terrain.size), 2)
    colors = mix(dark, light, smoothstep(-0.45, 0.45, (patches + 0.3 * grain) * (1 - far) + fields * far))
    placed = transform_points(world_matrix(world, entity), mesh.positions)
    # Water that reaches the terrain's edge goes on beyond it.
    half = np.array((terrain.size[0], np.inf, terrain.size[1])) * 0.4999
    nearest = transform_points(world_matrix(world, entity), mesh.positions.clip(-half, half))
    above_water = np.nan_to_num(placed[:, 1] - water_at(world, nearest[:, ::2]).height, nan=1e6)
    colors = mix(colors, shore, smoothstep(0.9, 0.65, above_water + 0.35 * grain))
    return np.asarray(colors * (1 - 0.35 * smoothstep(0.25, 0.0, above_water))[:, None])


def cliff_color(entity: Entity, terrain: Terrain) -> Floats:
    """Linear. A terrain that has been given a colour has cliffs of a darker shade of it."""
    if (material := entity.get(Material)) and material.color:
        return 0.7 * srgb_to_linear(material.color[:3])
    return linear(_PALETTES[terrain.material][2])
