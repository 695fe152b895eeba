"""Finds things that are inside one another, by sampling the space that their boxes share."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.plumb import crossings
from gamemcp_bevy.engine.geometry.raster import Flags
from gamemcp_bevy.engine.geometry.transforms import Triple, transform_points, triple
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.worldgen.bodies import corners_of, solid_meshes
from gamemcp_bevy.engine.worldgen.objects import Thing, touching_pairs

MOST_PAIRS_COMPARED, MOST_PAIRS_SAMPLED = 500_000, 2_000
# Uneven, so that no sample falls on the edge between two triangles of a face.
_STEPS = (np.arange(6)[:, None] + (0.47, 0.5, 0.56)) / 6
_CLEARANCE = 0.05


class Overlap(NamedTuple):
    mover: str
    other: str
    share: float
    way_out: Triple | None


class _Solid(NamedTuple):
    triangles: Floats
    volume: float


def overlaps(world: World, groups: list[list[Thing]]) -> Iterator[Overlap]:
    """`groups` are the assemblies."""
    built_in = {thing.root.name for group in groups if len(group) > 2 for thing in group}
    things = [thing for group in groups for thing in group if not thing.may_hover]
    shapes = [(thing, solid) for thing in things if (solid := _solid(world, thing))]
    low, high = (np.reshape([pick(s.triangles, axis=(0, 1)) for _, s in shapes], (-1, 3)) for pick in (np.min, np.max))
    sampled = 0
    for count, pair in enumerate(touching_pairs(low, high)):
        if sampled > MOST_PAIRS_SAMPLED or count > MOST_PAIRS_COMPARED:
            raise ToolError("too_crowded", "Too many things are close together.")
        small, large = sorted(pair, key=lambda index: (round(shapes[index][1].volume, 6), -index))
        (mover, inner), (other, outer) = shapes[small], shapes[large]
        is_built_in = mover.root.name in built_in
        if mover.is_whole:
            least = inner.volume * (0.1 if other.is_whole else 0.5)
        else:
            # Shapes are pushed into one another on purpose, so within a construction only a duplicate counts.
            least = outer.volume * (0.95 if is_built_in else 0.3)
        start, end = np.maximum(low[small], low[large]), np.minimum(high[small], high[large])
        if (room := float(np.prod(end - start))) < least:
            continue
        sampled, samples = sampled + 1, start + _STEPS * (end - start)
        shared = room * float((_inside(inner, samples) & _inside(outer, samples)).mean())
        if shared >= least:
            way_out = None if is_built_in else _way_out(mover, other)
            yield Overlap(mover.root.name, other.root.name, min(1.0, shared / inner.volume), way_out)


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
