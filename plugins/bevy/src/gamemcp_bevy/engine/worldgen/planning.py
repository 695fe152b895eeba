"""From a prompt to a plan: regions that tile the world, their landmarks, and paths between them."""

import itertools
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from gamemcp import NextAction, ToolError
from gamemcp_bevy.engine.geometry.noise import chance
from gamemcp_bevy.engine.geometry.props import model_of
from gamemcp_bevy.engine.world.components.worldgen import Prop
from gamemcp_bevy.engine.worldgen.floorplans import plan_interior
from gamemcp_bevy.engine.worldgen.network import missing_links
from gamemcp_bevy.engine.worldgen.themes import HEROES, LANDMARKS, SETTLED, TREES
from gamemcp_bevy.engine.worldgen.vocabulary import Reading
from gamemcp_bevy.shared.values.blockout import (
    HeroSlot,
    LayoutPlan,
    LayoutStyle,
    Palette,
    PathPlan,
    PropKind,
    Region,
    RegionBounds,
    Spec,
    TerrainPlan,
    Theme,
)

_PATTERNS: dict[Theme, LayoutStyle] = {
    "village": "structured",
    "market": "structured",
    "castle": "structured",
    "farm": "grid",
    "graveyard": "grid",
    "camp": "radial",
    "ruins": "radial",
}
_SHARES: dict[Theme, float] = {"village": 2.2, "castle": 1.6, "market": 0.8, "camp": 0.8, "graveyard": 0.9}
_HOMES: dict[str, Theme] = {
    **dict.fromkeys(("house", "hall", "church", "well", "fountain", "statue"), "village"),
    **dict.fromkeys(("barn", "windmill", "crops", "haystack"), "farm"),
    **dict.fromkeys(TREES, "forest"),
    "tent": "camp",
    "campfire": "camp",
    "stall": "market",
    "grave": "graveyard",
    "great_tree": "forest",
}
"""Where a thing belongs. A prompt that names no such place gets one, or else a clearing for it."""
_AT_THE_MIDDLE = ("well", "fountain", "campfire", "statue")
_VERTICALITY = {"flat": 0.0, "hills": 0.4, "mountains": 0.8, "canyon": 0.7, "island": 0.5, "plateau": 0.5}
_REGULARITY: dict[LayoutStyle, float] = {"organic": 0.3, "structured": 0.6, "radial": 0.7, "grid": 0.9}
_Rectangle = tuple[float, float, float, float]
"""Least X and Z, then width and depth."""
_WILD = ("forest", "meadow", "rocks")
_PLACE_TOPICS = {"terrain", "biome", "feature", "theme", "kind"}
_EXAMPLE = {
    "terrain": {"terrain_type": "flat"},
    "regions": [
        {"id": "start", "theme": "camp", "bounds": {"center": [-15, 0], "size": [20, 20]}},
        {"id": "goal", "theme": "ruins", "bounds": {"center": [15, 0], "size": [20, 20]}},
    ],
    "paths": [{"from": "start", "to": "goal", "width": 4}],
}


@dataclass
class _Place:
    theme: Theme
    side: tuple[int, int] = (0, 0)
    landmarks: list[PropKind] = field(default_factory=list)
    ruined: list[str] = field(default_factory=list)
    """Those of its landmarks that are, or its theme if all of it is."""

    @property
    def is_wild(self) -> bool:
        return self.theme in _WILD and not self.landmarks


def plan(words: Reading, size: tuple[float, float], seed: int) -> Spec:
    luck = (float(chance(seed, draw, -1)[0]) for draw in itertools.count())
    if interior := words.interior:
        return plan_interior(words, interior, size, seed, luck)
    if words.topics.isdisjoint(_PLACE_TOPICS) and (words.ignored or not words.terms):
        raise _not_understood(words)
    places, has_volcano = _places(words), "feature" in words.topics
    unwanted = {meaning.get("kind") for _, meaning in words.ruled_out}
    style = words.last("layout", _PATTERNS.get(places[0].theme, "organic"))
    cells = sorted(_tile(places, size, style, luck), key=lambda cell: cell[0] is not places[0])
    regions = []
    for number, (place, (x, z, width, depth)) in enumerate(cells):
        twins = [other.theme for other, _ in cells[:number]].count(place.theme)
        bounds = RegionBounds(center=_tidy(x + width / 2, z + depth / 2), size=_tidy(max(width, 1), max(depth, 1)))
        regions.append(
            Region(
                id=f"{place.theme}_{twins + 1}" if twins else place.theme,
                bounds=bounds,
                theme=place.theme,
                region_type=style if place is places[0] else _PATTERNS.get(place.theme, "organic"),
                medium_density=0.9 if place.theme == "farm" else 0.5,
                ruined=place.theme in (*place.ruined, "ruins"),
                hero_slots=_hero_slots(place, bounds, unwanted, luck),
            )
        )
    terrain = words.last("terrain", "hills")
    is_fiery = has_volcano or "lava" in words.every("theme")
    biome = words.last("biome", "volcanic" if is_fiery else "tropical" if terrain == "island" else "temperate_forest")
    # Roads join the places that are worth going to, and one leads out through the wilds.
    wild = [
        region for region, (place, _) in zip(regions, cells, strict=True) if place.is_wild and region is not regions[0]
    ]
    links = list(missing_links([region for region in regions if region not in wild]))
    if wild:
        way_out = max(wild, key=lambda region: region.bounds.center[1])
        tame = (region for region in regions if region not in wild)
        links.append(
            (min(tame, key=lambda region: math.dist(region.bounds.center, way_out.bounds.center)).id, way_out.id)
        )
    paving: Literal["dirt", "stone", "cobblestone"] = "stone" if biome in ("desert", "savanna") else "dirt"
    if places[0].theme in ("castle", "market"):
        paving = "cobblestone"
    return Spec(
        size=size,
        terrain=TerrainPlan(
            terrain_type=terrain, verticality=_VERTICALITY[terrain], noise_seed=seed, volcano=has_volcano
        ),
        layout=LayoutPlan(style=style, density=words.last("density", 0.5), regularity=_REGULARITY[style]),
        regions=tuple(regions),
        paths=tuple(PathPlan(start=a, to=b, width=2.4, style=paving) for a, b in links),
        palette=Palette(primary_biome=biome, accent_elements=_accents(words), time_of_day=words.last("time", 0.6)),
    )


