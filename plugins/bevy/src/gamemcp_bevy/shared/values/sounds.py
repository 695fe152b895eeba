"""The sounds that can be synthesised, and sound files."""

from typing import Annotated, Literal

from pydantic import Field

from gamemcp_bevy.shared.values import Name, Unit, Value

MAX_AMBIENCE_LAYERS = 16
MAX_EMITTERS_PER_ENTITY = 16

_Hertz = Annotated[float, Field(ge=1, le=20_000, description="Hz.")]


class Breeze(Value):
    type: Literal["wind"]
    speed: Unit = 0.5
    gustiness: Unit = 0.3


class Rain(Value):
    type: Literal["rain"]
    intensity: Unit = 0.5


class Forest(Value):
    type: Literal["forest"]
    bird_density: Unit = 0.5
    wind: Unit = 0.3


class Ocean(Value):
    type: Literal["ocean"]
    wave_size: Unit = 0.5


class Cave(Value):
    type: Literal["cave"]
    drip_rate: Unit = 0.5
    resonance: Unit = 0.5


class Stream(Value):
    type: Literal["stream"]
    flow_rate: Unit = 0.5


class Silence(Value):
    type: Literal["silence"]


class Splashing(Value):
    type: Literal["water"]
    turbulence: Unit = 0.5


class Fire(Value):
    type: Literal["fire"]
    intensity: Unit = 0.5
    crackle: Unit = 0.5


class Hum(Value):
    type: Literal["hum"]
    frequency: _Hertz = 120.0
    warmth: Unit = 0.5


class Whistle(Value):
    type: Literal["wind"]
    pitch: _Hertz = 400.0


class Custom(Value):
    type: Literal["custom"]
    waveform: Literal["sine", "saw", "square", "white_noise", "pink_noise", "brown_noise"] = "white_noise"
    frequency: _Hertz = Field(220.0, description="Hz, of a sine, saw or square.")
    filter_cutoff: _Hertz = 1000.0
    filter_type: Literal["lowpass", "highpass", "bandpass"] = "lowpass"


class Recording(Value):
    type: Literal["file"]
    path: str = Field(min_length=1, max_length=4096, description="A WAV, Ogg, MP3 or FLAC file.")


AmbientSound = Annotated[Breeze | Rain | Forest | Ocean | Cave | Stream | Silence, Field(discriminator="type")]
EmitterSound = Annotated[Splashing | Fire | Hum | Whistle | Custom | Recording, Field(discriminator="type")]


class Layer(Value):
    name: Name
    sound: AmbientSound
    volume: Unit = 0.5
