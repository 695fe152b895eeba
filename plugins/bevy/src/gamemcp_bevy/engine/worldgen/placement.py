"""Fills a region in three tiers: its hero slots, then buildings, trees and props, then small decoration.

Every place has a slot id and its own luck, both relative to the region's middle. So a region that is moved or resized
keeps its pattern, and a slot that was edited by hand can be left alone.
"""

import math
from collections import deque
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.noise import chance, fractal
from gamemcp_bevy.engine.geometry.props import model_of
from gamemcp_bevy.engine.geometry.props.houses import PLAIN_VARIANTS
from gamemcp_bevy.engine.geometry.raster import Ints
from gamemcp_bevy.engine.world import Transform
from gamemcp_bevy.engine.world.components.worldgen import Footpath, Prop
from gamemcp_bevy.engine.worldgen.footpaths import footpath_to
from gamemcp_bevy.engine.worldgen.interiors import WALL, floor_of
from gamemcp_bevy.engine.worldgen.roads import gate_of, seed_for, slot_radius
from gamemcp_bevy.engine.worldgen.site import FAR, Plot, Site, Survey, plot_for
from gamemcp_bevy.engine.worldgen.themes import (
    LANDMARKS,
    ROLES,
    Layer,
    hero_kind,
    is_ruined,
    layers_of,
    theme_of,
)
from gamemcp_bevy.engine.worldgen.vocabulary import read
from gamemcp_bevy.shared.values.blockout import RUINABLE, VARIANTS, LayoutStyle, Region, Spec, Tier

HINT_TOPICS = ("theme", "biome", "season", "state", "density", "kind")
_STEEPEST_BUILT, _STEEPEST_NATURAL = 16, 36
_NATURAL = {kind for kind, role in ROLES.items() if role in ("vegetation", "decoration")} - {"crops"}
_NATURAL |= {"boulder", "ice"}
_PATH_MARGIN = 0.15
_STREET_PITCH = 1.25
_CLUMP_PITCH = {"medium": 2.3, "decorative": 0.95}
"""Metres between the plants of a clump."""
_CLUMP_SIZE = {"medium": 15.0, "decorative": 6.0}
_HOUSE_BUILDS = 32
_SETBACKS = np.arange(2, 4.6, 0.2)
"""Metres from the end of a lane to the middle of its house. The first that fits is taken."""
_WAY_THROUGH = 1.6
"""Metres that furniture leaves free across a room."""
_NUDGES = [(r * math.sin(a), r * math.cos(a)) for r in np.arange(1, 13) for a in np.arange(12) * math.tau / 12]
_prop = lru_cache(maxsize=1024)(Prop)


@dataclass(frozen=True)
class Placement:
    slot: str
    tier: Tier
    prop: Prop
    transform: Transform
    footpath: Footpath | None = None


class _Spot(NamedTuple):
    """A place on offer. The last three are its luck, from 0 to 1."""

    number: float
    x: float
    z: float
    height: float
    slope: float
    verge: float
    bearing: float
    yaw: float
    kind: float
    variant: float
    size: float