def sides_kept(words: Reading, spec: Spec) -> set[str]:
    """The compass points that were asked for, and on which their places did come to lie."""
    kept = set()
    for place in _places(words):
        region = spec.by_id.get(place.theme)
        if region and all(way * at > 0 for way, at in zip(place.side, region.bounds.center, strict=True) if way):
            kept.add(place.side)
    return {side for side in words.every("side") if _direction(side) in kept}


def _not_understood(words: Reading) -> ToolError:
    unknown = f": not {', '.join(map(repr, list(dict.fromkeys(words.ignored))[:20]))}" if words.ignored else ""
    return ToolError(
        "prompt_not_understood",
        f"No word of the prompt names a place that generation knows{unknown}. It goes by keywords, such as village, "
        "castle, farm, ruins, forest, lake, desert, island, volcano, dungeon and space station. For anything else, "
        f'give gen_apply_blockout a layout directly, such as {json.dumps({"spec": _EXAMPLE})}; with "interior": '
        '"dungeon" in the spec and no themes, the regions are rooms. Or build it from gen_add_terrain, gen_add_path '
        "and gen_spawn_batch.",
        next_actions=[NextAction("gen_apply_blockout", "Give a layout directly.", {"spec": _EXAMPLE})],
    )


def _places(words: Reading) -> list[_Place]:
    """The first is the main one."""
    places = {theme: _Place(theme) for theme in words.every("theme")}
    latest, side_ahead = None, None
    ruined = [words.subject_of(n) for n, (_, meaning) in enumerate(words.terms) if meaning.get("state") == "ruined"]
    for index, (_, meaning) in enumerate(words.terms):
        kind, theme = meaning.get("kind"), meaning.get("theme")
        if theme is None and (kind in _HOMES or kind in LANDMARKS):
            theme = _home(kind, places)
        if theme is not None:
            latest = places.setdefault(theme, _Place(theme))
            if kind in LANDMARKS and kind not in latest.landmarks:
                latest.landmarks.append(kind)
            if any(subject is meaning for subject in ruined):
                latest.ruined.append(kind if kind in LANDMARKS else theme)
            latest.side, side_ahead = side_ahead or latest.side, None
        elif "side" in meaning and latest and latest.side == (0, 0) and not words.terms[index][0].endswith("ern"):
            latest.side = _direction(meaning["side"])
        elif "side" in meaning:
            side_ahead = _direction(meaning["side"])
    if "feature" in words.topics and "lava" in places and places["lava"].side == (0, 0):
        places["lava"].side = (-1, -1)  # At the foot of the volcano, which feeds it.
    return sorted(places.values(), key=lambda place: (place.theme not in SETTLED, not place.landmarks)) or [
        _Place("meadow")
    ]


def _direction(side: str) -> tuple[int, int]:
    """In X and Z. North is -Z."""
    return ("east" in side) - ("west" in side), ("south" in side) - ("north" in side)


def _home(kind: str, places: dict[Theme, _Place]) -> Theme:
    home = _HOMES.get(kind)
    if home and (home in places or kind not in LANDMARKS):
        return home
    hosts: tuple[Theme, ...] = ("market", "graveyard", "ruins") if kind in _AT_THE_MIDDLE else ("ruins",)
    return next((theme for theme in hosts if theme in places), "meadow")


