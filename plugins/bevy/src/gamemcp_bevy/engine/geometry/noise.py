"""Seeded noise. It uses a hash of its own, so that a saved seed gives the same land in every version of numpy."""

import math

import numpy as np
from numpy.typing import ArrayLike

from gamemcp_bevy.engine.geometry.mesh import Floats


def chance(seed: int, i: ArrayLike, j: ArrayLike = 0) -> Floats:
    """A number from 0 up to 1 for each pair of whole numbers."""
    columns, rows = (np.atleast_1d(values).astype(np.int64).astype(np.uint64) for values in (i, j))
    bits = columns * np.uint64(0x9E3779B97F4A7C15) + rows * np.uint64(0xC2B2AE3D27D4EB4F)
    bits += np.uint64((seed + 1) * 0xD6E8FEB86659FD93 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (bits >> np.uint64(11)) / 2.0**53


def perlin(seed: int, x: Floats, z: Floats) -> Floats:
    """Smooth noise from -1 to 1, with about one bump to the unit."""
    i, j = np.floor(x), np.floor(z)
    dx, dz = x - i, z - j
    u, v = (t**3 * (t * (6 * t - 15) + 10) for t in (dx, dz))
    near, far = (
        (1 - u) * _ramp(seed, i, j + row, dx, dz - row) + u * _ramp(seed, i + 1, j + row, dx - 1, dz - row)
        for row in (0, 1)
    )
    return np.asarray(math.sqrt(2) * ((1 - v) * near + v * far))


def simplex(seed: int, x: Floats, z: Floats) -> Floats:
    """Like `perlin`, on a grid of triangles."""
    unskew = (3 - math.sqrt(3)) / 6
    skew = (x + z) * (math.sqrt(3) - 1) / 2
    i, j = np.floor(x + skew), np.floor(z + skew)
    lower = (x - i > z - j).astype(np.float64)
    total = np.zeros_like(i)
    for ci, cj in ((i, j), (i + lower, j + 1 - lower), (i + 1, j + 1)):
        dx, dz = x - ci + (ci + cj) * unskew, z - cj + (ci + cj) * unskew
        total += np.maximum(0.5 - dx * dx - dz * dz, 0) ** 4 * _ramp(seed, ci, cj, dx, dz)
    return np.asarray(99 * total)


def fractal(seed: int, x: Floats, z: Floats, octaves: int, kind: str = "perlin") -> Floats:
    """Layers of noise, each twice as fine and under half as strong as the last. From -1 to 1."""
    noise = simplex if kind == "simplex" else perlin
    weights = 0.45 ** np.arange(octaves)
    total = np.zeros(np.broadcast(x, z).shape)
    for octave, weight in enumerate(weights):
        # Shifted, since every layer would otherwise be 0 at the origin.
        total += weight * noise(seed * 16 + octave, x * 2**octave + 0.37, z * 2**octave + 0.61)
    return np.asarray(total / weights.sum())


def smoothstep(start: float, end: float, values: ArrayLike) -> Floats:
    """0 at `start`, easing to 1 at `end`, which may be the lower."""
    t = np.clip((np.asarray(values, dtype=np.float64) - start) / (end - start), 0, 1)
    return np.asarray(t * t * (3 - 2 * t))


def _ramp(seed: int, i: Floats, j: Floats, dx: Floats, dz: Floats) -> Floats:
    angle = math.tau * chance(seed, i, j)
    return np.asarray(np.cos(angle) * dx + np.sin(angle) * dz)
