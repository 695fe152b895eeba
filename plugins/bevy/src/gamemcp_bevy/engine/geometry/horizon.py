"""The land and sea beyond a terrain. They are only drawn: nothing stands on them, and no export has them."""

import math
from dataclasses import dataclass

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Mesh, faceted, grid_triangles, make_mesh
from gamemcp_bevy.engine.geometry.noise import chance, fractal, smoothstep
from gamemcp_bevy.engine.geometry.paint import linear, mix, painted
from gamemcp_bevy.engine.geometry.plumb import crossings
from gamemcp_bevy.engine.geometry.relief import terrain_mesh
from gamemcp_bevy.engine.geometry.transforms import inverse, transform_points, world_matrix
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.landscape import Foliage, Sky, Terrain, Water
from gamemcp_bevy.engine.world.components.staging import Camera
from gamemcp_bevy.engine.world.components.worldgen import Prop

REACH = 40.0
"""How far the horizon is, in half widths of the terrain."""

_RINGS, _MOST_POINTS_A_SIDE = 30, 40
_TREE_TRIES = 1500
_SECTORS = 16
_TALLEST_TREE = 14.0


@dataclass(frozen=True)
class Setting:
    """Attributes:
    has_land: Whether the land goes on. It does not around an island, or where it would bury something.
    sea: Water that covers the whole terrain, and so goes on too.
    """

    entity: Entity
    terrain: Terrain
    has_land: bool
    sea: Entity | None


def setting_of(world: World) -> Setting | None:
    """Only a world with a sky and one level terrain has a horizon."""
    sky, shown = world.singleton(Sky), [pair for pair in world.having(Terrain) if world.is_shown(pair[0])]
    if sky is None or not sky.horizon or len(shown) != 1:
        return None
    [(entity, terrain)] = shown
    matrix, half = world_matrix(world, entity), np.divide(terrain.size, 2)
    if matrix[1, 1] < 0.999 * np.linalg.norm(matrix[:3, 1]):
        return None
    corners = transform_points(
        matrix, np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, -1), (1, 0, 1)]) * (half[0], 0, half[1])
    )
    seas = [
        holder
        for holder, water in world.having(Water)
        if world.is_shown(holder)
        and (
            np.abs(transform_points(inverse(world_matrix(world, holder)), corners))[:, ::2]
            <= 0.501 * np.array(water.size)
        ).all()
    ]
    places = [
        world_matrix(world, e)[:3, 3] if e.parent else e.transform.position
        for e in world.entities.values()
        if _is_solid(e)
    ]
    outside = (np.abs(transform_points(inverse(matrix), np.array(places).reshape(-1, 3)))[:, ::2] > 1.02 * half).any()
    return Setting(entity, terrain, terrain.landform != "island" and not outside, seas[0] if seas else None)


def distant_land(terrain: Terrain) -> Mesh:
    """Rings around the terrain, in its space. The first is its own edge; the rest ease into ever larger hills."""
    grid = terrain_mesh(terrain).positions.reshape(terrain.resolution, terrain.resolution, 3).astype(np.float64)
    edge = np.concatenate([grid[0, :-1], grid[:-1, -1], grid[-1, :0:-1], grid[:0:-1, 0]])
    step = math.ceil((terrain.resolution - 1) / _MOST_POINTS_A_SIDE)
    corner_gap = terrain.resolution - 1
    kept = np.flatnonzero(np.arange(len(edge)) % corner_gap % step == 0)
    half = max(terrain.size) / 2
    out = np.geomspace(0.03, REACH, _RINGS)[:, None]
    rim = edge[kept]
    away = rim[:, ::2] / np.linalg.norm(rim[:, ::2], axis=1, keepdims=True)
    x, z = np.moveaxis(rim[:, ::2] + away * (out * half)[..., None], -1, 0)
    # The edge's own bumps fade sooner than its broad shape, such as a canyon, or they would run out as spokes.
    broad = np.convolve(np.tile(rim[:, 1], 3), np.hanning(17) / 8, "same")[len(rim) : 2 * len(rim)]
    base = mix(rim[:, 1:2], broad[:, None], smoothstep(0, 0.25, out))[..., 0]
    base += (rim[:, 1].mean() - base) * smoothstep(0.2, 2.5, out)
    roughness = min(max(terrain.height_scale / half, 0.04), 0.6) * (terrain.noise_type != "flat")
    hills = fractal(terrain.seed + 5, x / half / 1.3, z / half / 1.3, 3) * roughness * smoothstep(0, 0.9, out)
    ridges = (1 - 1.7 * np.abs(fractal(terrain.seed + 6, x / half / 9, z / half / 9, 4))).clip(0) ** 2
    y = base + half * (0.7 * hills + ridges * 1.9 * math.sqrt(roughness) * smoothstep(3.5, 16, out))
    rings = np.stack([x, y, z], axis=-1)
    # A fan from each point of the first ring to the edge's own points leaves no crack.
    inner = np.arange(len(edge))
    owner = np.searchsorted(kept, inner, "right") - 1
    count, first = len(rim), len(edge)
    following = (np.arange(count) + 1) % count
    seam = np.vstack(
        [
            np.column_stack([inner, (inner + 1) % first, first + owner]),
            np.column_stack([kept[following], first + following, first + np.arange(count)]),
        ]
    )
    cells = grid_triangles(_RINGS, count + 1)[:, ::-1]
    cells = first + cells // (count + 1) * count + cells % (count + 1) % count
    return make_mesh(np.vstack([edge, rings.reshape(-1, 3)]), np.vstack([seam, cells]))


