"""Ambience and sounds with a place."""

from pydantic import Field

from gamemcp_bevy.shared.tools import Arguments, EngineTool
from gamemcp_bevy.shared.tools.inspection import Paged
from gamemcp_bevy.shared.values import Length, Name, Unit, Vec3
from gamemcp_bevy.shared.values.sounds import MAX_AMBIENCE_LAYERS, EmitterSound, Layer


class SetAmbience(Arguments):
    layers: tuple[Layer, ...] = Field(max_length=MAX_AMBIENCE_LAYERS, description="They replace all earlier ones.")
    master_volume: Unit | None = Field(None, description="Of every sound in the world; 0.8 at first.")


class AudioEmitter(Arguments):
    name: Name = Field(description="An emitter of that name is replaced.")
    sound: EmitterSound
    entity: Name | None = Field(None, description="To sound from and move with. It wins over position.")
    position: Vec3 | None = None
    radius: Length = Field(10, description="Metres from the camera at which it has faded to nothing.")
    volume: Unit = 0.7


class ModifyAudio(Arguments):
    name: Name = Field(description="Of an emitter or, for volume and remove, an ambience layer.")
    volume: Unit | None = None
    radius: Length | None = None
    sound: EmitterSound | None = None
    remove: bool = False


SET_AMBIENCE = EngineTool(
    "gen_set_ambience",
    SetAmbience,
    "Set the 3D world's background sound: layers of synthesised wind, rain, forest, ocean, cave or stream, heard "
    "everywhere in the window. Their settings are from 0 to 1.",
    group="audio",
    idempotent=True,
    keywords="audio soundscape atmosphere weather birds waves ambient noise breeze storm drizzle chirping "
    "crickets nature howling dripping surf eerie mood quiet silent immersive backdrop music outdoors rustling "
    "global",
)

AUDIO_EMITTER = EngineTool(
    "gen_audio_emitter",
    AudioEmitter,
    "Add a looping sound at a place or an entity of the 3D world: a sound file, or synthesised water, fire, hum, "
    "wind or custom waveform. In the window it gets louder as the camera nears, and comes from its side.",
    group="audio",
    idempotent=True,
    keywords="spatial positional sfx campfire waterfall machine noise crackling buzz drone whir fountain "
    "torch fireplace generator engine speaker source localized proximity babbling gurgle beep tone sine "
    "bonfire attach radio",
)

MODIFY_AUDIO = EngineTool(
    "gen_modify_audio",
    ModifyAudio,
    "Change or remove a sound of the 3D world. What you leave out stays as it is.",
    group="audio",
    keywords="emitter louder quieter mute delete volume loud quiet silence softer lower raise turn deafening "
    "annoying faint noisy range radius tweak adjust swap unmute boost reduce",
)

AUDIO_INFO = EngineTool(
    "gen_audio_info",
    Paged,
    "List the 3D world's ambience layers and sound emitters, with how loud each emitter is in the left and right "
    "ear at the camera.",
    group="audio",
    read_only=True,
    keywords="hear silent volume audible inaudible playing noise sources stereo panning mix levels buzzing "
    "humming coming mute listen quiet sfx inspect why",
)
