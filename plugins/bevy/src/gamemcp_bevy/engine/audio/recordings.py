"""Sound files."""

import io
from pathlib import PureWindowsPath

import numpy as np

from gamemcp import ToolError
from gamemcp_bevy.engine.audio.signals import RATE, Samples

SOUND_SUFFIXES = (".wav", ".ogg", ".mp3", ".flac")
MAX_SOUND_BYTES = 64 * 1024 * 1024
MAX_SOUND_SECONDS = 600

_UNREAD_SUFFIXES = (".m4a", ".aac", ".wma", ".opus", ".aif", ".aiff", ".mid", ".webm")


def names_a_file(sound: str) -> bool:
    """Any other text chooses one of the synthesised cues."""
    path = PureWindowsPath(sound.strip().strip('"'))
    return len(path.parts) > 1 or path.suffix.lower() in (*SOUND_SUFFIXES, *_UNREAD_SUFFIXES)


def decode(data: bytes, name: str) -> Samples:
    """One channel, at our rate: where it is heard from is for the world to say."""
    import soundfile  # type: ignore[import-untyped]

    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            if file.frames > MAX_SOUND_SECONDS * file.samplerate:
                raise ToolError("too_large", f"{name} lasts over {MAX_SOUND_SECONDS // 60} minutes, the limit. Cut it.")
            samples, rate = file.read(dtype="float32", always_2d=True).mean(axis=1), file.samplerate
    except soundfile.SoundFileError as error:
        raise ToolError("invalid_sound", f"{name} is not a whole WAV, Ogg, MP3 or FLAC file. Convert it.") from error
    if not len(samples):
        raise ToolError("invalid_sound", f"{name} holds no sound. Export it again.")
    moments = np.arange(max(len(samples) * RATE // rate, 1)) * (rate / RATE)
    return np.asarray(np.nan_to_num(np.interp(moments, np.arange(len(samples)), samples)))
