"""The English words that generation understands. There is no model behind this: only these tables."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from gamemcp_bevy.shared.values.blockout import PropKind

_TABLES: dict[str, dict[Any, str]] = {
    "terrain": {
        "flat": "flat plain level",
        "hills": "hill hilly rolling hillside",
        "mountains": "mountain mountainous alpine peak valley highland volcano",
        "canyon": "canyon gorge ravine",
        "island": "island isle beach coast coastal seaside atoll",
        "plateau": "plateau mesa hilltop clifftop",
    },
    "biome": {
        "temperate_forest": "temperate countryside",
        "desert": "desert dune arid sandy sand oasis egyptian",
        "tundra": "tundra nordic viking taiga moor",
        "tropical": "tropical jungle rainforest pirate",
        "swamp": "swamp swampy marsh bog bayou wetland",
        "volcanic": "volcanic volcano lava ash",
        "arctic": "arctic frozen polar glacier icy snow snowy igloo",
        "savanna": "savanna savannah safari steppe prairie",
    },
    "theme": {
        "village": "village town city hamlet settlement outpost",
        "market": "market marketplace bazaar plaza square",
        "castle": "castle fort fortress citadel stronghold",
        "farm": "farm farmland field farmstead ranch",
        "camp": "camp campsite encampment",
        "ruins": "ruin arena",
        "graveyard": "graveyard cemetery",
        "forest": "forest woods woodland grove jungle rainforest tree orchard",
        "meadow": "meadow clearing garden grassland park glade",
        "rocks": "rock rocky quarry crag",
        "lake": "lake pond oasis lagoon pool",
    },
    "layout": {
        "structured": "street planned medieval",
        "organic": "organic winding scattered natural",
        "radial": "radial circular round concentric arena",
        "grid": "grid orderly row orchard",
    },
    "density": {0.85: "dense thick crowded lush busy bustling packed", 0.25: "sparse empty barren quiet lonely open"},
    "time": {
        0.0: "night midnight moonlit nighttime",
        0.28: "dawn sunrise",
        0.38: "morning",
        0.5: "noon midday day daylight daytime sunny",
        0.6: "afternoon",
        0.72: "sunset dusk evening twilight",
    },
    "season": {
        "summer": "summer",
        "autumn": "autumn autumnal fall",
        "winter": "winter wintry snow snowy",
        "spring": "spring blossom cherry",
    },
    "state": {"ruined": "ruined abandoned derelict", "dead": "dead burnt haunted spooky", "overgrown": "overgrown"},
    "side": {
        **{side: f"{side} {side}ern" for side in ("north", "south", "east", "west")},
        **{
            f"{one}{other}": f"{one}{other} {one}{other}ern {one}_{other} {one}_{other}ern"
            for one in ("north", "south")
            for other in ("east", "west")
        },
    },
    "kind": {kind: kind for kind in get_args(PropKind)}
    | {
        "house": "house cottage hut cabin home igloo building",
        "hall": "hall tavern inn manor town_hall",
        "church": "church chapel cathedral",
        "windmill": "windmill mill",
        "tower": "tower watchtower spire",
        "temple": "temple shrine",
        "stone_circle": "stone_circle henge stonehenge standing_stone",
        "statue": "statue monument",
        "great_tree": "great_tree ancient_tree giant_tree old_tree sacred_tree",
        "crops": "crops crop wheat",
        "lamp": "lamp lantern torch",
        "campfire": "campfire bonfire",
        "column": "column pillar",
        "grave": "grave tombstone gravestone",
        "pine": "pine fir spruce conifer",
        "cactus": "cactus cacti",
        "bush": "bush shrub",
        "flower": "flower wildflower",
        "reeds": "reeds reed",
        "stones": "stones pebble",
    },
}
_FILLERS = (
    "a an and any around at beside by for from in into is its near next of on or over some surrounded that the their "
    "there to under with world scene level map make build create"
)
_NEGATIONS = ("no", "nor", "neither", "without")
_MEANINGS: dict[str, dict[str, Any]] = {}
for _topic, _table in _TABLES.items():
    for _value, _words in _table.items():
        for _word in _words.split():
            _MEANINGS.setdefault(_word, {})[_topic] = _value


@dataclass(frozen=True)
class Reading:
    """Attributes:
    terms: Each word that was understood, in order, with what it says about each topic.
    ruled_out: The same for those after "no" or "without".
    """

    terms: list[tuple[str, dict[str, Any]]]
    ruled_out: list[tuple[str, dict[str, Any]]]
    ignored: list[str]

    def every(self, topic: str) -> list[Any]:
        return list(dict.fromkeys(meaning[topic] for _, meaning in self.terms if topic in meaning))

    def last(self, topic: str, default: Any = None) -> Any:
        """Later words win, so that a style or a variation can be added to a prompt."""
        return next((meaning[topic] for _, meaning in reversed(self.terms) if topic in meaning), default)

    def report(self, topics: tuple[str, ...] = tuple(_TABLES)) -> dict[str, Any]:
        """For a result. A word about none of these topics had no effect, and counts as ignored."""
        understood = {word: "left out" for word, _ in self.ruled_out}
        for word, meaning in self.terms:
            if used := [f"{topic} {value}" for topic, value in meaning.items() if topic in topics]:
                understood[word] = ", ".join(used)
        unused = [word for word, _ in self.terms if word not in understood]
        return {"understood": understood, "ignored": list(dict.fromkeys(self.ignored + unused))}


def read(text: str) -> Reading:
    reading = Reading([], [], [])
    words = deque(re.findall(r"[^\W_]+", text.casefold()))
    negated = False
    while words:
        word = words.popleft()
        if words and (pair := _look_up(f"{word}_{words[0]}")):
            word, meaning = f"{word} {words.popleft()}", pair
        else:
            meaning = {} if word in _FILLERS.split() else _look_up(word)
        if meaning:
            (reading.ruled_out if negated else reading.terms).append((word, meaning))
        elif word not in (*_FILLERS.split(), *_NEGATIONS):
            reading.ignored.append(word)
        is_list_of_unwanted = negated and bool(words) and words[0] == "or"
        negated = word in _NEGATIONS or is_list_of_unwanted or (negated and word in ("a", "an", "any", "the", "or"))
    return reading


def _look_up(word: str) -> dict[str, Any]:
    return next((_MEANINGS[form] for form in _singulars(word) if form in _MEANINGS), {})


def _singulars(word: str) -> Iterator[str]:
    yield from (word, word.removesuffix("s"), re.sub("(?<=[hos])es$", "", word), re.sub("ies$", "y", word))
