"""From a prompt to the plan of an interior: rooms on a lattice, grown outwards from one at the origin."""

import itertools
from collections.abc import Iterator

from gamemcp_bevy.engine.geometry.props import model_of
from gamemcp_bevy.engine.world.components.worldgen import Prop
from gamemcp_bevy.engine.worldgen.themes import CENTREPIECES, fits_indoors
from gamemcp_bevy.engine.worldgen.vocabulary import Reading
from gamemcp_bevy.shared.values.blockout import (
    MAX_REGIONS,
    TILE,
    HeroSlot,
    Interior,
    LayoutPlan,
    Palette,
    PathPlan,
    PropKind,
    Region,
    RegionBounds,
    Spec,
    TerrainPlan,
)

_PITCHES = (16, 14, 12, 10, 8, 6)
"""Metres from room to room. The widest that gives enough rooms is taken."""
_FEWEST_ROOMS, _MOST_ROOMS = 5, 24
_HERO_ROOM = 8
_HEROES: tuple[PropKind, ...] = ("altar", "reactor", "statue", "fountain", "well")
_Cell = tuple[int, int]


def plan_interior(words: Reading, style: Interior, size: tuple[float, float], seed: int, luck: Iterator[float]) -> Spec:
    asked = words.last("rooms")
    lattices = [(pitch, _lattice(size, pitch)) for pitch in _PITCHES]
    pitch, cells = next((pair for pair in lattices if len(pair[1]) >= (asked or _FEWEST_ROOMS)), lattices[-1])
    count = min(asked or min(max(round(0.8 * len(cells)), _FEWEST_ROOMS), _MOST_ROOMS), len(cells), MAX_REGIONS)
    names, links = _grow(cells, count, luck)
    unwanted = {meaning.get("kind") for _, meaning in words.ruled_out}
    heroes = [kind for kind in words.every("kind") if kind in _HEROES] or [CENTREPIECES[style]]
    features = ["lava"] * ("lava" in words.every("theme")) + [kind for kind in heroes if kind not in unwanted]
    # The furthest rooms have them, and the first is left free to start in.
    featured = dict(zip(list(names)[:0:-1], features, strict=False))
    regions = [_room(name, cell, pitch, featured.get(cell), luck) for cell, name in names.items()]
    accents = [
        word for word, meaning in words.terms if fits_indoors(meaning.get("kind", "")) and "theme" not in meaning
    ]
    accents = [word for word in accents if not any(word == w and m["kind"] in _HEROES for w, m in words.terms)]
    accents += [f"no {word}" for word, meaning in words.ruled_out if "kind" in meaning]
    return Spec(
        size=size,
        interior=style,
        terrain=TerrainPlan(terrain_type="flat", verticality=0, noise_seed=seed),
        layout=LayoutPlan(style="grid", density=words.last("density", 0.5), regularity=1),
        regions=tuple(regions),
        paths=tuple(PathPlan(start=names[a], to=names[b], width=TILE) for a, b in links),
        palette=Palette(accent_elements=tuple(dict.fromkeys(accents))[:32]),
    )


def _lattice(size: tuple[float, float], pitch: int) -> set[_Cell]:
    columns, rows = (int((side / pitch - 1) // 2) for side in size)
    return set(itertools.product(range(-columns, columns + 1), range(-rows, rows + 1)))


def _grow(cells: set[_Cell], count: int, luck: Iterator[float]) -> tuple[dict[_Cell, str], list[tuple[_Cell, _Cell]]]:
    """Each room is joined to an earlier one and now and then to a second, which makes a loop."""
    names, links = {(0, 0): "entrance"}, []
    while len(names) < count:
        ways = [(old, new) for old in names for new in _beside(old) if new in cells and new not in names]
        old, new = ways[int(next(luck) * len(ways))]
        links += [(other, new) for other in _beside(new) if other == old or (other in names and next(luck) < 0.3)]
        names[new] = f"room_{len(names) + 1}"
    return names, links


def _beside(cell: _Cell) -> list[_Cell]:
    x, z = cell
    return [(x - 1, z), (x + 1, z), (x, z - 1), (x, z + 1)]


def _room(name: str, cell: _Cell, pitch: int, feature: str | None, luck: Iterator[float]) -> Region:
    largest = pitch - 2 * TILE if pitch > 8 else pitch - TILE
    sides = range(largest if feature else max(largest - 3 * TILE, min(largest, 3 * TILE)), largest + 1, TILE)
    width, depth = (sides[int(next(luck) * len(sides))] for _ in "xz")
    # Its walls lie on the lines between tiles.
    x, z = (index * pitch + side / 2 % TILE for index, side in zip(cell, (width, depth), strict=True))
    bounds = RegionBounds(center=(x, z), size=(width, depth))
    if feature is None or largest < _HERO_ROOM:
        return Region(id=name, bounds=bounds, theme="room")
    if feature == "lava":
        return Region(id=name, bounds=bounds, theme="lava")
    model = model_of(Prop(kind=feature))
    side, height = round(min(2 * model.radius, 0.35 * largest), 1), round(min(model.height, 3.2), 1)
    slot = HeroSlot(position=(x, 0, z), size=(side, height, side), role="landmark", hint=feature)
    return Region(id=name, bounds=bounds, theme="room", hero_slots=(slot,))
