"""Sound files."""

import io
from collections.abc import Iterator
from pathlib import PureWindowsPath

import numpy as np
from numpy.typing import NDArray

from gamemcp import ToolError
from gamemcp_bevy.engine.audio.signals import RATE

SOUND_SUFFIXES = (".wav", ".ogg", ".mp3", ".flac")
MAX_SOUND_BYTES = 64 * 1024 * 1024
MAX_SOUND_SECONDS = 600

_FRAMES_AT_ONCE = 65_536
_UNREAD_SUFFIXES = (".m4a", ".aac", ".wma", ".opus", ".aif", ".aiff", ".mid", ".webm")


def names_a_file(sound: str) -> bool:
    """Any other text chooses one of the synthesised cues."""
    path = PureWindowsPath(sound.strip().strip('"'))
    return len(path.parts) > 1 or path.suffix.lower() in (*SOUND_SUFFIXES, *_UNREAD_SUFFIXES)


def decode(data: bytes, name: str) -> Iterator[NDArray[np.float32]]:
    """One channel at our rate, in blocks: where it is heard from is for the world to say."""
    import soundfile  # type: ignore[import-untyped]

    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            if file.frames > MAX_SOUND_SECONDS * file.samplerate:
                raise ToolError("too_large", f"{name} lasts over {MAX_SOUND_SECONDS // 60} minutes, the limit. Cut it.")
            read = written = 0
            held = np.empty(0)
            while len(block := file.read(min(file.samplerate, _FRAMES_AT_ONCE), always_2d=True)):
                # A moment between two blocks needs the last sample of the first.
                held, read = np.concatenate([held[-1:], block.mean(axis=1)]), read + len(block)
                moments = np.arange(written, (read - 1) * RATE // file.samplerate + 1) * (file.samplerate / RATE)
                written += len(moments)
                yield np.nan_to_num(np.interp(moments, np.arange(read - len(held), read), held).astype(np.float32))
    except soundfile.SoundFileError as error:
        raise ToolError("invalid_sound", f"{name} is not a whole WAV, Ogg, MP3 or FLAC file. Convert it.") from error
    if not read:
        raise ToolError("invalid_sound", f"{name} holds no sound. Export it again.")