def distant_woods(world: World, setting: Setting, land: Mesh) -> dict[int, Mesh]:
    """Simple firs, in clumps on the distant land, if the terrain itself has trees that firs can pass for.

    They are by the sector that they stand in, so that those out of sight cost nothing.
    """
    kinds = {prop.kind for _, prop in world.having(Prop)} | {plants.foliage_type for _, plants in world.having(Foliage)}
    if kinds.isdisjoint(("tree", "pine", "oak", "birch", "willow")):
        return {}
    terrain, lowest = setting.terrain, -np.inf
    if setting.sea:
        lowest = (inverse(world_matrix(world, setting.entity)) @ world_matrix(world, setting.sea))[1, 3] + 0.5
    half, tries = max(terrain.size) / 2, np.arange(_TREE_TRIES)
    angle, far, size, shade = (chance(terrain.seed, tries, draw) for draw in range(4))
    xz = half * (1.02 + 6 * far**1.6)[:, None] * np.column_stack([np.cos(math.tau * angle), np.sin(math.tau * angle)])
    wooded = fractal(terrain.seed + 7, xz[:, 0] / half * 1.1, xz[:, 1] / half * 1.1, 2) > 0.04
    hits = crossings(land.positions[land.triangles].astype(np.float64), xz[wooded])
    stands = (hits.height > lowest) & (land.normals[land.triangles[hits.triangle, 0], 1] > 0.85)
    chosen = tries[wooded][hits.line[stands]]
    feet = np.column_stack([xz[chosen, 0], hits.height[stands], xz[chosen, 1]])
    turns = np.linspace(0, math.tau, 6)
    tiers = []
    for bottom, top, radius in ((0.0, 0.68, 0.27), (0.38, 1.0, 0.19)):
        ring = np.column_stack([radius * np.sin(turns), np.full(6, bottom), radius * np.cos(turns)])
        tiers.append(np.stack([ring[:-1], ring[1:], np.tile((0, top, 0), (5, 1))], axis=1))
    fir = np.reshape(tiers, (-1, 3))
    points = fir * (3.5 + 3.5 * size[chosen])[:, None, None] + feet[:, None]
    colors = mix(linear("#2f6a3e"), linear("#5f9445"), shade[chosen])[:, None] * (0.7 + 0.5 * fir[:, 1:2])
    sectors, woods = (angle[chosen] * _SECTORS).astype(int), {}
    for sector in np.unique(sectors).tolist():
        corners = points[sectors == sector].reshape(-1, 3)
        mesh = faceted(corners, np.arange(len(corners)))
        woods[sector] = painted(mesh, Entity("woods"), colors[sectors == sector].reshape(-1, 3))
    return woods


def in_the_way(world: World, setting: Setting, land: Mesh, camera: Camera) -> tuple[bool, set[int]]:
    """Whether the distant land would hide the terrain from a camera outside it, and which woods might."""
    half = np.divide(setting.terrain.size, 2)
    eye, target = transform_points(inverse(world_matrix(world, setting.entity)), [camera.position, camera.look_at])
    line = np.linspace(eye, target, 24)
    if (np.abs(eye[::2]) <= half).all() or (np.abs(line[:, ::2]) > half).any(axis=1).all():
        line = line[:1]
    hits = crossings(land.positions[land.triangles].astype(np.float64), line[:, ::2])
    clearance = (line[hits.line, 1] - hits.height).min(initial=np.inf)
    sector = math.floor(math.atan2(eye[2], eye[0]) / math.tau * _SECTORS)
    return clearance < 0.2, {(sector + side) % _SECTORS for side in range(-2, 3) if clearance < _TALLEST_TREE}


def distant_sea(sea: Mesh, reach: float) -> Mesh | None:
    """A frame of calm, deep water around a sheet of it, unless that reaches the horizon itself."""
    assert sea.uvs is not None and sea.colors is not None
    (x, _, z), deepest = sea.positions.max(axis=0), sea.uvs[:, 1].argmax()
    if min(x, z) >= reach:
        return None
    xs, zs = (np.array((-max(reach, half), -half, half, max(reach, half))) for half in (x, z))
    points = np.stack(np.broadcast_arrays(xs, 0.0, zs[:, None]), axis=-1).reshape(-1, 3)
    frame = np.delete(grid_triangles(4, 4), (8, 9), axis=0)
    return make_mesh(points, frame, np.tile((0, 1, 0), (16, 1)), [(0, 2)] * 16, [sea.colors[deepest]] * 16)


def _is_solid(entity: Entity) -> bool:
    return not entity.components.keys().isdisjoint(
        ("shape", "mesh", "model", "prop", "npc", "player", "sign", "foliage")
    )
