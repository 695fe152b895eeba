"""The line that a path takes."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.transforms import transform_points, world_matrix
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.landscape import Path

_MOST_STEPS = 8_000
_STEPS_AT_ONCE = 64


@lru_cache(maxsize=256)
def centre_line(path: Path, step: float = 0.5) -> Floats:
    """Points about `step` metres apart, in the path's own space. They include all of its own."""
    points = np.array(path.points)
    kept = [0]
    for index in range(1, len(points)):
        if np.linalg.norm(points[index, ::2] - points[kept[-1], ::2]) > 1e-6:
            kept.append(index)
    points = points[kept]
    legs = np.diff(points, axis=0)
    lengths = np.linalg.norm(legs[:, ::2], axis=1, keepdims=True)
    headings = legs / lengths
    # Each leg's curve is scaled to its own length, so a short leg beside a long one makes no loop.
    through = (np.vstack([headings[:1], headings]) + np.vstack([headings, headings[-1:]])) / 2
    counts = np.ceil(lengths[:, 0] / max(step, path.length / _MOST_STEPS)).astype(int)
    leg = np.repeat(np.arange(len(legs)), counts)
    t = np.concatenate([np.arange(count) / count for count in counts])[:, None]
    line = points[leg] + t * legs[leg]
    if path.curved:
        leaving, arriving = through[leg] - headings[leg], through[leg + 1] - headings[leg]
        line += lengths[leg] * t * (1 - t) * ((1 - t) * leaving - t * arriving)
    return np.vstack([line, points[-1:]])


def on_a_path(world: World, xz: Floats, margin: float = 0.0) -> NDArray[np.bool_]:
    """Which points (N x 2) are on a shown path, or within `margin` metres of its edge."""
    found = np.zeros(len(xz), dtype=bool)
    for entity, path in world.having(Path):
        if not world.is_shown(entity):
            continue
        matrix = world_matrix(world, entity)
        line = transform_points(matrix, centre_line(path))[:, ::2]
        reach = margin + path.width / 2 * np.linalg.norm(matrix[::2, :3:2], axis=0).max()
        for start in range(0, len(line) - 1, _STEPS_AT_ONCE):
            piece = line[start : start + _STEPS_AT_ONCE + 1]
            near = ((xz >= piece.min(axis=0) - reach) & (xz <= piece.max(axis=0) + reach)).all(axis=1)
            offsets, steps = xz[near, None] - piece[:-1], np.diff(piece, axis=0)
            along = np.clip((offsets * steps).sum(axis=2) / np.maximum((steps**2).sum(axis=1), 1e-12), 0, 1)
            found[near] |= np.linalg.norm(offsets - along[..., None] * steps, axis=2).min(axis=1) <= reach
    return found
