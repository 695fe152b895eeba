"""The swell on water."""

import math

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats


def _wave(wavelength: float, heading: float, share: float) -> tuple[float, float, float, float]:
    number = math.tau / wavelength
    return number * math.cos(heading), number * math.sin(heading), 0.5 * math.sqrt(9.8 * number), share


SWELLS = (_wave(11.0, 0.4, 0.5), _wave(7.3, 1.7, 0.3), _wave(4.9, -0.8, 0.2))
"""Each one's radians a metre along x and z, its radians a second at a speed of 1, and its share of the height."""


def swell(wave_height: float, x: Floats, z: Floats) -> Floats:
    """Heights above the still level, at time 0."""
    return np.asarray(sum(share * np.sin(kx * x + kz * z) for kx, kz, _, share in SWELLS) * wave_height / 2)
