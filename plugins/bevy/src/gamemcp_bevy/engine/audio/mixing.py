"""What a listener hears of a world, and how loud in each ear."""

import heapq
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gamemcp_bevy.engine.audio.synthesis import Sound
from gamemcp_bevy.engine.geometry.behaviors import is_posed_shown, posed_matrix
from gamemcp_bevy.engine.geometry.cameras import axes
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.sounds import Ambience, Emitters
from gamemcp_bevy.engine.world.components.staging import Camera

MOST_EMITTERS_HEARD = 16
_WIDEST_PAN = 0.85
"""Even a sound straight to one side reaches the other ear."""


class Voice(NamedTuple):
    """A loop that is playing. An ambient one has different samples for each ear."""

    name: str
    sound: Sound
    is_ambient: bool


Gains = tuple[float, float]
"""Left and right."""


def master_volume(world: World) -> float:
    return (world.singleton(Ambience) or Ambience()).master_volume


def gains_at(listener: Camera, position: ArrayLike, radius: float, volume: float) -> Gains:
    offset = np.subtract(position, listener.position)
    distance = float(np.linalg.norm(offset))
    if distance >= radius:
        return 0.0, 0.0
    level = volume * (1 - distance / radius) ** 1.5
    # Within half a metre, a sound moves to the middle rather than jumping from ear to ear.
    rightward = float(offset @ axes(listener)[0]) / max(distance, 0.5)
    angle = (1 + _WIDEST_PAN * rightward) * math.pi / 4
    return level * math.cos(angle), level * math.sin(angle)


def heard(world: World, listener: Camera, moved: Mapping[str, Entity]) -> dict[Voice, Gains]:
    """The ambience and the loudest emitters. A hidden entity is silent, and a copy that play has made sounds too."""
    ambience = world.singleton(Ambience) or Ambience()
    emitters = {}
    copies = [(e, held) for name, e in moved.items() if name not in world.entities and (held := e.get(Emitters))]
    for entity, attached in [*world.having(Emitters), *copies]:
        if is_posed_shown(world, moved, entity.name):
            position = posed_matrix(world, moved, entity.name)[:3, 3]
            for emitter in attached.items:
                gains = gains_at(listener, position, emitter.radius, emitter.volume * ambience.master_volume)
                emitters[Voice(f"{entity.name}/{emitter.name}", emitter.sound, is_ambient=False)] = gains
    voices = dict(heapq.nlargest(MOST_EMITTERS_HEARD, emitters.items(), key=lambda item: sum(item[1])))
    for layer in ambience.layers:
        level = layer.volume * ambience.master_volume
        voices[Voice(layer.name, layer.sound, is_ambient=True)] = (level, level)
    return {voice: gains for voice, gains in voices.items() if any(gains)}
