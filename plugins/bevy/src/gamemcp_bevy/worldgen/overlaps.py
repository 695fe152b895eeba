"""Finds things that are inside one another, by sampling the space that their boxes share."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gamemcp_bevy.geometry.mesh import Floats
from gamemcp_bevy.geometry.plumb import crossings
from gamemcp_bevy.geometry.raster import Flags
from gamemcp_bevy.geometry.transforms import Triple, transform_points, triple
from gamemcp_bevy.world import World
from gamemcp_bevy.worldgen.bodies import corners_of, solid_meshes
from gamemcp_bevy.worldgen.objects import Thing, touching_pairs

WHOLE_SHARE = 0.1
"""Of the smaller, for two whole objects to count as overlapping."""
LOOSE_SHARE = 0.3
"""Of the larger, otherwise: shapes are often pushed into one another on purpose, as a window is into a wall."""
MOST_PAIRS_SAMPLED = 2_000
# Uneven, so that no sample falls on the edge between two triangles of a face.
_STEPS = (np.arange(6)[:, None] + (0.47, 0.5, 0.56)) / 6
_CLEARANCE = 0.05


class Overlap(NamedTuple):
    mover: str
    other: str
    share: float
    way_out: Triple


class _Solid(NamedTuple):
    triangles: Floats
    volume: float


def overlaps(world: World, things: list[Thing]) -> Iterator[Overlap]:
    shapes = [(thing, solid) for thing in things if not thing.may_hover and (solid := _solid(world, thing))]
    low, high = (np.reshape([pick(s.triangles, axis=(0, 1)) for _, s in shapes], (-1, 3)) for pick in (np.min, np.max))
    sampled = 0
    for pair in touching_pairs(low, high):
        small, large = sorted(pair, key=lambda index: (shapes[index][1].volume, -index))
        (mover, inner), (other, outer) = shapes[small], shapes[large]
        least = WHOLE_SHARE * inner.volume if mover.is_whole and other.is_whole else LOOSE_SHARE * outer.volume
        start, end = np.maximum(low[small], low[large]), np.minimum(high[small], high[large])
        if (room := float(np.prod(end - start))) < least:
            continue
        if (sampled := sampled + 1) > MOST_PAIRS_SAMPLED:
            return
        samples = start + _STEPS * (end - start)
        shared = room * float((_inside(inner, samples) & _inside(outer, samples)).mean())
        if shared >= least:
            yield Overlap(mover.root.name, other.root.name, min(1.0, shared / inner.volume), _way_out(mover, other))


def _solid(world: World, thing: Thing) -> _Solid | None:
    """None for what has no inside, such as a plane or a tuft of grass."""
    pieces = []
    for _, mesh, matrix in solid_meshes(world, thing.members):
        corners = transform_points(matrix, mesh.positions)[mesh.triangles]
        pieces.append(corners if np.linalg.det(matrix[:3, :3]) > 0 else corners[:, ::-1])
    triangles = np.vstack([np.zeros((0, 3, 3)), *pieces])
    volume = float(np.linalg.det(triangles - thing.box.center).sum()) / 6
    return _Solid(triangles, volume) if volume > 1e-6 else None


def _inside(solid: _Solid, samples: Floats) -> Flags:
    """For each vertical line and each height: whether more tops than undersides are above."""
    xs, ys, zs = samples.T
    lines = np.stack(np.meshgrid(xs, zs), axis=-1).reshape(-1, 2)
    hits = crossings(solid.triangles, lines)
    a, b, c = solid.triangles[hits.triangle].transpose(1, 0, 2)
    windings = np.zeros((len(lines), len(ys)))
    np.add.at(windings, hits.line, np.sign(np.cross(b - a, c - a)[:, 1:2]) * (hits.height[:, None] > ys))
    return windings > 0


def _way_out(mover: Thing, other: Thing) -> Triple:
    """The shortest level move that parts their boxes."""
    (low, other_low), (high, other_high) = corners_of([mover.box, other.box])
    moves = [
        np.eye(3)[axis] * distance
        for axis in (0, 2)
        for distance in (other_high[axis] - low[axis] + _CLEARANCE, other_low[axis] - high[axis] - _CLEARANCE)
    ]
    return triple(min(moves, key=lambda move: float(np.abs(move).sum())))
