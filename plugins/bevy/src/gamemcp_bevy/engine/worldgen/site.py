"""What is known about the ground while regions are filled: its height, the paths, and what is already taken."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Set
from typing import NamedTuple

import numpy as np

from gamemcp_bevy.engine.geometry.ground import topmost, water_at
from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.props import model_of
from gamemcp_bevy.engine.geometry.routes import centre_line
from gamemcp_bevy.engine.geometry.scatter import scatter
from gamemcp_bevy.engine.geometry.transforms import transform_points, world_matrix
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.characters import SpawnPoint
from gamemcp_bevy.engine.world.components.interactions import Door
from gamemcp_bevy.engine.world.components.landscape import Foliage, Path
from gamemcp_bevy.engine.world.components.worldgen import Footpath, Lava, Prop, Slab
from gamemcp_bevy.engine.worldgen.bodies import Floor, solid_meshes, stage_of
from gamemcp_bevy.engine.worldgen.themes import TREES
from gamemcp_bevy.shared.values.landscape import PathMaterial

FAR = 25.0
"""Metres. Paths that are further away than this make no difference."""
_BUCKET = 6.0
_PIECE = 24
_PATCH = 40
_LAMP_SPACING = 7.0
_OVERHEAD = 15.0
_CROWNS_APART = 0.72
"""The share of a crown's radius that others keep out of."""
_DOOR_SWING = 1.7
_FOLIAGE_RADII = {"tree": 2.0, "pine": 1.6, "palm": 2.6, "rock": 1.1}


class Plot(NamedTuple):
    """A rectangle with rounded corners, which is a circle if it has no width or depth."""

    x: float
    z: float
    radius: float
    foot_radius: float
    half_width: float = 0.0
    half_depth: float = 0.0


class Survey(NamedTuple):
    """For each of some points.

    Attributes:
        height: NaN off the ground and under water or lava.
        verge: Metres to the edge of the nearest path, at most FAR.
        bearing: Degrees about Y that turn +Z towards it.
    """

    height: Floats
    slope: Floats
    verge: Floats
    bearing: Floats


