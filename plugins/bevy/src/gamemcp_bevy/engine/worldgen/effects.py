"""What the words of a prompt did to its plan, found by looking at the plan."""

from collections.abc import Iterator
from typing import Any

from gamemcp_bevy.engine.worldgen.planning import sides_kept
from gamemcp_bevy.engine.worldgen.themes import TREES, hero_kind, is_ruined, layers_of, theme_of
from gamemcp_bevy.engine.worldgen.vocabulary import Reading, read
from gamemcp_bevy.shared.values.blockout import RUINABLE, Spec


def effects(words: Reading, spec: Spec) -> dict[str, Any]:
    """A word is ignored if it is unknown, if a later one overruled it, or if the plan has no place for it."""
    facts = {*_facts(spec), *(("side", side) for side in sides_kept(words, spec))}
    understood: dict[str, str] = {}
    for word, meaning in words.ruled_out:
        if facts.isdisjoint(meaning.items()):
            understood[word] = "left out"
    for index, (word, meaning) in enumerate(words.terms):
        subject = words.subject_of(index) if meaning.get("state") == "ruined" else None
        is_idle = subject and ("ruined", subject.get("kind") or subject["theme"]) not in facts
        if not is_idle and (
            used := [f"{topic} {value}" for topic, value in meaning.items() if (topic, value) in facts]
        ):
            understood[word] = ", ".join(used)
    return words.report_of(understood)


def _facts(spec: Spec) -> Iterator[tuple[str, Any]]:
    accents = read(". ".join(spec.palette.accent_elements), whole=False)
    yield "density", spec.layout.density
    for region in spec.regions:
        theme = theme_of(region, spec)
        layers = layers_of(spec.interior or theme, spec.palette.primary_biome, accents)
        kinds = {kind for layer in layers for kind in layer.kinds.split()}
        ruined = kinds & RUINABLE if region.ruined or "ruined" in accents.every("state") else set()
        for slot in region.hero_slots:
            kinds.add(kind := hero_kind(slot, theme))
            ruined.update([kind] if kind in RUINABLE and is_ruined(region, accents, slot.hint) else [])
        yield from (("kind", kind) for kind in kinds)
        if theme != "forest" or not kinds.isdisjoint(TREES):
            yield "theme", theme
        if ruined or theme == "ruins":
            yield from (("ruined", subject) for subject in (theme, *ruined))
            yield from (("state", "ruined"), ("theme", "ruins"), ("kind", "ruin"))
        if "dead_tree" in kinds:
            yield "state", "dead"
    if spec.interior:
        yield from (("interior", spec.interior), ("rooms", len(spec.regions)), ("kind", "lamp"))
        joined = ("corridor", "door") if spec.paths else ()
        yield from (("part", part) for part in ("indoors", "room", "light", *joined))
        return
    yield from (("terrain", spec.terrain.terrain_type), ("biome", spec.palette.primary_biome))
    yield from (("layout", spec.layout.style), ("time", spec.palette.time_of_day))
    yield "season", accents.last("season", "summer")
    if "overgrown" in accents.every("state"):
        yield "state", "overgrown"
    if spec.terrain.volcano:
        yield from (("feature", "volcano"), ("theme", "lava"))
