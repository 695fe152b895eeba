"""An interior: a plan's regions are its rooms and its paths its corridors, on a grid of tiles.

A wall stands wherever two tiles have different owners, and a door wherever a corridor's line crosses one. Since
every room is joined to the rest by such a line, every room can be reached.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.world import Entity, Transform
from gamemcp_bevy.engine.world.components.interactions import Door
from gamemcp_bevy.engine.world.components.staging import Light
from gamemcp_bevy.engine.world.components.worldgen import Prop, Slab, Tags
from gamemcp_bevy.engine.worldgen.network import missing_links
from gamemcp_bevy.shared.values.blockout import TILE, Interior, PathPlan, RegionBounds, Spec

HEIGHT, WALL = 3.6, 0.3
_DOOR_WIDTH, _DOOR_HEIGHT, _FLOOR = 1.5, 2.4, 0.3
_LIGHT_SPACING, _LIGHT_HEIGHT, _OFF_THE_WALL = 6.5, 2.3, 0.45
_MOST_LIGHTS = 200
_CORRIDOR = ""
_WARM = Light(light_type="point", color=(1.0, 0.72, 0.42), intensity=1000, range=12, shadows=False)
_LIGHTS: dict[Interior, tuple[Prop, Light]] = {
    "dungeon": (Prop(kind="sconce"), _WARM),
    "house": (Prop(kind="sconce"), _WARM.changed(color=(1.0, 0.85, 0.65), intensity=800)),
    "station": (Prop(kind="wall_light"), _WARM.changed(color=(0.9, 0.95, 1.0), intensity=900)),
}

_Tile = tuple[int, int]
_Owners = dict[_Tile, str]
"""Each tile's room, or `_CORRIDOR`."""


class _Edge(NamedTuple):
    """Between a tile and the next along an axis, which is 0 for X and 1 for Z."""

    axis: int
    line: int
    place: int

    @property
    def tiles(self) -> tuple[_Tile, _Tile]:
        if self.axis:
            return (self.place, self.line - 1), (self.place, self.line)
        return (self.line - 1, self.place), (self.line, self.place)

    def point(self, along: float, y: float, out: float = 0) -> Triple:
        """`along` is in metres from its middle, and `out` towards its second tile."""
        across, along = round(self.line * TILE + out, 3), round((self.place + 0.5) * TILE + along, 3)
        return (along, y, across) if self.axis else (across, y, along)

    def size(self, length: float, height: float, thickness: float) -> Triple:
        return (length, height, thickness) if self.axis else (thickness, height, length)


