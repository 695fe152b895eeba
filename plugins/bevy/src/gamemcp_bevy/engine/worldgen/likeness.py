"""Which of the things that a prompt names are in a world. The plan that it came from counts for nothing."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gamemcp_bevy.engine.geometry.bounds import family_bounds
from gamemcp_bevy.engine.geometry.ground import terrain_at, water_at
from gamemcp_bevy.engine.geometry.relief import terrain_mesh
from gamemcp_bevy.engine.geometry.transforms import transform_points, world_matrix
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.interactions import Door
from gamemcp_bevy.engine.world.components.landscape import Foliage, Sky, Terrain, Water
from gamemcp_bevy.engine.world.components.staging import Light
from gamemcp_bevy.engine.world.components.worldgen import Generated, Lava, Prop, Slab
from gamemcp_bevy.engine.worldgen.findings import Finding
from gamemcp_bevy.engine.worldgen.themes import TREES
from gamemcp_bevy.engine.worldgen.vocabulary import Reading, read

_Fact = tuple[str, Any]
_JUDGED = ("kind", "interior", "rooms", "part", "feature", "theme", "terrain", "season", "biome", "state", "time")
"""A word is judged by the first of these that it is about."""
_SIGNS = {
    "village": (2, "house hall"),
    "market": (1, "stall"),
    "castle": (1, "castle"),
    "farm": (1, "crops barn"),
    "camp": (1, "tent campfire"),
    "ruins": (1, "ruin"),
    "graveyard": (2, "grave"),
    "forest": (3, " ".join((*TREES, "great_tree"))),
    "meadow": (5, "grass flower"),
    "rocks": (2, "boulder"),
}
"""How many of which kinds make a place."""
_FOLIAGE = {"tree": "oak", "rock": "boulder"}
_SOILS = {"sand": "desert", "snow": "arctic"}
_FLAT = 0.02
"""The most that a flat terrain rises, as a share of its width."""


@dataclass
class Likeness:
    found: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    by_name: list[str] = field(default_factory=list)

    def report(self) -> dict[str, list[str]]:
        return {"found": self.found, "missing": self.missing, "not_checked": self.not_checked}

    def findings(self) -> list[Finding]:
        return [Finding("missing", (), f"The prompt says {word!r}, and the world does not.") for word in self.missing]

    def notes(self) -> list[str]:
        notes = {
            "Found only in the name of an entity, whatever it looks like": self.by_name,
            "The score says nothing about these words, so look for them in the picture": self.not_checked,
        }
        return [f"{note}: {', '.join(words)}." for note, words in notes.items() if words]


def compare(world: World, prompt: str, unless: Container[str] = ()) -> Likeness:
    """The words in `unless` are not looked for."""
    shown = [entity for entity in world.entities.values() if world.is_shown(entity)]
    facts, names = set(_facts(world, shown)), _names_given_by_hand(world, shown)
    named = {fact for _, meaning in names.terms for fact in meaning.items()}
    wanted, likeness = read(prompt), Likeness()
    verdicts: dict[str, list[str]] = {}
    for index, (word, _) in enumerate(wanted.terms):
        if (fact := _fact_asked(wanted, index)) is None:
            verdicts[word] = likeness.not_checked
        else:
            verdicts[word] = likeness.found if fact in facts or fact in named else likeness.missing
            likeness.by_name += [word] if fact in named - facts and word not in likeness.by_name else []
    for word, meaning in wanted.ruled_out:
        topic = next((topic for topic in _JUDGED if topic in meaning), None)
        is_there = topic and (topic, meaning[topic]) in facts | named
        verdicts[f"no {word}"] = likeness.missing if is_there else likeness.found if topic else likeness.not_checked
    for word in dict.fromkeys(wanted.ignored):
        is_named = word in names.ignored or word.removesuffix("s") in names.ignored
        verdicts[word] = likeness.found if is_named else likeness.not_checked
        likeness.by_name += [word] * is_named
    for word, verdict in verdicts.items():
        (likeness.not_checked if word in unless else verdict).append(word)
    return likeness


def _fact_asked(wanted: Reading, index: int) -> _Fact | None:
    meaning = wanted.terms[index][1]
    topic = next((topic for topic in _JUDGED if topic in meaning), None)
    if topic is None or meaning[topic] == "overgrown":
        return None
    if meaning[topic] == "ruined" and (subject := wanted.subject_of(index)):
        return "ruined", subject.get("kind") or subject["theme"]
    if topic == "time":
        return topic, "night" if meaning[topic] == 0 else "day" if 0.3 < meaning[topic] < 0.7 else "sunset"
    return topic, meaning[topic]


def _names_given_by_hand(world: World, shown: list[Entity]) -> Reading:
    """Generated names come from the plan: the lamp of a castle is not a castle."""
    own = (e for e in shown if e.components.keys().isdisjoint((Generated.key, Prop.key, Slab.key, Lava.key)))
    by_stem = {re.sub(r"\d+", "", entity.name): entity for entity in own if not entity.name.startswith("blockout_")}
    return read(" and ".join(stem for stem, entity in by_stem.items() if family_bounds(world, entity)), whole=False)


def _facts(world: World, shown: list[Entity]) -> Iterator[_Fact]:
    yield from _prop_facts(shown)
    yield from _interior_facts(shown)
    for entity in shown:
        if terrain := entity.get(Terrain):
            yield from _land_facts(world, entity, terrain)
        if entity.get(Lava):
            yield "theme", "lava"
        if entity.get(Water) and not world.having(Terrain):
            yield "theme", "lake"
    sky = world.singleton(Sky)
    yield "time", sky.preset if sky and sky.preset in ("night", "sunset") else "day"


def _prop_facts(shown: list[Entity]) -> Iterator[_Fact]:
    props = [prop for entity in shown if (prop := entity.get(Prop))]
    kinds: Counter[str] = Counter(prop.kind for prop in props)
    for plants in filter(None, (entity.get(Foliage) for entity in shown)):
        kinds[_FOLIAGE.get(plants.foliage_type, plants.foliage_type)] += round(plants.most_plants)
    ruined: set[str] = {prop.kind for prop in props if prop.ruined}
    kinds.update(ruin=len(ruined), lamp=kinds["sconce"] + kinds["wall_light"])
    yield from (("kind", kind) for kind in +kinds)
    yield from (("ruined", kind) for kind in ruined)
    for theme, (least, signs) in _SIGNS.items():
        if sum(kinds[kind] for kind in signs.split()) >= least:
            yield "theme", theme
            if not ruined.isdisjoint(signs.split()) or theme == "ruins":
                yield "ruined", theme
    yield from (("state", state) for state, kind in (("ruined", "ruin"), ("dead", "dead_tree")) if kinds[kind])
    # One palm does not make the tropics.
    for topic in ("biome", "season"):
        counts = Counter(getattr(prop, topic) for prop in props)
        yield from ((topic, value) for value, count in counts.items() if count >= len(props) / 4)
    if any(prop.biome == "arctic" for prop in props):
        yield "season", "winter"


def _interior_facts(shown: list[Entity]) -> Iterator[_Fact]:
    slabs = [(entity.name, slab) for entity in shown if (slab := entity.get(Slab))]
    floors = [name for name, slab in slabs if slab.part == "floor"]
    rooms = sum(not name.startswith("blockout_corridor_") for name in floors)
    walled = {slab.style for _, slab in slabs if slab.part == "wall" and floors}
    yield from (("interior", style) for style in walled)
    parts = {
        "room": walled and rooms,
        "indoors": walled,
        "corridor": walled and len(floors) > rooms,
        "door": any(entity.get(Door) for entity in shown),
        "light": any(entity.get(Light) for entity in shown),
    }
    yield from (("part", part) for part, is_there in parts.items() if is_there)
    yield "rooms", rooms


def _land_facts(world: World, entity: Entity, terrain: Terrain) -> Iterator[_Fact]:
    points = transform_points(world_matrix(world, entity), terrain_mesh(terrain).positions)
    flooded = (water_at(world, points[:, ::2]).height > points[:, 1]).reshape(terrain.resolution, -1)
    rim = np.concatenate([flooded[0], flooded[-1], flooded[:, 0], flooded[:, -1]])
    if rim.mean() > 0.9 and not flooded.all():
        yield "terrain", "island"
    if np.ptp(points[:, 1]) <= _FLAT * max(terrain.size) or terrain.noise_type == "flat":
        yield "terrain", "flat"
    elif terrain.landform != "island":
        yield "terrain", terrain.landform
    if terrain.volcano:
        yield "feature", "volcano"
    if terrain.material in _SOILS:
        yield "biome", _SOILS[terrain.material]
    if terrain.material == "snow":
        yield "season", "winter"
    for pool, water in world.having(Water):
        x, y, z = world_matrix(world, pool)[:3, 3]
        is_a_sea = water.size[0] >= terrain.size[0] and rim.mean() > 0.9
        around = np.stack(np.meshgrid(*[np.linspace(-0.45, 0.45, 7)] * 2), axis=-1) * water.size + (x, z)
        if world.is_shown(pool) and not is_a_sea and (terrain_at(world, around).height < y).any():
            yield "theme", "lake"
