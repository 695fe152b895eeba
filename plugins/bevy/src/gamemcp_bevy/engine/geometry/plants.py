"""Low-polygon plants and rocks, each standing on the origin."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.noise import chance
from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.geometry.transforms import Triple


class Piece(NamedTuple):
    """Triangles (M x 3 x 3) of one colour, which each plant picks from between two neighbours in `shades`.

    Attributes:
        thin: Leaves and blades, which are seen from both sides.
    """

    corners: Floats
    shades: tuple[str, ...]
    solid: bool = False
    thin: bool = False
    casts_shadow: bool = True


_BARK = ("#5a4029", "#77583a")


@cache
def plant_pieces(foliage_type: str) -> list[Piece]:
    return _BUILDERS[foliage_type]()


def _blob(centre: Triple, radii: Triple, seed: int) -> Floats:
    """A dented icosahedron."""
    ball = primitive("Icosahedron")
    corners = ball.positions[ball.triangles].astype(np.float64)
    _, vertex = np.unique(corners.reshape(-1, 3).round(3), axis=0, return_inverse=True)
    dents = 0.85 + 0.3 * chance(seed, vertex.ravel()).reshape(-1, 3, 1)
    return np.asarray(corners * dents * radii + centre)


def _taper(bottom: ArrayLike, top: ArrayLike, radius: float, top_radius: float, sides: int) -> Floats:
    """The side of a cone, cut short unless its top radius is 0."""
    angles = np.linspace(0, math.tau, sides + 1)
    ring = np.stack([np.sin(angles), 0 * angles, np.cos(angles)], axis=1)
    low, high = ring * radius + bottom, ring * top_radius + top
    halves = [np.stack([low[:-1], low[1:], high[:-1]], axis=1), np.stack([low[1:], high[1:], high[:-1]], axis=1)]
    return np.vstack(halves[: 2 if top_radius else 1])


def _around(corners: ArrayLike, count: int, seed: int) -> Floats:
    """Copies turned about Y, of slightly different sizes."""
    copies = []
    for index, luck in enumerate(chance(seed, np.arange(count))):
        angle = math.tau * (index + 0.5 * luck) / count
        turn = np.array([(math.cos(angle), 0, -math.sin(angle)), (0, 1, 0), (math.sin(angle), 0, math.cos(angle))])
        copies.append(np.asarray(corners) @ turn * (0.75 + 0.4 * luck))
    return np.vstack(copies)


def _tree() -> list[Piece]:
    crown = [
        _blob((0, 3.7, 0), (1.5, 1.45, 1.5), 1),
        _blob((0.95, 2.8, 0.3), (1.15, 0.95, 1.15), 2),
        _blob((-0.7, 2.9, 0.75), (1.05, 0.9, 1.05), 3),
        _blob((-0.35, 2.7, -0.9), (1.1, 0.9, 1.1), 4),
    ]
    return [
        Piece(_taper((0, -0.4, 0), (0, 3, 0), 0.26, 0.14, 5), _BARK, solid=True),
        Piece(np.vstack(crown), ("#35702f", "#4c8a35", "#6fa03a", "#93ad3f")),
    ]


def _pine() -> list[Piece]:
    tiers = []
    for base, tip, radius in ((1.1, 3.6, 1.45), (2.4, 4.8, 1.12), (3.7, 6.2, 0.78)):
        tiers += [_taper((0, base, 0), (0, tip, 0), radius, 0, 7)]
        tiers += [_taper((0, base, 0), (0, base + 0.3, 0), radius, 0, 7)[:, ::-1]]
    return [
        Piece(_taper((0, -0.4, 0), (0, 2, 0), 0.22, 0.15, 5), _BARK, solid=True),
        Piece(np.vstack(tiers), ("#23573a", "#32703f", "#4a8443")),
    ]


def _palm() -> list[Piece]:
    spine = [(0, -0.4, 0), (0.12, 1.6, 0), (0.42, 3.4, 0), (0.9, 5, 0)]
    trunk = [_taper(spine[i], spine[i + 1], 0.22 - 0.035 * i, 0.185 - 0.035 * i, 5) for i in range(3)]
    root, arch, tip = (0, 0, 0), (1.3, 0.6, 0), (2.6, -0.55, 0)
    left, right = (1.25, 0.3, -0.45), (1.25, 0.3, 0.45)
    frond = [(root, arch, left), (root, right, arch), (arch, tip, left), (arch, right, tip)]
    return [
        Piece(np.vstack(trunk), ("#7d6444", "#9a7f58"), solid=True),
        Piece(_around(frond, 8, 1) + spine[-1], ("#1c6b3c", "#35864a"), thin=True),
    ]


def _bush() -> list[Piece]:
    clumps = [_blob((0, 0.35, 0), (0.7, 0.6, 0.7), 5), _blob((0.55, 0.2, 0.2), (0.5, 0.42, 0.5), 6)]
    return [Piece(np.vstack(clumps), ("#3a7232", "#5c9138", "#7fa23e"))]


def _grass() -> list[Piece]:
    blade = [((0.05, -0.05, -0.04), (0.05, -0.05, 0.04), (0.2, 0.45, 0))]
    return [Piece(_around(blade, 6, 2), ("#5c9636", "#9dba4e"), thin=True, casts_shadow=False)]


def _flower() -> list[Piece]:
    stem = [((0, -0.05, -0.02), (0, -0.05, 0.02), (0, 0.4, 0)), ((0, 0, 0), (0.1, 0.1, 0.05), (0.16, 0.24, 0))]
    petal = [((0, 0, 0), (0.13, 0.05, 0.07), (0.13, 0.05, -0.07))]
    petals = ("#f6f1e4", "#f7d23e", "#ee6a3c", "#e2476f", "#9a6ad8")
    return [
        Piece(np.array(stem), ("#4c8a35", "#5c9636"), thin=True, casts_shadow=False),
        Piece(_around(petal, 5, 3) + np.array((0, 0.38, 0)), petals, thin=True, casts_shadow=False),
    ]


def _rock() -> list[Piece]:
    stones = [_blob((0, 0.15, 0), (0.8, 0.6, 0.62), 7), _blob((0.7, 0.0, 0.35), (0.38, 0.3, 0.34), 8)]
    return [Piece(np.vstack(stones), ("#6f6b67", "#9a948a"), solid=True)]


_BUILDERS: dict[str, Callable[[], list[Piece]]] = {
    "tree": _tree,
    "pine": _pine,
    "palm": _palm,
    "bush": _bush,
    "grass": _grass,
    "flower": _flower,
    "rock": _rock,
}
