"""What a world sounds like."""

from collections.abc import Iterable
from typing import Any

from pydantic import Field, field_validator

from gamemcp_bevy.engine.world.component import Component, Record, Singleton
from gamemcp_bevy.shared.values import Length, Name, Unit
from gamemcp_bevy.shared.values.sounds import MAX_AMBIENCE_LAYERS, MAX_EMITTERS_PER_ENTITY, EmitterSound
from gamemcp_bevy.shared.values.sounds import Layer as Layer


class Ambience(Singleton):
    """Heard equally everywhere. The master volume applies to every sound of the world."""

    key = "ambience"

    layers: tuple[Layer, ...] = Field((), max_length=MAX_AMBIENCE_LAYERS)
    master_volume: Unit = 0.8

    @field_validator("layers")
    @classmethod
    def _have_their_own_names(cls, layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
        if len({layer.name for layer in layers}) < len(layers):
            raise ValueError("give each layer a different name")
        return layers


class Emitter(Record):
    """Heard from its entity, fading to nothing at `radius` metres. Its name is unique among emitters."""

    name: Name
    sound: EmitterSound
    radius: Length = 10.0
    volume: Unit = 0.7


class Emitters(Component):
    key = "audio"

    items: tuple[Emitter, ...] = Field(min_length=1, max_length=MAX_EMITTERS_PER_ENTITY)


class SoundFiles(Component):
    """The asset for each sound file that its entity's other components name, by the path as they have it."""

    key = "sound_files"

    files: dict[str, str]

    def summary(self) -> dict[str, Any]:
        return {"paths": list(self.files)}

    def asset_ids(self) -> Iterable[str]:
        return self.files.values()
