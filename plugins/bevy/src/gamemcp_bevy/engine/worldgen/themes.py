"""What fills a region: for each theme and biome, layers of things from the largest to the smallest."""

from dataclasses import dataclass, replace
from typing import cast, get_args

from gamemcp_bevy.engine.worldgen.vocabulary import Reading, read
from gamemcp_bevy.shared.values.blockout import Biome, HeroSlot, Interior, PropKind, Region, Role, Spec, Theme, Tier

ACCENT_TOPICS = ("season", "state", "kind")
_TREES: dict[Biome, str] = {
    "temperate_forest": "oak oak oak pine pine birch",
    "desert": "cactus cactus cactus boulder palm",
    "tundra": "pine pine pine birch boulder",
    "tropical": "palm palm palm oak",
    "swamp": "willow willow dead_tree",
    "volcanic": "dead_tree dead_tree boulder vent",
    "arctic": "pine pine pine ice",
    "savanna": "acacia acacia acacia boulder",
}
_UNDERGROWTH: dict[Biome, str] = {
    "temperate_forest": "grass grass flower flower bush bush fern mushroom stones",
    "desert": "stones stones grass",
    "tundra": "grass grass bush stones",
    "tropical": "fern fern fern bush flower",
    "swamp": "reeds reeds reeds fern mushroom",
    "volcanic": "stones stones stones grass",
    "arctic": "stones stones grass",
    "savanna": "grass grass grass grass bush",
}
_FERTILITY: dict[Biome, float] = {
    "tropical": 1.6,
    "desert": 0.35,
    "savanna": 0.4,
    "volcanic": 0.6,
    "tundra": 0.7,
    "arctic": 0.7,
}

_KINDS_BY_ROLE: dict[Role, str] = {
    "structure": "house hall church barn windmill tent castle tower lighthouse temple pyramid ruin stone_circle",
    "vegetation": "great_tree oak birch pine palm cactus acacia willow dead_tree bush fern grass flower reeds "
    "mushroom crops",
    "decoration": "stones crystal",
    "lighting": "lamp campfire sconce wall_light brazier",
}
ROLES: dict[str, Role] = dict.fromkeys(get_args(PropKind), "prop")
ROLES |= {kind: role for role, kinds in _KINDS_BY_ROLE.items() for kind in kinds.split()}
LANDMARKS = (
    *("castle", "hall", "church", "barn", "windmill", "tower", "lighthouse", "temple", "pyramid", "stone_circle"),
    *("statue", "fountain", "well", "great_tree", "campfire"),
)
TREES = ("oak", "birch", "pine", "palm", "cactus", "acacia", "willow", "dead_tree")
_SMALL = ("bush", "fern", "grass", "flower", "reeds", "mushroom", "stones", "crystal", "barrel", "crate")
_BY_LAYOUT: dict[str, Theme] = {"structured": "village", "grid": "farm", "radial": "ruins", "organic": "forest"}


@dataclass(frozen=True)
class Layer:
    """Attributes:
    name: Starts the id of each of its slots.
    kinds: Separated by spaces; one that is repeated is picked more often.
    spacing: Metres between things at a density of 1.
    on_streets: It lines the paths and faces them.
    in_pattern: It keeps to the region's rows or rings. Otherwise it grows wild, unless the region is a grid.
        along_walls: It stands with its back to the walls of a room.
    """

    name: str
    tier: Tier
    kinds: str
    spacing: float
    on_streets: bool = False
    in_pattern: bool = False
    along_walls: bool = False

    def kind(self, luck: float) -> PropKind:
        kinds = self.kinds.split()
        return cast("PropKind", kinds[int(luck * len(kinds))])


_BUILT: dict[Theme, tuple[tuple[str, float, bool], ...]] = {
    "village": (("house", 7.6, True), ("lamp", 10, True), ("barrel barrel crate cart haystack fence", 4.5, False)),
    "market": (("stall", 5, True), ("lamp", 10, True), ("barrel crate crate cart", 4, False)),
    "castle": (("lamp", 12, True), ("tent cart barrel crate", 9, False)),
    "farm": (("fence", 12, True), ("crops " * 9 + "haystack", 3.15, False)),
    "camp": (("tent", 6, True), ("barrel crate log", 6, False)),
    "ruins": (("ruin", 9, True), ("column column column boulder", 4.5, False)),
    "graveyard": (("lamp", 12, True), ("dead_tree", 10, False), ("grave", 2.6, False)),
    "rocks": (("boulder", 3.4, False),),
    "lava": (("vent boulder boulder", 6, False),),
    "forest": (("log boulder", 11, False),),
}
_FURNITURE: dict[str, str] = {
    "dungeon": "barrel barrel crate crate chest brazier sarcophagus table column",
    "station": "console console console locker locker tank container container",
    "house": "bookshelf bookshelf table table bed chest barrel",
}
CENTREPIECES: dict[Interior, PropKind] = {"dungeon": "altar", "station": "reactor", "house": "statue"}
_TREE_SPACING: dict[Theme, float] = {
    "forest": 3.0,
    "lake": 4.0,
    "meadow": 8.0,
    "village": 6.0,
    "farm": 16.0,
    "market": 16.0,
}
SETTLED: tuple[Theme, ...] = ("village", "market", "castle", "farm", "camp", "ruins", "graveyard")


