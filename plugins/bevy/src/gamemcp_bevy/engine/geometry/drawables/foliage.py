"""Foliage: all the trunks of a patch are one mesh, and all its crowns another."""

import math
from dataclasses import replace

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh, faceted, make_mesh
from gamemcp_bevy.engine.geometry.paint import MATT, linear, painted
from gamemcp_bevy.engine.geometry.parts import Part, drawable
from gamemcp_bevy.engine.geometry.plants import Piece, plant_pieces
from gamemcp_bevy.engine.geometry.scatter import scatter
from gamemcp_bevy.engine.geometry.transforms import inverse, transform_points, world_matrix
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.landscape import Foliage, Path, Terrain, Water


@drawable(Foliage, uses=[Terrain, Water, Path])
def foliage_parts(world: World, entity: Entity, foliage: Foliage) -> list[Part]:
    matrix = world_matrix(world, entity)
    stand = scatter(world, foliage, matrix)
    if not len(stand.positions):
        return []
    feet = transform_points(inverse(matrix), stand.positions)
    size, turn, shade, build = stand.luck.T
    height = np.interp(size, (0, 1), foliage.scale_range)
    width = height * (0.85 + 0.3 * build)
    forms = np.zeros((len(feet), 3, 3))
    forms[:, 0, 0] = forms[:, 2, 2] = width * np.cos(math.tau * turn)
    forms[:, 2, 0] = width * np.sin(math.tau * turn)
    forms[:, 0, 2], forms[:, 1, 1] = -forms[:, 2, 0], height
    return [
        Part(
            painted(_copies(piece, forms, feet), entity, _colors(piece, shade)),
            replace(MATT, double_sided=piece.thin),
            solid=piece.solid,
            casts_shadow=piece.casts_shadow,
        )
        for piece in plant_pieces(foliage.foliage_type)
    ]


def _copies(piece: Piece, forms: Floats, feet: Floats) -> Mesh:
    one = faceted(piece.corners.reshape(-1, 3), np.arange(3 * len(piece.corners)))
    positions = (one.positions @ forms + feet[:, None]).reshape(-1, 3)
    return make_mesh(positions, np.arange(len(positions)), (one.normals @ forms).reshape(-1, 3))


def _colors(piece: Piece, shade: Floats) -> Floats:
    """Each plant's own shade, darker towards its base."""
    shades = np.array([linear(color) for color in piece.shades])
    own = np.stack([np.interp(shade, np.linspace(0, 1, len(shades)), channel) for channel in shades.T], axis=1)
    heights = piece.corners[..., 1].ravel()
    light = np.interp(heights, (heights.min(), heights.max()), (0.7, 1.15))
    return np.reshape(own[:, None] * light[:, None], (-1, 3))