class Filler:
    """Attributes:
    crowded_out: The hints of the hero slots for which there was no room.
    """

    def __init__(self, site: Site, spec: Spec, region: Region, style_hint: str, skipped: Set[str]) -> None:
        self.crowded_out: list[str] = []
        if spec.interior:
            region = region.model_copy(update={"bounds": floor_of(region.bounds)})
        self._site, self._spec, self._region, self._skipped = site, spec, region, skipped
        self._seed = seed_for(spec.seed, region.id)
        self._pattern = region.region_type or spec.layout.style
        self._regularity = spec.layout.regularity
        hint = read(style_hint, whole=False)
        self._words = read(". ".join([*spec.palette.accent_elements, style_hint]), whole=False)
        self._theme = hint.last("theme", theme_of(region, spec))
        self._biome = hint.last("biome", spec.palette.primary_biome)
        self._season = self._words.last("season", "summer")
        self._density = hint.last("density", spec.layout.density if region.density is None else region.density)
        self._asked_heroes = [kind for kind in hint.every("kind") if kind in LANDMARKS]

    def heroes(self) -> Iterator[Placement]:
        for index, slot in enumerate(self._region.hero_slots):
            prop = self._prop(hero_kind(slot, self._theme), index, slot.hint)
            model = model_of(prop)
            scale = min(slot_radius(slot) / model.radius, slot.size[1] / model_of(prop.changed(ruined=False)).height)
            gate = gate_of(self._spec, self._region, slot)
            yield from self._hero(f"h{index}", prop, slot.position[::2], scale, gate)
        for kind in self._asked_heroes:
            if all(hero_kind(slot, self._theme) != kind for slot in self._region.hero_slots):
                prop = self._prop(kind, 0)
                scale = min(1.0, 0.3 * min(self._region.bounds.size) / model_of(prop).radius)
                yield from self._hero(f"h{kind}", prop, self._region.bounds.center, scale)

    def rest(self) -> Iterator[Placement]:
        for layer in layers_of(self._spec.interior or self._theme, self._biome, self._words):
            share = self._region.medium_density if layer.tier == "medium" else self._region.decorative_density
            yield from self._layer(layer, min(1.0, 2 * share * self._density))

    def _prop(self, kind: str, variant: int, hint: str = "") -> Prop:
        """Only houses have many builds: each build of a tree would be one more mesh to draw."""
        ruined = kind in RUINABLE and is_ruined(self._region, self._words, hint)
        variant %= _HOUSE_BUILDS if kind == "house" else PLAIN_VARIANTS
        return _prop(kind=kind, biome=self._biome, season=self._season, variant=variant, ruined=ruined)

    def _hero(
        self, slot: str, prop: Prop, wanted: tuple[float, ...], scale: float, gate: Floats | None = None
    ) -> Iterator[Placement]:
        """At its slot or, if that is taken, as near as there is room. It faces its gate, or else the nearest path."""
        if slot in self._skipped:
            return
        model = model_of(prop)
        points = np.add(wanted, [(0, 0), *_NUDGES])
        found = self._site.survey(points)
        for (x, z), height, _, verge, bearing in zip(points.tolist(), *found, strict=True):
            plot = Plot(x, z, model.radius * scale, model.foot_radius * scale)
            # The end of a path may touch it: that is where the path leads.
            if not math.isnan(height) and (verge > plot.foot_radius or (x, z) == wanted) and self._site.is_free(plot):
                yaw = bearing if gate is None else math.degrees(math.atan2(gate[0] - x, gate[1] - z))
                standing = _standing(x, height, z, yaw, scale)
                footpath, paved = footpath_to(self._site, model, standing, None) or (None, [])
                for taken in (plot, *paved):
                    self._site.take(taken)
                yield Placement(slot, "hero", prop, standing, footpath)
                return
        self.crowded_out.append(prop.kind)

    def _layer(self, layer: Layer, density: float) -> Iterator[Placement]:
        width, depth = self._region.bounds.size
        quota = round(density * width * depth / layer.spacing**2) if layer.on_streets else math.inf
        builds: deque[int] = deque(maxlen=_HOUSE_BUILDS - 8)  # Of the latest houses, which the next is not to repeat.
        latest = None
        for spot in self._spots_for(layer, density):
            if quota <= 0:
                return
            slot = f"{layer.name}{int(spot.number)}"
            if slot == latest:
                continue
            prop = self._prop(layer.kind(spot.kind), int(spot.variant * VARIANTS))
            while prop.kind == "house" and prop.variant in builds:
                prop = self._prop("house", prop.variant + 1)
            model, scale = model_of(prop), round(0.8 + 0.45 * spot.size, 2) if prop.kind in _NATURAL else 1.0
            plot = plot_for(prop, spot.x, spot.z, scale)
            fits = (
                spot.slope <= (_STEEPEST_NATURAL if prop.kind in _NATURAL else _STEEPEST_BUILT)
                and spot.verge >= max(plot.foot_radius, plot.radius * 0.6) + _PATH_MARGIN
                and self._is_inside(plot)
                and self._site.is_free(plot, low=layer.tier == "decorative")
            )
            if slot in self._skipped:
                quota, latest = quota - 1, slot
                builds.append(prop.variant)
                if fits:  # It was deleted or moved, and no neighbour is to take its place.
                    self._site.take(plot)
            elif fits and (prop.kind != "lamp" or self._site.claim_light(spot.x, spot.z)):
                if model.door and not self._has_a_way(spot, plot):
                    continue
                standing = _standing(spot.x, spot.height, spot.z, spot.yaw, scale)
                footpath, paved = footpath_to(self._site, model, standing, (spot.verge, spot.bearing)) or (None, [])
                quota, latest = quota - 1, slot
                builds.append(prop.variant)
                for taken in (plot, *paved):
                    self._site.take(taken)
                yield Placement(slot, layer.tier, prop, standing, footpath)

    def _has_a_way(self, spot: _Spot, plot: Plot) -> bool:
        """Whether a footpath could join a house here to its road, if it has one."""
        if spot.verge >= FAR or self._pattern == "radial":
            return True
        x, z = math.sin(math.radians(spot.bearing)), math.cos(math.radians(spot.bearing))
        steps = range(math.ceil(plot.radius), math.ceil(spot.verge) + 1)
        return all(self._site.is_free(Plot(spot.x + x * n, spot.z + z * n, 0.8, 0.8), low=True) for n in steps)

    def _spots_for(self, layer: Layer, density: float) -> Iterator[_Spot]:
        if layer.along_walls:
            yield from self._along_walls(layer, density)
        elif not layer.on_streets:
            yield from self._in_the_open(layer, density)
        else:
            if layer.kind(0) == "house":
                yield from self._at_dead_ends(layer)
            yield from self._along_streets(layer)

    def _in_the_open(self, layer: Layer, density: float) -> Iterator[_Spot]:
        seed = seed_for(self._seed, layer.name)
        in_pattern = layer.in_pattern or (self._pattern == "grid" and layer.tier == "medium")
        pattern = self._pattern if in_pattern else "organic"
        if not in_pattern and not _NATURAL.isdisjoint(layer.kinds.split()):
            return self._in_clumps(layer, density)
        slots, offsets = _lattice(pattern, layer.spacing, self._region.bounds.size, seed, self._regularity)
        # Thinned in patches, as fields are.
        rank = np.clip(chance(seed, slots, 0) - 0.7 * fractal(seed, offsets[:, 0] / 12, offsets[:, 1] / 12, 1), 0, 0.99)
        slots, offsets = slots[rank < density], offsets[rank < density]
        turns = {"grid": np.zeros(len(slots)), "radial": np.degrees(np.arctan2(*-offsets.T))}
        yaw = turns.get(pattern, 360 * chance(seed, slots, 1))
        points = offsets + self._region.bounds.center
        return _spots(slots, points, self._site.survey(points), yaw, _luck(seed, slots), np.arange(len(slots)))

    def _in_clumps(self, layer: Layer, density: float) -> Iterator[_Spot]:
        """As many plants as the spacing gives, but close together, of one kind, and smaller towards a clump's edge."""
        seed, size = seed_for(self._seed, layer.name), _CLUMP_SIZE[layer.tier]
        pitch = min(layer.spacing, _CLUMP_PITCH[layer.tier])
        slots, offsets = _lattice("organic", pitch, self._region.bounds.size, seed, self._regularity)
        share = density * (pitch / layer.spacing) ** 2 * (1.7 if layer.tier == "medium" else 1.0)
        x, z = offsets.T / size
        rank = fractal(seed, 1.6 * x, 1.6 * z, 1) + 0.16 * chance(seed, slots, 0)
        kept = np.argsort(rank, kind="stable")[: round(share * len(slots))]
        slots, offsets, points = slots[kept], offsets[kept], offsets[kept] + self._region.bounds.center
        yaw = 360 * chance(seed, slots, 1)
        clump = chance(seed, *np.floor(offsets.T / (0.6 * size)))
        kind = np.where(chance(seed, slots, 5) < 0.7, clump, chance(seed, slots, 2))
        girth = 0.5 * chance(seed, slots, 4) + np.linspace(0.5, 0, len(slots))
        luck = (kind, chance(seed, slots, 3), girth)
        return _spots(slots, points, self._site.survey(points), yaw, luck, np.arange(len(slots)))

    def _along_walls(self, layer: Layer, density: float) -> Iterator[_Spot]:
        """Each stands as far from its wall as its own size asks."""
        seed, half = seed_for(self._seed, layer.name), np.divide(self._region.bounds.size, 2)
        for wall, yaw in enumerate((0, 90, 180, 270)):
            inwards = np.array((math.sin(math.radians(yaw)), math.cos(math.radians(yaw))))
            length, depth = half[::-1] if wall % 2 else half
            steps = np.arange(-int(length / layer.spacing), int(length / layer.spacing) + 1)
            slots = 4 * (2 * np.abs(steps) - (steps < 0)) + wall
            luck = _luck(seed, slots)
            props = (self._prop(layer.kind(k), int(v * VARIANTS)) for k, v in zip(*luck[:2], strict=True))
            girth = np.array([model_of(prop).radius * (1.25 if prop.kind in _NATURAL else 1) for prop in props])
            offsets = np.outer(steps * layer.spacing, inwards[::-1]) + np.outer(
                girth + WALL / 2 + 0.03 - depth, inwards
            )
            fits = WALL / 2 + 2 * girth + _WAY_THROUGH / 2 <= depth - self._middle_taken()
            order = np.flatnonzero(fits & (chance(seed, slots, 0) < 1.6 * density))
            points = offsets + self._region.bounds.center
            yield from _spots(slots, points, self._site.survey(points), np.full(len(slots), yaw), luck, order)

    def _middle_taken(self) -> float:
        """How far from the middle of a room its heroes or its lava reach, with the way round them."""
        if self._theme == "lava":
            return math.inf
        middle, slots = self._region.bounds.center, self._region.hero_slots
        reaches = (math.dist(slot.position[::2], middle) + slot_radius(slot) + _WAY_THROUGH / 2 for slot in slots)
        return max(reaches, default=0)

    def _at_dead_ends(self, layer: Layer) -> Iterator[_Spot]:
        """A house closes each lane, with its door to it."""
        seed = seed_for(self._seed, layer.name)
        for end, heading, half_width in self._site.dead_ends():
            if self._region.bounds.holds(*end):
                # Its number is that of its side, so that it keeps it when the region moves.
                slots = np.full(len(_SETBACKS), -1 - round(math.atan2(*heading) / math.tau * 8) % 8)
                points = end + np.outer(half_width + _SETBACKS, heading)
                yaw = np.full(len(slots), math.degrees(math.atan2(*-heading)))
                order = np.arange(len(slots))
                yield from _spots(slots, points, self._site.survey(points), yaw, _luck(seed, slots), order)

    def _along_streets(self, layer: Layer) -> Iterator[_Spot]:
        """Many more places than are needed, the best first."""
        seed = seed_for(self._seed, layer.name)
        slots, offsets = _lattice("grid", _STREET_PITCH, self._region.bounds.size, seed, 1)
        points = offsets + self._region.bounds.center
        found, from_middle = self._site.survey(points), np.hypot(*offsets.T)
        by_a_street = (found.verge < FAR) & (self._pattern != "radial")
        # Buildings crowd round the middle, while small things are spread along the streets.
        delay = 0.15 * from_middle if ROLES[layer.kind(0)] == "structure" else 2 * chance(seed, slots, 0)
        order = np.argsort(np.where(by_a_street, found.verge + delay, FAR + from_middle), kind="stable")
        yaw = np.where(by_a_street, found.bearing, np.degrees(np.arctan2(*-offsets.T)))
        askew = 30 * (1 - self._regularity) * (chance(seed, slots, 1) - 0.5)
        yaw = np.round(yaw / 90) * 90 if self._pattern == "grid" else yaw + askew
        return _spots(slots, points, found, yaw, _luck(seed, slots), order)

    def _is_inside(self, plot: Plot) -> bool:
        (x, z), (width, depth) = self._region.bounds.center, self._region.bounds.size
        margin = plot.foot_radius * 0.75
        return abs(plot.x - x) + margin <= width / 2 and abs(plot.z - z) + margin <= depth / 2


