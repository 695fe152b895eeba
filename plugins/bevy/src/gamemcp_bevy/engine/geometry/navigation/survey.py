"""From a world's triangles to the spots of a grid, each with its verdict."""

import math
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.navigation.obstacles import SLACK, refuse_beside_walls, refuse_insides, refuse_spans
from gamemcp_bevy.engine.geometry.navigation.spots import Layout, Spots, Verdict
from gamemcp_bevy.engine.geometry.parts import parts_of
from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.geometry.raster import Flags, Ints
from gamemcp_bevy.engine.geometry.solidity import Volume, obstacles
from gamemcp_bevy.engine.geometry.soup import Soup, soup_of
from gamemcp_bevy.engine.geometry.transforms import world_matrix
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.landscape import Water
from gamemcp_bevy.engine.world.components.navigation import Agent, AreaOverride


@dataclass(frozen=True)
class Survey:
    """What matters to walking. `owners` and `two_sided` go by the sources of `solids`."""

    solids: Soup
    owners: list[str]
    two_sided: Flags
    water: Soup

    @cached_property
    def normals(self) -> Floats:
        return self.solids.normals()

    def with_more(self, solids: Sequence[tuple[str, Volume]]) -> "Survey":
        """With more solids, each with its owner."""
        if not solids:
            return self
        more = soup_of((volume.mesh, volume.matrix) for _, volume in solids)
        corners = np.concatenate([self.solids.corners, more.corners], axis=2)
        soup = Soup(corners, np.concatenate([self.solids.source, more.source + len(self.owners)]))
        two_sided = np.concatenate([self.two_sided, np.zeros(len(solids), dtype=bool)])
        return Survey(soup, [*self.owners, *(owner for owner, _ in solids)], two_sided, self.water)

    def floors(self, agent: Agent) -> Flags:
        """The triangles that are level enough to stand on."""
        upward = np.where(self.two_sided[self.solids.source], np.abs(self.normals[1]), self.normals[1])
        level: Flags = upward >= math.cos(math.radians(agent.max_slope)) - 1e-6
        return level


def survey(world: World, leaving_out: Set[str] = frozenset()) -> Survey:
    solids, owners, two_sided = [], [], []
    for name, entity in sorted(world.entities.items()):
        for volume in () if name in leaving_out else obstacles(world, entity):
            solids.append((volume.mesh, volume.matrix))
            owners.append(name)
            two_sided.append(any(p.surface.double_sided for p in parts_of(world, entity) if p.mesh is volume.mesh))
    water = (
        (primitive("Plane", x=sheet.size[0], z=sheet.size[1]), world_matrix(world, entity))
        for entity, sheet in world.having(Water)
        if world.is_shown(entity)
    )
    return Survey(soup_of(solids), owners, np.array(two_sided, dtype=bool), soup_of(water))


def find_spots(found: Survey, layout: Layout, agent: Agent) -> Spots:
    floors = found.floors(agent)
    return Spots.joined((first, _find_in_band(found, floors, band, agent)) for first, band in layout.bands())


def _find_in_band(found: Survey, floors: Flags, layout: Layout, agent: Agent) -> Spots:
    solids = found.solids
    triangle, cell, height = layout.sample(solids)
    source, normals = solids.source[triangle], found.normals.take(triangle, axis=1)
    faces_up = normals[1] > 0
    upward = np.where(np.abs(normals[1]) < 1e-6, 1e-6, normals[1])
    verdict = np.where(floors[triangle], Verdict.WALKABLE, Verdict.TOO_STEEP)
    spots = Spots(cell, height, -normals[0] / upward, -normals[2] / upward, verdict, source)
    spots = _without_covered(spots.pick(np.flatnonzero(faces_up | found.two_sided[source])).in_order(), agent)
    _refuse_under_water(spots, agent, *layout.sample(found.water)[1:])
    # Most cells hold only the ground, which cannot be in its own way.
    stacked = np.flatnonzero(np.bincount(cell)[cell] > 1)
    cell, height, faces_up, source = cell[stacked], height[stacked], faces_up[stacked], source[stacked]
    refuse_spans(spots, agent, cell, height, height, source)
    refuse_insides(spots, agent, cell, height, faces_up, source)
    refuse_beside_walls(spots, agent, layout, Soup(solids.corners.compress(~floors, axis=2), solids.source[~floors]))
    return spots


def apply_areas(spots: Spots, layout: Layout, areas: tuple[AreaOverride, ...]) -> tuple[Spots, Flags]:
    """Override, in each cell of an area, the spot nearest to its height. Also says which were allowed by hand."""
    for area in (area for area in areas if area.walkable):
        cells = layout.cells_near(area.position[0], area.position[2], area.radius)
        if len(empty := np.delete(cells, spots.within(cells)[0])):
            spots = spots.with_level(empty, area.position[1])
    allowed = np.zeros(len(spots), dtype=bool)
    for area in areas:
        asker, spot = spots.within(layout.cells_near(area.position[0], area.position[2], area.radius))
        order = np.lexsort([np.abs(spots.height[spot] - area.position[1]), asker])
        nearest = spot[order][np.diff(asker[order], prepend=-1) > 0]
        spots.verdict[nearest] = Verdict.WALKABLE if area.walkable else Verdict.BLOCKED_BY_HAND
        allowed[nearest] = area.walkable
    return spots, allowed


def _without_covered(spots: Spots, agent: Agent) -> Spots:
    """Ground under a rug or a path is no spot of its own."""
    covered = (np.diff(spots.cell) == 0) & (np.diff(spots.height) <= agent.step_height + SLACK)
    # The steep side of a pebble does not take the ground's place.
    pebble = covered & (spots.verdict[1:] == Verdict.TOO_STEEP) & (spots.verdict[:-1] == Verdict.WALKABLE)
    return spots.pick(np.delete(np.arange(len(spots)), np.flatnonzero(covered) + pebble[covered]))


def _refuse_under_water(spots: Spots, agent: Agent, cells: Ints, levels: Floats) -> None:
    """An agent wades as deep as it can step."""
    surface, spot = spots.within(cells)
    sunk = spot[spots.height[spot] < levels[surface] - agent.step_height]
    spots.verdict[sunk] = Verdict.WATER
