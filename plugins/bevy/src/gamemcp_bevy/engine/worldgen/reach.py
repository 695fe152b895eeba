"""Where a player starts, and the places that they should be able to get to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gamemcp_bevy.engine.geometry.bounds import family_bounds
from gamemcp_bevy.engine.geometry.navigation import Grid, grid_of
from gamemcp_bevy.engine.geometry.navigation.grid import SNAP_METRES, grid_around
from gamemcp_bevy.engine.geometry.raster import Flags
from gamemcp_bevy.engine.geometry.transforms import Triple, triple, world_matrix
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.characters import Npc, Player, SpawnPoint
from gamemcp_bevy.engine.world.components.interactions import Collectible, Door, Teleporter
from gamemcp_bevy.engine.world.components.navigation import Connection
from gamemcp_bevy.engine.world.components.worldgen import Blockout
from gamemcp_bevy.shared.values.blockout import Region

_SOUGHT = (Collectible, Npc, Door, Teleporter, SpawnPoint)
_ENOUGH_OF_A_REGION = 0.25
_ARM_AND_JUMP = 3.0
"""Metres above the floor at which something can still be got at."""


class Goal(NamedTuple):
    name: str
    point: Triple
    reached: bool
    is_entity: bool = False


def goal_points(world: World) -> list[Triple]:
    """The corners of each region, and each thing to get to."""
    points = [place_of(world, entity) for kind in _SOUGHT for entity, _ in world.having(kind)]
    for region in _regions(world):
        (x, z), (width, depth) = region.bounds.center, region.bounds.size
        points += [(x + side * width / 2, 0, z + side * depth / 2) for side in (-1, 1)]
    return points


def grid_with_teleporters(
    world: World, wanted: Sequence[Triple], connections: Sequence[Connection] | None = None
) -> Grid:
    """It takes in these points and the player or, without points, everything. `connections` replace stored ones."""
    jumps = [
        Connection(start=place_of(world, entity), end=teleporter.destination, bidirectional=False)
        for entity, teleporter in world.having(Teleporter)
    ]
    players = [place_of(world, entity) for kind in (Player, SpawnPoint) for entity, _ in world.having(kind)]
    ends = [end for jump in jumps for end in (jump.start, jump.end)]
    grid = grid_around(world, [*wanted, *players, *ends]) if wanted else grid_of(world)
    return grid.connected_by([*(grid.connections if connections is None else connections), *jumps])


def start_of(world: World, grid: Grid) -> Triple | None:
    """The player, the default spawn point, or else the largest walkable area, near the first region if there is one."""
    starters = [entity for entity, _ in world.having(Player)]
    starters += [entity for entity, point in world.having(SpawnPoint) if point.is_default]
    if starters:
        return place_of(world, starters[0])
    if (main := grid.main_spot()) is None:
        return None
    island = grid.islands == main
    sample = np.flatnonzero(island[:: (stride := 1 + len(island) // 100_000)]) * stride
    x, z = next((r.bounds.center for r in _regions(world)), grid.points_of([main, *sample]).mean(axis=0)[::2])
    return grid.point_of(grid.nearest(island, (x, 0, z), weights=(1, 0, 1)))


def reachable_from(grid: Grid, start: Triple | None) -> Flags:
    spot = start and grid.spot_at(start)
    return np.zeros(len(grid.spots), dtype=bool) if spot is None else grid.reachable_from(spot)


def region_goals(world: World, grid: Grid, reachable: Flags) -> Iterator[Goal]:
    """A region is reached if a quarter of what is walkable in it is. Its point is the best place near its middle."""
    for region in _regions(world):
        (x, z), size = region.bounds.center, region.bounds.size
        _, inside = grid.spots.within(grid.layout.cells_near(x, z, np.hypot(*size) / 2))
        offsets = np.abs(grid.points_of(inside)[:, ::2] - (x, z))
        inside = inside[(offsets <= np.divide(size, 2)).all(axis=1) & grid.walkable[inside]]
        if not len(inside):
            yield Goal(region.id, (x, 0.0, z), False)
            continue
        reached = bool(reachable[inside].mean() >= _ENOUGH_OF_A_REGION)
        best = inside[reachable[inside] == reached]
        # Not a roof: the island that holds most of those spots.
        best = best[grid.islands[best] == np.bincount(grid.islands[best]).argmax()]
        points = grid.points_of(best)
        yield Goal(region.id, triple(points[np.argmin(np.hypot(*(points[:, ::2] - (x, z)).T))]), reached)


def entity_goals(world: World, grid: Grid, reachable: Flags) -> Iterator[Goal]:
    holders = {e.name: e for kind in _SOUGHT for e, _ in world.having(kind)}
    for name, entity in holders.items():
        if world.is_shown(entity):
            x, y, z = point = place_of(world, entity)
            box = family_bounds(world, entity)
            width, low, high = (max(box.size[::2]), box.low[1], box.high[1]) if box else (0, y, y)
            _, near = grid.spots.within(grid.layout.cells_near(x, z, width / 2 + SNAP_METRES / 2))
            floors = grid.spots.height[near[reachable[near]]]
            yield Goal(name, point, bool(((floors > low - _ARM_AND_JUMP) & (floors < high + 1)).any()), is_entity=True)


def _regions(world: World) -> list[Region]:
    blockout = world.singleton(Blockout)
    return [region for region in blockout.built.regions if region.walkable] if blockout else []


def place_of(world: World, entity: Entity) -> Triple:
    return triple(world_matrix(world, entity)[:3, 3])