def interior_entities(spec: Spec, style: Interior, *, corridors: bool) -> list[Entity]:
    owners = {tile: region.id for region in spec.regions for tile in itertools.product(*region.bounds.tiles)}
    plans = [*spec.paths, *(PathPlan(start=a, to=b, width=TILE) for a, b in missing_links(spec.regions, spec.paths))]
    lines = [(_line(spec, plan, owners), plan.width) for plan in plans] if corridors else []
    for line, width in lines:
        count = max(1, round(width / TILE))
        spread = range(-((count - 1) // 2), count // 2 + 1)
        for (x, z), dx, dz in itertools.product([t for t in line if not owners.get(t)], spread, spread):
            owners.setdefault((x + dx, z + dz), _CORRIDOR)
    steps = (pair for line, _ in lines for pair in itertools.pairwise(line))
    doors = {_edge_between(a, b) for a, b in steps if owners[a] != owners[b]}
    walls = sorted({edge for tile in owners for edge in _edges_of(tile) if _parts(owners, edge)} - doors)
    base = spec.terrain.base_height
    return [
        *_floors(owners, style, base),
        *_walls(walls, style, base),
        *_doors(owners, sorted(doors), style, base),
        *_lights(owners, walls, style, base),
    ]


def floor_of(bounds: RegionBounds) -> RegionBounds:
    """A room as it is built, to the middle of its walls."""
    xs, zs = bounds.tiles
    center = (TILE * (xs.start + xs.stop) / 2, TILE * (zs.start + zs.stop) / 2)
    return RegionBounds.model_construct(center=center, size=(TILE * len(xs), TILE * len(zs)))


def _line(spec: Spec, plan: PathPlan, rooms: _Owners) -> list[_Tile]:
    """Straight if the rooms face each other, and else round the corner that crosses least of other rooms."""
    start, end = [], []
    for one, other in zip(spec.by_id[plan.start].bounds.tiles, spec.by_id[plan.to].bounds.tiles, strict=True):
        shared = range(max(one.start, other.start), min(one.stop, other.stop))
        start.append((shared or one)[len(shared or one) // 2])
        end.append((shared or other)[len(shared or other) // 2])
    (x0, z0), (x1, z1) = start, end
    xs, zs = (range(a, b + 1) if a <= b else range(a, b - 1, -1) for a, b in ((x0, x1), (z0, z1)))
    choices = ([(x, z0) for x in xs] + [(x1, z) for z in zs[1:]], [(x0, z) for z in zs] + [(x, z1) for x in xs[1:]])
    return min(choices, key=lambda line: sum(rooms.get(tile) not in (None, plan.start, plan.to) for tile in line))


def _edge_between(one: _Tile, other: _Tile) -> _Edge:
    axis = int(one[0] == other[0])
    return _Edge(axis, max(one[axis], other[axis]), one[1 - axis])


def _edges_of(tile: _Tile) -> Iterator[_Edge]:
    return (_Edge(axis, tile[axis] + side, tile[1 - axis]) for axis in (0, 1) for side in (0, 1))


def _parts(owners: _Owners, edge: _Edge) -> bool:
    one, other = edge.tiles
    return owners.get(one) != owners.get(other)


def _runs(numbers: Iterable[int]) -> Iterator[range]:
    """Those that follow one another, of rising numbers."""
    for _, group in itertools.groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        run = [number for _, number in group]
        yield range(run[0], run[-1] + 1)


def _slab(name: str, position: Triple, size: Triple, style: Interior, part: Literal["floor", "wall", "door"]) -> Entity:
    slab = Slab(size=size, style=style, part=part, ceiling=HEIGHT if part == "floor" else None)
    tags = Tags(role="ground" if part == "floor" else "structure")
    return Entity(f"blockout_{name}", Transform(position=position)).having(slab, tags)


def _floors(owners: _Owners, style: Interior, base: float) -> Iterator[Entity]:
    """One for each room, and as few as cover the corridors."""
    rows: dict[tuple[str, int], list[int]] = defaultdict(list)
    for (x, z), owner in sorted(owners.items()):
        rows[owner, z].append(x)
    strips: dict[tuple[str, range], list[int]] = defaultdict(list)
    for (owner, z), row in sorted(rows.items()):
        for xs in _runs(row):
            strips[owner, xs].append(z)
    for (owner, xs), column in strips.items():
        for zs in _runs(column):
            name = f"{owner}_floor" if owner else f"corridor_{xs.start}_{zs.start}"
            middle = (TILE * (xs.start + xs.stop) / 2, base - _FLOOR / 2, TILE * (zs.start + zs.stop) / 2)
            yield _slab(name, middle, (TILE * len(xs), _FLOOR, TILE * len(zs)), style, "floor")


def _walls(edges: list[_Edge], style: Interior, base: float) -> Iterator[Entity]:
    for (axis, line), group in itertools.groupby(edges, key=lambda edge: (edge.axis, edge.line)):
        for run in _runs(edge.place for edge in group):
            first = _Edge(axis, line, run.start)
            # They end just inside the walls that they meet, since faces in one plane would flicker.
            size = first.size(TILE * len(run) + WALL - 0.02, HEIGHT + 0.01 * axis, WALL)
            middle = first.point(TILE * (len(run) - 1) / 2, base + size[1] / 2)
            yield _slab(f"wall_{'xz'[axis]}{line}_{run.start}", middle, size, style, "wall")


def _doors(owners: _Owners, edges: list[_Edge], style: Interior, base: float) -> Iterator[Entity]:
    """Each is named for its room and the side that it is on."""
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))
    for edge in edges:
        before, after = (owners[tile] for tile in edge.tiles)
        side = ("east", "south")[edge.axis] if before else ("west", "north")[edge.axis]
        name = f"{before or after}_door_{side}"
        name += f"_{number}" if (number := next(numbers[name])) > 1 else ""
        leaf = edge.size(_DOOR_WIDTH, _DOOR_HEIGHT - 0.04, 0.1)
        door = _slab(name, edge.point(0, base + _DOOR_HEIGHT / 2), leaf, style, "door")
        yield door.having(Door(open_duration=0.5))
        lintel = edge.size(TILE, HEIGHT - _DOOR_HEIGHT - 0.02, WALL + 0.06)
        yield _slab(f"{name}_lintel", edge.point(0, base + _DOOR_HEIGHT + lintel[1] / 2), lintel, style, "wall")
        post = edge.size((TILE - _DOOR_WIDTH) / 2, _DOOR_HEIGHT, WALL + 0.06)
        for number, along in enumerate((-1, 1), 1):
            middle = edge.point(along * (TILE + _DOOR_WIDTH) / 4, base + _DOOR_HEIGHT / 2)
            yield _slab(f"{name}_post_{number}", middle, post, style, "wall")


def _lights(owners: _Owners, walls: list[_Edge], style: Interior, base: float) -> Iterator[Entity]:
    """Along the walls of each room and corridor. Where there would be too many, they are further apart."""
    spacing = max(_LIGHT_SPACING, 1.5 * TILE * len(walls) / _MOST_LIGHTS)
    hung: dict[str, list[Triple]] = defaultdict(list)
    taken = set(walls)

    def is_in_a_corner(edge: _Edge) -> bool:
        return not all(edge._replace(place=edge.place + side) in taken for side in (-1, 1))

    for edge in sorted(walls, key=lambda edge: (is_in_a_corner(edge), -edge.axis)):
        for side, tile in zip((-1, 1), edge.tiles, strict=True):
            owner = owners.get(tile)
            place = edge.point(0, base + _LIGHT_HEIGHT, side * (WALL / 2 + _OFF_THE_WALL))
            if owner is not None and all(math.dist(place, other) >= spacing for other in hung[owner]):
                hung[owner].append(place)
                turn = (0, 90 - 90 * side if edge.axis else 90 * side, 0)
                name = f"blockout_{owner or 'corridor'}_light_{tile[0]}_{tile[1]}"
                entity = Entity(name, Transform(position=place, rotation_degrees=turn))
                yield entity.having(*_LIGHTS[style], Tags(role="lighting"))
