"""Which of the things that a prompt names are in a world."""

import re
from typing import Any

from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.worldgen import Blockout, Prop
from gamemcp_bevy.engine.worldgen.themes import theme_of
from gamemcp_bevy.engine.worldgen.vocabulary import read

_CHECKED = ("kind", "theme", "biome", "terrain")


def compare(world: World, prompt: str) -> dict[str, Any]:
    """It goes by the props, the blockout and the entities' names, and not by how anything looks."""
    shown = [entity for entity in world.entities.values() if world.is_shown(entity)]
    names = read(" and ".join({re.sub(r"\d+", "", entity.name) for entity in shown}))
    present = {(topic, value) for _, meaning in names.terms for topic, value in meaning.items()}
    present |= {("kind", prop.kind) for entity in shown if (prop := entity.get(Prop))}
    if blockout := world.singleton(Blockout):
        spec = blockout.built
        present |= {("biome", spec.palette.primary_biome), ("terrain", spec.terrain.terrain_type)}
        present |= {("theme", theme_of(region, spec)) for region in spec.regions if region.id in blockout.fillings}
    wanted = read(prompt)
    outcome: dict[str, list[str]] = {"found": [], "missing": [], "not_checked": []}
    for word, meaning in wanted.terms:
        checked = {(topic, value) for topic, value in meaning.items() if topic in _CHECKED}
        outcome["found" if checked & present else "missing" if checked else "not_checked"].append(word)
    for word in wanted.ignored:
        outcome["found" if word in names.ignored or word.removesuffix("s") in names.ignored else "not_checked"].append(
            word
        )
    return {verdict: list(dict.fromkeys(words)) for verdict, words in outcome.items()}
