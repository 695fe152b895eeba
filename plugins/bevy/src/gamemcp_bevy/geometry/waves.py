"""The swell on water."""

import math

import numpy as np

from gamemcp_bevy.geometry.mesh import Floats
from gamemcp_bevy.world.components.landscape import Water

SWELLS = ((11.0, 0.4, 0.5), (7.3, 1.7, 0.3), (4.9, -0.8, 0.2))
"""Each one's wavelength in metres, its heading in radians, and its share of the height."""


def swell(water: Water, x: Floats, z: Floats, seconds: float) -> Floats:
    """Heights above the still level."""
    heights = np.zeros_like(x)
    for wavelength, heading, share in SWELLS:
        number = math.tau / wavelength
        phase = number * (x * math.cos(heading) + z * math.sin(heading))
        heights += share * np.sin(phase - 0.5 * math.sqrt(9.8 * number) * water.wave_speed * seconds)
    return heights * water.wave_height / 2
