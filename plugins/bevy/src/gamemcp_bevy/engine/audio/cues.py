"""Short sounds for moments of play."""

from collections.abc import MutableMapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gamemcp_bevy.engine.audio.signals import RATE, Samples, add_at, ping

EXTRAS_KEY = "sounds"
_CUES: dict[str, tuple[str, list[tuple[float, float, float, float]]]] = {
    "chime": ("bell ding notif", [(0, 880, 0.9, 1), (0, 1760, 0.5, 1), (0.12, 1319, 0.9, 1)]),
    "coin": ("pickup collect gem key star", [(0, 988, 0.15, 1), (0.08, 1319, 0.5, 1)]),
    "fanfare": ("achiev win success victory", [(0.11 * i, hz, 0.8, 1) for i, hz in enumerate((523, 659, 784, 1047))]),
    "whoosh": ("teleport portal warp magic", [(0.04 * i, 200 + 70 * i, 0.6, 5) for i in range(5)]),
    "thud": ("door hit impact land boom explo", [(0, 110, 0.35, 0.4), (0, 190, 0.15, 0.5)]),
    "click": ("switch button lever tick", [(0, 2200, 0.03, 0.6), (0.05, 1500, 0.03, 0.6)]),
    "alarm": ("warn error fail hurt damage", [(0.2 * i, hz, 0.4, 1) for i, hz in enumerate((740, 523, 740, 523))]),
    "jump": ("bounce spring boing", [(0, 260, 0.3, 3)]),
}
"""Other words for each, and its notes: start, pitch, length and glide."""


CUE_NAMES = tuple(_CUES)


class Cue(NamedTuple):
    """`name` is a file's path, or text for `nearest_cue`. With no position, it is heard equally everywhere."""

    name: str
    position: tuple[float, float, float] | None = None


def play_cue(extras: MutableMapping[str, Any], name: str, position: tuple[float, float, float] | None = None) -> None:
    """Have the window play a sound once. `extras` are those of the frame in which it starts."""
    extras.setdefault(EXTRAS_KEY, []).append(Cue(name, position))


def nearest_cue(name: str) -> str:
    """The cue for any text, such as "coin pickup"; a chime if no word in it is known."""
    text = name.casefold()
    by_word = (cue for cue, (words, _) in _CUES.items() if any(word in text for word in words.split()))
    return next((cue for cue in _CUES if cue in text), None) or next(by_word, "chime")


@cache
def cue_samples(cue: str) -> Samples:
    notes = _CUES[cue][1]
    track = np.zeros(round(RATE * max(start + seconds for start, _, seconds, _ in notes)) + 1)
    for start, hertz, seconds, glide in notes:
        add_at(track, round(start * RATE), ping(hertz, seconds, glide))
    return np.asarray(0.6 * track / np.abs(track).max())