def _luck(seed: int, slots: Ints) -> tuple[Floats, ...]:
    return tuple(chance(seed, slots, draw) for draw in (2, 3, 4))


def _spots(
    slots: Ints, points: Floats, found: Survey, yaw: Floats, luck: tuple[Floats, ...], order: Ints
) -> Iterator[_Spot]:
    """Those on dry ground, in that order."""
    rows = np.column_stack([slots, points, *found, yaw, *luck])
    return map(_Spot._make, rows[order[~np.isnan(found.height[order])]].tolist())


def _standing(x: float, y: float, z: float, yaw: float, scale: float) -> Transform:
    position = (round(x, 3), round(y, 3), round(z, 3))
    return Transform(position=position, rotation_degrees=(0, round(yaw, 1), 0), scale=(round(scale, 4),) * 3)


def _lattice(
    pattern: LayoutStyle, pitch: float, size: tuple[float, float], seed: int, regularity: float
) -> tuple[Ints, Floats]:
    """Slot numbers, and offsets from the middle, that do not depend on the size."""
    half = np.array(size) / 2
    if pattern == "radial":
        rings = np.arange(1, int(np.hypot(*half) / pitch) + 1)
        ring = np.repeat(rings, 6 * rings)
        slots = np.arange(len(ring))
        angle = math.tau * (slots - 3 * ring * (ring - 1)) / (6 * ring)
        offsets = pitch * ring[:, None] * np.stack([np.sin(angle), np.cos(angle)], axis=1)
    else:
        columns, rows = (half / pitch).astype(int) + 1
        i, j = (axis.ravel() for axis in np.meshgrid(np.arange(-columns, columns + 1), np.arange(-rows, rows + 1)))
        # Whole numbers folded onto the natural ones, then paired.
        a, b = (2 * np.abs(n) - (n < 0) for n in (i, j))
        slots = np.where(a >= b, a * a + a + b, a + b * b)
        offsets = pitch * np.stack([i, j], axis=1)
    looseness = {"grid": 0.0, "organic": 1 - regularity / 2}.get(pattern, (1 - regularity) / 2)
    offsets = offsets + pitch * looseness * (np.stack([chance(seed, slots, 6), chance(seed, slots, 7)], axis=1) - 0.5)
    inside = (np.abs(offsets) <= half).all(axis=1)
    return slots[inside], offsets[inside]
