"""Which of a model's clips show standing, walking, running and jumping, going by their names."""

import re
from functools import lru_cache

from gamemcp_bevy.engine.world import Entity
from gamemcp_bevy.engine.world.components.characters import is_character
from gamemcp_bevy.engine.world.components.models import Clip, Model, Playing

_WORDS = {
    "idle": ("idle", "stand", "survey", "breath"),
    "walk": ("walk",),
    "run": ("run", "sprint", "jog", "gallop"),
    "jump": ("jump", "fall"),
}
_VARIATIONS = re.compile("back|left|right|strafe|start|land|end|stop|crouch|shoot|attack|carry")
_STAND_INS = {"walk": "run", "run": "walk"}


@lru_cache(maxsize=256)
def movement_clips(clips: tuple[Clip, ...]) -> dict[str, str]:
    """The clip for each of idle, walk, run and jump that has one. Walking and running stand in for each other."""
    found = {}
    for movement, words in _WORDS.items():
        ranked = [
            (rank, bool(_VARIATIONS.search(name)), match.start() > 0, len(name), clip.name)
            for clip in clips
            for name in [_plain(clip.name)]
            for rank, word in enumerate(words)
            if (match := re.search(rf"\b{word}", name))
        ]
        if ranked:
            found[movement] = min(ranked)[-1]
    return {movement: found[other] for movement, other in _STAND_INS.items() if other in found} | found


def resting_clips(entity: Entity) -> Playing | None:
    """What an entity plays while it stands: what it was told to or, for a character, its idle clip."""
    playing, model = entity.get(Playing), entity.get(Model)
    if playing is None and model and is_character(entity) and (idle := movement_clips(model.clips).get("idle")):
        return Playing(clips=(idle,))
    return playing


def _plain(name: str) -> str:
    """ "Armature|FastRun_01" is "fast run 01"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name.rpartition("|")[2]).casefold()
