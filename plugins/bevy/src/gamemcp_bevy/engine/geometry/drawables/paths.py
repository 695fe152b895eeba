"""Paths: tiles draped over the ground."""

import numpy as np

from gamemcp_bevy.engine.geometry.ground import terrain_at, water_at
from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh, faceted, grid_triangles, make_mesh
from gamemcp_bevy.engine.geometry.noise import chance
from gamemcp_bevy.engine.geometry.paint import MATT, linear, mix, painted
from gamemcp_bevy.engine.geometry.parts import Part, drawable
from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.geometry.routes import centre_line
from gamemcp_bevy.engine.geometry.transforms import inverse, transform_points, world_matrix
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.landscape import Path, Terrain, Water
from gamemcp_bevy.engine.world.components.worldgen import Footpath

_STEP = 0.35
_MOST_COLUMNS = 24
_PAVINGS = {
    "custom": ("#cccccc", "#cccccc", 1, 1),
    "grass": ("#8db052", "#9bbb5e", 1, 1),
    "sand": ("#dcc590", "#e6d2a2", 1, 1),
    "dirt": ("#bb9c6c", "#c6a878", 1, 1),
    "cobblestone": ("#67625d", "#a39c90", 1, 1),
    "stone": ("#8f8b84", "#b9b4a9", 2, 2),
    "wood": ("#6f4b2b", "#a97c4c", 1, _MOST_COLUMNS),
}
"""Two shades, and how many steps long and wide a tile of one shade is."""
_KERB = np.array([(-0.1, -0.1), (-0.08, 0.12), (0.08, 0.12), (0.1, -0.1)])
"""Across and up, in metres."""
_DECK_ABOVE_WAVES = 0.15
_STEPS_BETWEEN_STILTS = 8


@drawable(Path, uses=[Terrain, Water])
def path_parts(world: World, entity: Entity, path: Path) -> list[Part]:
    line = centre_line(path, _STEP)
    rightwards = _rightwards(line)
    columns = int(np.clip(path.width / _STEP, 2, _MOST_COLUMNS))
    across = np.linspace(-path.width / 2, path.width / 2, columns + 1)
    # Where paths of two materials cross, they would flicker at the same height.
    lift = path.raised + 0.004 * list(_PAVINGS).index(path.material)
    grid = _draped(world, entity, line[:, None] + across[:, None] * rightwards[:, None], lift)
    dark, light, tile_length, tile_width = _PAVINGS[path.material]
    row, column = np.divmod(np.arange((len(line) - 1) * columns).repeat(6), columns)
    tile_row = row // tile_length
    stagger = tile_row % 2 if tile_width < _MOST_COLUMNS else 0
    colors = mix(linear(dark), linear(light), chance(0, tile_row, (column + stagger) // tile_width))
    parts = [Part(painted(_tiled(grid), entity, colors), MATT, casts_shadow=path.raised > 0.1)]
    for edge in (0, -1) if path.border else ():
        kerb = grid[:, edge, None] + _KERB[:, :1] * rightwards[:, None] + _KERB[:, 1:] * (0, 1, 0)
        mesh = faceted(kerb.reshape(-1, 3), grid_triangles(*kerb.shape[:2]))
        stones = chance(1, np.arange(len(mesh.positions)) // 36, edge)
        parts.append(Part(painted(mesh, entity, mix(linear("#6b6863"), linear("#908c85"), stones)), MATT))
    if path.material == "wood":
        parts += _stilts(world, entity, grid[::-_STEPS_BETWEEN_STILTS, [0, -1]].reshape(-1, 3))
    return parts


@drawable(Footpath)
def footpath_parts(world: World, entity: Entity, footpath: Footpath) -> list[Part]:
    left, right = (np.array(footpath.edges[side::2])[: len(footpath.edges) // 2] for side in (0, 1))
    mesh = _tiled(np.linspace(left, right, 4, axis=1))
    dark, light, *_ = _PAVINGS[footpath.material]
    colors = mix(linear(dark), linear(light), chance(0, np.arange(len(mesh.positions)) // 6))
    return [Part(painted(mesh, Entity("paving"), colors), MATT, solid=False, scenery=True, casts_shadow=False)]


def _stilts(world: World, entity: Entity, tops: Floats) -> list[Part]:
    """Posts at those of these points that are over water, which make a jetty of a wooden path."""
    xz = transform_points(world_matrix(world, entity), tops)[:, ::2]
    tops = tops[water_at(world, xz).height > np.nan_to_num(terrain_at(world, xz).height, nan=-np.inf)]
    if not len(tops):
        return []
    post = primitive("Cuboid", x=0.22, y=4.0, z=0.22)
    corners = (post.positions[post.triangles.ravel()] + (tops - (0, 1.4, 0))[:, None]).reshape(-1, 3)
    return [Part(painted(make_mesh(corners, np.arange(len(corners))), entity, linear("#5a4029")[None]), MATT)]


def _rightwards(line: Floats) -> Floats:
    """At each point, the level vector to the edge of a path 2 m wide: longer at a corner, to keep the width."""
    steps = np.diff(line, axis=0) * (1, 0, 1)
    sides = np.cross((0, 1, 0), steps / np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), 1e-12))
    mean = (np.vstack([sides[:1], sides]) + np.vstack([sides, sides[-1:]])) / 2
    return np.asarray(mean / np.maximum((mean**2).sum(axis=1, keepdims=True), 0.4))


def _draped(world: World, entity: Entity, grid: Floats, raised: float) -> Floats:
    """The grid on the ground, lifted where a crest between its vertices would poke through."""
    matrix = world_matrix(world, entity)
    placed = transform_points(matrix, grid)
    placed[..., 1] = _ground_heights(world, placed)
    middles = (placed[1:, :-1] + placed[:-1, 1:]) / 2
    poking = np.pad(np.maximum(_ground_heights(world, middles) - middles[..., 1], 0), 1)
    placed[..., 1] += raised + np.maximum.reduce([poking[1:, 1:], poking[1:, :-1], poking[:-1, 1:], poking[:-1, :-1]])
    return transform_points(inverse(matrix), placed)


def _ground_heights(world: World, points: Floats) -> Floats:
    flat = points.reshape(-1, 3)
    land, water = terrain_at(world, flat[:, ::2]).height, water_at(world, flat[:, ::2])
    crests = {entity.name: sheet.wave_height / 2 + _DECK_ABOVE_WAVES for entity, sheet in world.having(Water)}
    deck = water.height + np.array([crests.get(name or "", 0.0) for name in water.owner])
    return np.reshape(np.fmax(np.where(np.isnan(land), flat[:, 1], land), deck), points.shape[:-1])


def _tiled(grid: Floats) -> Mesh:
    """Smoothly lit, but with vertices of its own for each tile's colour."""
    smooth = make_mesh(grid.reshape(-1, 3), grid_triangles(*grid.shape[:2]))
    corners = smooth.triangles.ravel()
    # The inside of a tight bend folds over itself.
    normals = smooth.normals * np.where(smooth.normals[:, 1:2] < 0, -1, 1)
    return make_mesh(smooth.positions[corners], np.arange(len(corners)), normals[corners])