def theme_of(region: Region, spec: Spec) -> Theme:
    named: list[Theme] = read(region.id, whole=False).every("theme")
    if spec.interior:
        return region.theme or ("lava" if "lava" in named else "room")
    return region.theme or (named[0] if named else _BY_LAYOUT[region.region_type or spec.layout.style])


def fits_indoors(kind: str) -> bool:
    return kind in ROLES and kind not in (*LANDMARKS, *TREES, "lamp", "crops") and ROLES[kind] != "structure"


def is_ruined(region: Region, words: Reading, hint: str = "") -> bool:
    """`words` are the accents and the style hint, and `hint` a hero slot's."""
    return region.ruined or "ruined" in (*words.every("state"), *read(hint, whole=False).every("state"))


def layers_of(place: Theme | Interior, biome: Biome, words: Reading) -> list[Layer]:
    """The accents and the style hint, in `words`, choose trees, add things and take them away."""
    layers = _indoors(place, words) if place in _FURNITURE else _outdoors(cast("Theme", place), biome, words)
    banned = {meaning.get("kind") for _, meaning in words.ruled_out}
    banned.update(TREES if any(meaning.get("theme") == "forest" for _, meaning in words.ruled_out) else ())
    kept = (replace(layer, kinds=" ".join(k for k in layer.kinds.split() if k not in banned)) for layer in layers)
    return [layer for layer in kept if layer.kinds]


def _indoors(style: str, words: Reading) -> list[Layer]:
    """The middle of a room is left free, so that nothing bars the way from door to door."""
    asked = " ".join(kind for kind in words.every("kind") if fits_indoors(kind))
    return [
        Layer("e", "medium", asked, 4.5, along_walls=True),
        Layer("a", "medium", _FURNITURE[style], 1.3, along_walls=True),
        Layer("u", "decorative", "stones" if style == "dungeon" else "", 3.0),
    ]


def _outdoors(theme: Theme, biome: Biome, words: Reading) -> list[Layer]:
    states, asked = words.every("state"), [kind for kind in words.every("kind") if kind not in LANDMARKS]
    built = [
        Layer(name, "medium", kinds, spacing, on_streets, in_pattern=True)
        for name, (kinds, spacing, on_streets) in zip("abcd", _BUILT.get(theme, ()), strict=False)
    ]
    trees = " ".join(kind for kind in asked if kind in TREES) or _TREES[biome]
    if "dead" in states:
        trees = "dead_tree"
    elif theme == "lake" and biome == "desert":
        trees = "palm"
    fertility = 1.0 if theme == "lake" else _FERTILITY.get(biome, 1.0)
    present = " ".join(layer.kinds for layer in built).split()
    extra = [kind for kind in asked if kind not in (*TREES, *present)]
    plants = _UNDERGROWTH[biome] + {"meadow": " flower" * 3, "lake": " reeds" * 3}.get(theme, "") * (fertility >= 1)
    return [
        Layer("e", "medium", " ".join(kind for kind in extra if kind not in _SMALL), 11),
        *built,
        Layer("t", "medium", trees, _TREE_SPACING.get(theme, 9.0) / fertility**0.5),
        Layer("s", "decorative", " ".join(kind for kind in extra if kind in _SMALL), 3.2),
        Layer("u", "decorative", plants, (1.2 if "overgrown" in states else 2.0) / fertility**0.5),
    ]


def hero_kind(slot: HeroSlot, theme: Theme) -> PropKind:
    """What a hero slot's words ask for or, if they name nothing known, what suits the region."""
    reading = read(f"{slot.role}. {slot.hint}", whole=False)
    named: PropKind | None = reading.last("kind")
    return named or HEROES.get(reading.last("theme", theme), "great_tree")


HEROES: dict[Theme, PropKind] = {
    "village": "hall",
    "market": "fountain",
    "castle": "castle",
    "farm": "barn",
    "camp": "campfire",
    "ruins": "stone_circle",
    "graveyard": "church",
    "lava": "vent",
    "room": "statue",
}
