"""The shape of a volcano: a gullied cone that steepens towards its crater."""

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.noise import fractal, smoothstep
from gamemcp_bevy.engine.world.components.landscape import Volcano

RIM, CRATER_FLOOR = 0.17, 0.115
"""Radii, as shares of the volcano's."""
_CRATER_DEPTH = 0.045
"""As a share of its height."""


def with_volcano(volcano: Volcano, seed: int, x: Floats, z: Floats, heights: Floats) -> Floats:
    """The land's heights, which it replaces but for its foot."""
    dx, dz = x - volcano.center[0], z - volcano.center[1]
    distance = np.maximum(np.hypot(dx, dz), 1e-9)
    out = distance / volcano.radius
    # Noise that depends on the direction alone runs straight down the slope.
    gullies = np.abs(fractal(seed + 11, 2.6 * dx / distance, 2.6 * dz / distance, 3))
    flank = np.clip((1 - out) / (1 - RIM), 0, 1) ** 1.55
    flank *= 1 + (0.5 * gullies - 0.1) * (0.12 + smoothstep(RIM, 0.6, out))
    floor = 1 - _CRATER_DEPTH
    cone = floor + (flank - floor) * smoothstep(CRATER_FLOOR, RIM, out)
    land = heights + (volcano.base - heights) * smoothstep(1.0, 0.6, out)
    return np.asarray(land + volcano.height * cone)
