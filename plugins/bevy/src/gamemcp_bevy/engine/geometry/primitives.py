"""The eleven primitive shapes. Round ones stand along Y; all are centred on the origin."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh, faceted, make_mesh
from gamemcp_bevy.shared.values import complete_dimensions

_SEGMENTS = 32
_Ring = tuple[float, float, float, float]
"""A circle around Y: radius, height, and the outward and upward parts of its normal."""


@lru_cache(maxsize=4096)
def primitive(kind: str, **dimensions: float) -> Mesh:
    """For example `primitive("Cone", radius=2)`. Missing dimensions take their defaults."""
    return _BUILDERS[kind](**complete_dimensions(kind, dimensions))


def _lathe(*profiles: Sequence[_Ring]) -> Mesh:
    """Turn profiles, each running from bottom to top, around Y. Edges between them are sharp."""
    angles = np.linspace(0, 2 * math.pi, _SEGMENTS, endpoint=False)
    sin, cos, ones = np.sin(angles), np.cos(angles), np.ones(_SEGMENTS)
    here = np.arange(_SEGMENTS)
    beside = np.roll(here, -1)
    positions: list[Floats] = []
    normals, triangles = [], []
    for profile in profiles:
        for index, (radius, height, outward, upward) in enumerate(profile):
            upper = len(positions) * _SEGMENTS
            lower = upper - _SEGMENTS
            if index and profile[index - 1][0] > 1e-9:
                triangles.append(np.stack([lower + here, lower + beside, upper + here], axis=1))
            if index and radius > 1e-9:
                triangles.append(np.stack([lower + beside, upper + beside, upper + here], axis=1))
            positions.append(np.stack([radius * sin, height * ones, radius * cos], axis=1))
            normals.append(np.stack([outward * sin, upward * ones, outward * cos], axis=1))
    return make_mesh(np.vstack(positions), np.vstack(triangles), np.vstack(normals))


def _arc(radius: float, start: int, end: int, x: float = 0, y: float = 0) -> list[_Ring]:
    angles = np.radians(np.arange(start, end + 1, 11.25))
    return [(x + radius * math.cos(a), y + radius * math.sin(a), math.cos(a), math.sin(a)) for a in angles]


def _base(radius: float, y: float) -> list[_Ring]:
    return [(0, y, 0, -1), (radius, y, 0, -1)]


def _sphere(radius: float) -> Mesh:
    return _lathe(_arc(radius, -90, 90))


def _cylinder(radius: float, height: float) -> Mesh:
    top = height / 2
    side = [(radius, -top, 1.0, 0.0), (radius, top, 1.0, 0.0)]
    return _lathe(_base(radius, -top), side, [(radius, top, 0, 1), (0, top, 0, 1)])


def _cone(radius: float, height: float) -> Mesh:
    # Several rings, since one fan of triangles shades in visible streaks.
    side = [(radius * (1 - t), height * (t - 0.5), height, radius) for t in (0, 0.5, 0.8, 0.95, 1)]
    return _lathe(_base(radius, -height / 2), side)


def _capsule(radius: float, half_length: float) -> Mesh:
    return _lathe(_arc(radius, -90, 0, y=-half_length) + _arc(radius, 0, 90, y=half_length))


def _torus(major_radius: float, minor_radius: float) -> Mesh:
    return _lathe(_arc(minor_radius, -180, 180, x=major_radius))


def _plane(x: float, z: float) -> Mesh:
    corners = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]) * (x / 2, 0, z / 2)
    return make_mesh(corners, [0, 1, 2, 0, 2, 3])


def _convex(corners: ArrayLike, faces: Sequence[Sequence[int]], scale: ArrayLike) -> Mesh:
    """A convex solid from faces whose corners go round in either direction."""
    triangles = np.array([(f[0], *pair) for f in faces for pair in itertools.pairwise(f[1:])])
    points = np.asarray(corners, dtype=np.float64)
    inward = np.linalg.det((points - points.mean(axis=0))[triangles]) < 0
    triangles[inward] = triangles[inward, ::-1]
    return faceted(points * np.asarray(scale), triangles)


_FLOOR = [(-1, -1, -1), (1, -1, -1), (1, -1, 1), (-1, -1, 1)]


def _cuboid(x: float, y: float, z: float) -> Mesh:
    corners = _FLOOR + [(a, 1, c) for a, _, c in _FLOOR]
    faces = [(0, 1, 2, 3), (4, 5, 6, 7), (0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6), (3, 0, 4, 7)]
    return _convex(corners, faces, (x / 2, y / 2, z / 2))


def _wedge(x: float, y: float, z: float) -> Mesh:
    """A ramp that rises towards -Z."""
    faces = [(0, 1, 2, 3), (0, 1, 5, 4), (2, 3, 4, 5), (0, 3, 4), (1, 2, 5)]
    return _convex([*_FLOOR, (-1, 1, -1), (1, 1, -1)], faces, (x / 2, y / 2, z / 2))


def _pyramid(base_x: float, base_z: float, height: float) -> Mesh:
    faces = [(0, 1, 2, 3), (0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4)]
    return _convex([*_FLOOR, (0, 1, 0)], faces, (base_x / 2, height / 2, base_z / 2))


def _tetrahedron(radius: float) -> Mesh:
    spread = math.sqrt(8) / 3
    angles = np.radians([0, 120, 240])
    corners = [(0.0, 1.0, 0.0), *((spread * np.sin(a), -1 / 3, spread * np.cos(a)) for a in angles)]
    return _convex(corners, list(itertools.combinations(range(4), 3)), radius)


def _icosahedron(radius: float) -> Mesh:
    golden = (1 + math.sqrt(5)) / 2
    rectangle = [(0, a, b) for a in (-1, 1) for b in (-golden, golden)]
    corners = [corner[turn:] + corner[:turn] for corner in rectangle for turn in range(3)]
    faces = [
        face
        for face in itertools.combinations(range(12), 3)
        if all(math.dist(corners[a], corners[b]) < 2.1 for a, b in itertools.combinations(face, 2))
    ]
    return _convex(corners, faces, radius / math.hypot(1, golden))


_BUILDERS: dict[str, Callable[..., Mesh]] = {
    "Cuboid": _cuboid,
    "Sphere": _sphere,
    "Cylinder": _cylinder,
    "Cone": _cone,
    "Capsule": _capsule,
    "Torus": _torus,
    "Plane": _plane,
    "Pyramid": _pyramid,
    "Tetrahedron": _tetrahedron,
    "Icosahedron": _icosahedron,
    "Wedge": _wedge,
}