class Site:
    def __init__(self, world: World, base_height: float, ignoring: Set[str] = frozenset()) -> None:
        self._world = world
        self._base_height = base_height
        self._stage = stage_of(world)
        self._plots: dict[tuple[int, int], list[Plot]] = defaultdict(list)
        self._lamps: dict[tuple[int, int], list[tuple[float, float]]] = defaultdict(list)
        self._patches: dict[tuple[int, int], Floor] = {}
        self._wide_plots: list[Plot] = []
        self._lava = solid_meshes(world, (entity for entity, _ in world.having(Lava) if world.is_shown(entity)))
        self._lines = [
            (transform_points(world_matrix(world, entity), centre_line(path))[:, ::2], path)
            for entity, path in world.having(Path)
            if world.is_shown(entity)
        ]
        self._pieces = [
            (line[start : start + _PIECE], path.width)
            for line, path in self._lines
            for start in range(0, len(line), _PIECE)
        ]
        self._middles = np.reshape([piece.mean(axis=0) for piece, _ in self._pieces], (-1, 2))
        for plot in self._existing_plots(ignoring):
            self.take(plot)

    def survey(self, xz: Floats) -> Survey:
        ground = self._stage.floor.at(xz)
        height = ground.height if self._stage.floor.meshes else np.full(len(xz), self._base_height)
        height = np.where(water_at(self._world, xz).height > height - 0.05, np.nan, height)
        if self._lava:
            height = np.where(np.isnan(topmost(self._lava, xz).height), height, np.nan)
        verge, towards = np.full(len(xz), FAR), np.zeros((len(xz), 2))
        reach = FAR + _PIECE / 2
        low, high = xz.min(axis=0, initial=np.inf) - reach, xz.max(axis=0, initial=-np.inf) + reach
        for number in np.flatnonzero(((self._middles >= low) & (self._middles <= high)).all(axis=1)):
            piece, width = self._pieces[number]
            near = np.flatnonzero((np.abs(xz - self._middles[number]) < reach).all(axis=1))
            dx, dz = piece[:, 0] - xz[near, :1], piece[:, 1] - xz[near, 1:]
            offsets = piece[(dx * dx + dz * dz).argmin(axis=1)] - xz[near]
            distance = np.hypot(*offsets.T) - width / 2
            nearer = distance < verge[near]
            verge[near[nearer]], towards[near[nearer]] = distance[nearer], offsets[nearer]
        return Survey(height, ground.slope_degrees, verge, np.degrees(np.arctan2(*towards.T)))

    def heights(self, xz: Floats) -> Floats:
        """Of the ground alone, for a few points that are close together."""
        if not self._stage.floor.meshes:
            return np.full(len(xz), self._base_height)
        cell = (math.floor(xz[0, 0] / _PATCH), math.floor(xz[0, 1] / _PATCH))
        if cell not in self._patches:
            corner = np.multiply(cell, _PATCH)
            self._patches[cell] = self._stage.floor.within(corner - FAR - 10, corner + _PATCH + FAR + 10)
        return self._patches[cell].at(xz).height

    def paving_near(self, x: float, z: float) -> PathMaterial:
        return min(self._lines, key=lambda pair: np.hypot(*(pair[0] - (x, z)).T).min())[1].material

    def dead_ends(self) -> Iterator[tuple[Floats, Floats, float]]:
        """Each end of a path, with the way that it was heading and half its width."""
        for line, path in self._lines:
            for end, before in ((line[0], line[1]), (line[-1], line[-2])):
                yield end, (end - before) / max(math.dist(end, before), 1e-9), path.width / 2

    def take(self, plot: Plot) -> None:
        if max(plot.half_width, plot.half_depth, plot.radius) > 10 * _BUCKET:
            self._wide_plots.append(plot)
            return
        for bucket in _buckets(plot):
            self._plots[bucket].append(plot)

    def is_free(self, plot: Plot, *, low: bool = False) -> bool:
        """What is `low` fits under the crown of a tree."""
        for other in itertools.chain(self._wide_plots, *(self._plots.get(bucket, ()) for bucket in _buckets(plot))):
            dx = max(abs(plot.x - other.x) - other.half_width, 0)
            dz = max(abs(plot.z - other.z) - other.half_depth, 0)
            if math.hypot(dx, dz) < plot.radius + (other.foot_radius if low else other.radius):
                return False
        return True

    def claim_light(self, x: float, z: float) -> bool:
        """Whether a lamp here would be the only one nearby. If so, it now is."""
        reach = Plot(x, z, _LAMP_SPACING, 0)
        if any(math.dist(lamp, (x, z)) < _LAMP_SPACING for bucket in _buckets(reach) for lamp in self._lamps[bucket]):
            return False
        self._lamps[math.floor(x / _BUCKET), math.floor(z / _BUCKET)].append((x, z))
        return True

    def _existing_plots(self, ignoring: Set[str]) -> Iterator[Plot]:
        world = self._world
        yield from (plot_of(world, entity, prop) for entity, prop in world.having(Prop) if entity.name not in ignoring)
        for entity, footpath in world.having(Footpath):
            if entity.name not in ignoring:
                edges = transform_points(world_matrix(world, entity), footpath.edges)
                yield from (Plot(x, z, 0.3, 0.3) for x, _, z in edges.tolist())
        for _, mesh, matrix in self._lava:
            yield from (Plot(x, z, 0.5, 0.4) for x, _, z in transform_points(matrix, mesh.positions[::2]).tolist())
        others = []
        for entity, box in self._stage.bodies:
            if entity.get(Slab) and entity.get(Door):
                yield Plot(*box.center[::2], _DOOR_SWING, _DOOR_SWING)
            elif entity.get(Slab):
                yield Plot(*box.center[::2], 0, 0, box.size[0] / 2, box.size[2] / 2)
            elif Prop.key not in entity.components:
                others.append(box)
        ground = self._stage.floor.at([box.center[::2] for box in others]).height
        for box, floor in zip(others, np.nan_to_num(ground, nan=self._base_height), strict=True):
            if box.low[1] < floor + _OVERHEAD:
                yield Plot(*box.center[::2], 0.3, 0.1, box.size[0] / 2, box.size[2] / 2)
        for entity, _ in world.having(SpawnPoint):
            x, _, z = world_matrix(world, entity)[:3, 3]
            yield Plot(x, z, 1.0, 1.0)
        for entity, foliage in world.having(Foliage):
            if radius := _FOLIAGE_RADII.get(foliage.foliage_type):
                for x, _, z in scatter(world, foliage, world_matrix(world, entity)).positions.tolist():
                    yield Plot(x, z, radius * foliage.scale_range[1], 0.8)


def plot_of(world: World, entity: Entity, prop: Prop) -> Plot:
    matrix = world_matrix(world, entity)
    scale = max(math.hypot(*matrix[:3, axis]) for axis in (0, 2))
    return plot_for(prop, float(matrix[0, 3]), float(matrix[2, 3]), scale)


def plot_for(prop: Prop, x: float, z: float, scale: float) -> Plot:
    model = model_of(prop)
    radius = max(model.radius * (_CROWNS_APART if prop.kind in TREES else 1), model.foot_radius)
    return Plot(x, z, radius * scale, model.foot_radius * scale)


def _buckets(plot: Plot) -> Iterator[tuple[int, int]]:
    columns, rows = (
        range(math.floor((middle - reach) / _BUCKET), math.floor((middle + reach) / _BUCKET) + 1)
        for middle, reach in ((plot.x, plot.half_width + plot.radius), (plot.z, plot.half_depth + plot.radius))
    )
    return itertools.product(columns, rows)