def _accents(words: Reading) -> tuple[str, ...]:
    wanted = [
        word
        for word, meaning in words.terms
        if (meaning.keys() & {"season", "state"} and meaning.get("state") != "ruined")
        or ("kind" in meaning and "theme" not in meaning and _is_an_accent(meaning["kind"]))
    ]
    if any(m.get("state") == "ruined" and not words.subject_of(n) for n, (_, m) in enumerate(words.terms)):
        wanted.append("ruined")
    unwanted = (
        f"no {word}" for word, meaning in words.ruled_out if "kind" in meaning or meaning.get("theme") == "forest"
    )
    return tuple(dict.fromkeys([*wanted, *unwanted]))[:32]


def _is_an_accent(kind: str) -> bool:
    return kind in TREES or (kind not in LANDMARKS and kind not in _HOMES)


def _tile(
    places: list[_Place], size: tuple[float, float], style: LayoutStyle, luck: Iterator[float]
) -> list[tuple[_Place, _Rectangle]]:
    width, depth = size
    others = places[1:]
    in_a_ring = all(place.is_wild for place in others)
    if not (in_a_ring and all(place.side == (0, 0) for place in places)):
        wild = [] if any(place.theme == "forest" for place in places) else [_Place("forest")]
        return list(_split([*places, *wild], (-width / 2, -depth / 2, width, depth), 1 - _REGULARITY[style], luck))
    # One main place, with four wild ones wheeling round it.
    west, east, north, south = (side * (0.15 + 0.06 * next(luck)) for side in (width, width, depth, depth))
    x, z = -width / 2, -depth / 2
    ring = [
        (x + west, z + depth - south, width - west, south),
        (x, z + north, west, depth - north),
        (x, z, width - east, north),
        (x + width - east, z, east, depth - south),
    ]
    middle = (x + west, z + north, width - west - east, depth - north - south)
    return [(places[0], middle), *zip(itertools.cycle(others or [_Place("forest")]), ring, strict=False)]


def _split(
    places: list[_Place], area: _Rectangle, looseness: float, luck: Iterator[float]
) -> Iterator[tuple[_Place, _Rectangle]]:
    """Cut the area in two, again and again, keeping each place to the side that it asked for."""
    if len(places) == 1:
        yield places[0], area
        return
    asked = [axis for axis in (0, 1) if len({place.side[axis] for place in places}) > 1]
    axis = max(asked or (0, 1), key=lambda axis: area[2 + axis] * (0.95 + 0.1 * next(luck)))
    ordered = sorted(places, key=lambda place: (place.side[axis], next(luck)))
    running = list(itertools.accumulate(_SHARES.get(place.theme, 1.2) for place in ordered))
    cut = min(range(1, len(places)), key=lambda count: abs(running[count - 1] / running[-1] - 0.5))
    length = area[2 + axis] * (running[cut - 1] / running[-1] + 0.12 * looseness * (next(luck) - 0.5))
    x, z, width, depth = area
    first = (x, z, length, depth) if axis == 0 else (x, z, width, length)
    second = (x + length, z, width - length, depth) if axis == 0 else (x, z + length, width, depth - length)
    yield from _split(ordered[:cut], first, looseness, luck)
    yield from _split(ordered[cut:], second, looseness, luck)


def _hero_slots(
    place: _Place, bounds: RegionBounds, unwanted: set[str | None], luck: Iterator[float]
) -> tuple[HeroSlot, ...]:
    """One in the middle, where the paths meet, and the rest towards the corners."""
    kinds = list(place.landmarks)
    if place.theme in ("castle", "farm") or (place.theme in SETTLED and set(kinds) <= set(_AT_THE_MIDDLE)):
        kinds = list(dict.fromkeys([*kinds, "temple" if place.theme == "ruins" else HEROES[place.theme]]))
    if place.theme == "village" and not any(kind in _AT_THE_MIDDLE for kind in kinds):
        kinds.append("well")
    kinds = sorted(
        (kind for kind in kinds if kind not in unwanted),
        key=lambda kind: (kind != "castle", kind not in _AT_THE_MIDDLE),
    )
    corners = [(-1, -1), (1, 1), (1, -1), (-1, 1), (0, -1), (0, 1), (-1, 0), (1, 0)]
    offsets = [(0, 0), *corners[(first := 2 * (next(luck) < 0.5)) :], *corners[:first]]
    if place.theme == "farm":
        offsets.pop(0)
    slots = []
    for kind, (dx, dz) in zip(kinds, offsets, strict=False):
        model = model_of(Prop(kind=kind))
        scale = min(1.0, min(bounds.size) * (0.42 if len(kinds) == 1 and dx == dz == 0 else 0.2) / model.radius)
        radius = model.radius * scale
        x, z = (
            c + d * min(side / 2 - radius, 6 + radius)
            for c, d, side in zip(bounds.center, (dx, dz), bounds.size, strict=True)
        )
        side, height = _tidy(max(2 * radius, 0.1), max(model.height * scale, 0.1))
        position = (round(x, 1), 0, round(z, 1))
        hint = "ruined " * (kind in place.ruined) + kind.replace("_", " ")
        slots.append(HeroSlot(position=position, size=(side, height, side), role="landmark", hint=hint))
    return tuple(slots)


def _tidy(first: float, second: float) -> tuple[float, float]:
    return round(first, 1), round(second, 1)
