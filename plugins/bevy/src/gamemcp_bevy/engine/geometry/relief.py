"""The shape of a terrain."""

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh, grid_triangles, make_mesh
from gamemcp_bevy.engine.geometry.noise import fractal, smoothstep
from gamemcp_bevy.engine.geometry.volcano import with_volcano
from gamemcp_bevy.engine.memory import cached_up_to
from gamemcp_bevy.engine.world.components.landscape import Terrain

_SEABED = -0.3
"""The depth of an island's rim, as a share of its height."""


@cached_up_to(256, Mesh.size_in_bytes)
def terrain_mesh(terrain: Terrain) -> Mesh:
    """Without colours. Its vertices are rows of rising z, each of rising x."""
    x, z = np.meshgrid(*(np.linspace(-side / 2, side / 2, terrain.resolution) for side in terrain.size))
    relief = _relief(terrain, x, z)
    # Even round a low island the sea gets deep enough to hide where the terrain ends.
    scale = np.where(relief < 0, max(terrain.height_scale, min(*terrain.size, 100) / 5), terrain.height_scale)
    y = _levelled(terrain, x, z, scale * relief)
    if terrain.volcano:
        y = with_volcano(terrain.volcano, terrain.seed, x, z, y)
    return make_mesh(np.stack([x, y, z], axis=-1).reshape(-1, 3), grid_triangles(*x.shape))


def _relief(terrain: Terrain, x: Floats, z: Floats) -> Floats:
    """Heights, where 1 is the most allowed."""
    noise = np.zeros_like(x)
    if terrain.noise_type != "flat":
        frequency = terrain.noise_frequency
        noise = fractal(terrain.seed, x * frequency, z * frequency, terrain.noise_octaves, terrain.noise_type)
    elif terrain.landform == "hills":
        return noise
    hills = np.clip(0.5 + 0.55 * noise, 0, 1)
    across, along = 2 * x / terrain.size[0], 2 * z / terrain.size[1]
    from_centre = np.hypot(across, along)
    match terrain.landform:
        case "island":
            offshore = from_centre * (1 - 0.4 * noise)
            shelf = 0.42 * smoothstep(1.05, 0.5, offshore)
            summits = smoothstep(0.9, 0.2, (offshore + from_centre) / 2) * (0.08 + 1.6 * hills**2.5)
            raw = _SEABED + (shelf + summits) * smoothstep(1.0, 0.85, from_centre)
            # Flattening what is near sea level makes beaches and shallows.
            raw *= 1 - 0.72 * np.exp(-((raw / 0.2) ** 2))
            return np.asarray(np.where(raw > 0, raw / max(float(raw.max()), 1e-9), raw))
        case "mountains":
            return np.asarray(np.clip(1 - 1.6 * np.abs(noise), 0, 1) ** 2 * (0.55 + 0.45 * hills))
        case "canyon":
            return np.asarray(
                smoothstep(0.12, 0.36, np.abs(across + 0.3 * noise)) * (0.7 + 0.25 * hills) + 0.05 * hills
            )
        case "plateau":
            return np.asarray(0.85 * smoothstep(0.85, 0.6, from_centre - 0.25 * noise) + 0.15 * hills)
    return np.asarray(hills)


def _levelled(terrain: Terrain, x: Floats, z: Floats, heights: Floats) -> Floats:
    cell = max(terrain.size) / (terrain.resolution - 1)
    for area in terrain.level_areas:
        dx, dz = np.abs(x - area.center[0]), np.abs(z - area.center[1])
        level = float(heights.flat[np.argmin(dx + dz)]) if area.height is None else area.height
        outside = np.hypot(np.maximum(dx - area.size[0] / 2, 0), np.maximum(dz - area.size[1] / 2, 0))
        drop = np.abs(heights - level)[outside <= 2 * cell].max(initial=0)
        walkable_bank = 2 * cell + 2 + 3 * drop
        heights = level + (heights - level) * smoothstep(cell, cell + (area.bank or walkable_bank), outside)
    return heights
