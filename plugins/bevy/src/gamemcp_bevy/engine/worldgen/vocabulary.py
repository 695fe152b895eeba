"""The English words that generation understands. There is no model behind this: only these tables."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from gamemcp_bevy.shared.values.blockout import MAX_REGIONS, PropKind

_TABLES: dict[str, dict[Any, str]] = {
    "terrain": {
        "flat": "flat plain level",
        "hills": "hill hilly rolling hillside",
        "mountains": "mountain mountainous alpine peak valley highland",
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
        "volcanic": "volcanic ash",
        "arctic": "arctic frozen polar glacier icy snow snowy igloo",
        "savanna": "savanna savannah safari steppe prairie",
    },
    "feature": {"volcano": "volcano volcanic caldera"},
    "interior": {
        "dungeon": "dungeon crypt catacomb tomb cellar prison",
        "station": "space_station space_ship spaceship starship spacecraft laboratory lab bunker",
        "house": "mansion",
    },
    "part": {
        "indoors": "interior inside indoor",
        "room": "room chamber",
        "corridor": "corridor hallway passage passageway",
        "door": "door doorway",
        "light": "light lit",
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
        "lava": "lava magma lava_lake lava_pool lava_field lava_flow",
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
        "lamp": "lamp lantern torch sconce wall_light",
        "sconce": "",
        "wall_light": "",
        "chest": "chest treasure treasure_chest",
        "bookshelf": "bookshelf bookshelves bookcase",
        "sarcophagus": "sarcophagus sarcophagi coffin",
        "console": "console computer terminal",
        "tank": "storage_tank vat",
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
    "a an and any at by for from in into is its of on or some that the their there to with world scene level map make "
    "build create"
)
_NUMBERS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10}
_NUMBERS |= {"one": 1} | {str(n): n for n in range(1, MAX_REGIONS + 1)}
_INTERIORS = {
    **dict.fromkeys(("castle", "temple", "church", "tower", "pyramid"), "dungeon"),
    **dict.fromkeys(("house", "hall"), "house"),
}
"""What a building is like inside."""
_BUILDINGS = (*_INTERIORS, "barn", "windmill", "lighthouse")
_ONE_AT_A_TIME = ("terrain", "biome", "theme", "layout", "density", "time", "season")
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

    def subject_of(self, index: int) -> dict[str, Any] | None:
        """The meaning of the place or thing that an adjective comes before. With none, it is about everything."""
        return next((meaning for _, meaning in self.terms[index + 1 :] if meaning.keys() & {"theme", "kind"}), None)

    @property
    def interior(self) -> Any:
        """The style of the interior that is asked for. "A village with a dungeon" is a village."""
        if "indoors" not in self.every("part"):
            for _, meaning in self.terms:
                if "interior" in meaning or meaning.get("part") in ("room", "corridor"):
                    break
                is_a_place = meaning.keys() & {"terrain", "feature", "theme"} or meaning.get("kind") in _BUILDINGS
                if is_a_place and not ("interior" in self.topics and meaning.get("theme") in ("castle", "lava")):
                    return None
            else:
                return None
        return self.last("interior", "dungeon")

    @property
    def topics(self) -> set[str]:
        return {topic for _, meaning in self.terms for topic in meaning}

    def report(self, topics: tuple[str, ...]) -> dict[str, Any]:
        """For a hint or accents. A word that is about none of these topics, or is overruled, had no effect."""
        understood = {
            word: "left out"
            for word, meaning in self.ruled_out
            if "kind" in meaning or meaning.get("theme") == "forest"
        }
        for word, meaning in self.terms:
            standing = {t: v for t, v in meaning.items() if t not in _ONE_AT_A_TIME or v == self.last(t)}
            if used := [f"{topic} {value}" for topic, value in standing.items() if topic in topics]:
                understood[word] = ", ".join(used)
        return self.report_of(understood)

    def report_of(self, understood: dict[str, str]) -> dict[str, Any]:
        unused = [word for word, _ in self.terms if word not in understood]
        unused += [f"no {word}" for word, _ in self.ruled_out if understood.get(word) != "left out"]
        return {"understood": understood, "ignored": list(dict.fromkeys(self.ignored + unused))}


def read(text: str, *, whole: bool = True) -> Reading:
    """`whole` is for a whole prompt, in which words change one another's sense."""
    reading = Reading([], [], [])
    words = deque(re.findall(r"[^\W_]+", text.casefold()))
    negated = False
    before: dict[str, Any] = {}
    meaning: dict[str, Any]
    while words:
        word = words.popleft()
        if word in ("ruin", "ruins") and not negated and (list(words)[:1] == ["of"] or _is_built(before)):
            # "Castle ruins" and "the ruins of a castle" are a ruined castle.
            reading.terms.insert(len(reading.terms) - _is_built(before), (word, {"state": "ruined"}))
            before = {}
            continue
        if word in _NUMBERS and words and _look_up(words[0]).get("part") == "room":
            meaning = {"rooms": _NUMBERS[word]}
        elif words and (pair := _look_up(f"{word}_{words[0]}")):
            word, meaning = f"{word} {words.popleft()}", pair
        else:
            meaning = {} if word in _FILLERS.split() else _look_up(word)
        if meaning:
            (reading.ruled_out if negated else reading.terms).append((word, dict(meaning)))
        elif word not in (*_FILLERS.split(), *_NEGATIONS):
            reading.ignored.append(word)
        before = {} if negated else meaning
        is_list_of_unwanted = negated and bool(words) and words[0] == "or"
        negated = word in _NEGATIONS or is_list_of_unwanted or (negated and word in ("a", "an", "any", "the", "or"))
    if whole and reading.interior:
        for index, (word, meaning) in enumerate(reading.terms):
            if style := _INTERIORS.get(meaning.get("kind", "")):
                reading.terms[index] = (word, {"interior": style})
    return reading


def _is_built(meaning: dict[str, Any]) -> bool:
    return meaning.get("kind") in _BUILDINGS or meaning.get("theme") in ("village", "castle", "farm")


def _look_up(word: str) -> dict[str, Any]:
    return next((_MEANINGS[form] for form in _singulars(word) if form in _MEANINGS), {})


def _singulars(word: str) -> Iterator[str]:
    yield from (word, word.removesuffix("s"), re.sub("(?<=[hos])es$", "", word), re.sub("ies$", "y", word))
