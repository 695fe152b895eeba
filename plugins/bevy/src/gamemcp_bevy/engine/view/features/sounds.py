"""Plays the world in the window. Without a sound device, Bevy starts no players and nothing else differs.

Each sound is two players, one for each ear, because Bevy's own panning is mirrored and knows no radius.
"""

import contextlib
import secrets
import time
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pybevy.assets import AssetServer
from pybevy.audio import AudioPlayer, AudioSink, PlaybackSettings, Volume
from pybevy.ecs import Entity

from gamemcp import ToolError
from gamemcp.files import write_atomic
from gamemcp_bevy.engine.audio.cues import EXTRAS_KEY, Cue, cue_samples, nearest_cue
from gamemcp_bevy.engine.audio.mixing import Gains, Voice, gains_at, heard, master_volume
from gamemcp_bevy.engine.audio.recordings import decode
from gamemcp_bevy.engine.audio.signals import RATE, Samples, wav
from gamemcp_bevy.engine.audio.synthesis import Sound, synthesise
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.view.eye import Eye
from gamemcp_bevy.engine.view.scene import Feature, Scene
from gamemcp_bevy.engine.world.components.sounds import SoundFiles
from gamemcp_bevy.shared.values.sounds import Recording

_ASSETS = Path("assets")
_RECORDINGS_KEPT = 48
_MOST_CUES = 16
_CUE_RADIUS = 60.0
_CUE_PATIENCE_SECONDS = 10


class _File(NamedTuple):
    asset: str


_Source = str | _File | tuple[Sound, bool]
"""A synthesised cue's name, a sound file, or a synthesised loop and whether it is ambient."""


@dataclass
class _Recording:
    files: Future[tuple[list[str], float]]
    """One for each ear, and the seconds that they last."""
    handles: list[Any] | None = None
    is_ready: bool = False


class Sounds(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._synthesiser = ThreadPoolExecutor(max_workers=1)  # A loop takes several frames to make.
        self._recordings: OrderedDict[_Source, _Recording] = OrderedDict()
        self._loops: dict[Voice, list[Entity]] = {}
        self._files: dict[str, _File] = {}
        self._files_revision = -1
        self._waiting_cues: list[tuple[Cue, float]] = []
        self._playing_cues: list[tuple[Entity, float]] = []

    def prepare_camera(self, eye: Eye, frame: Frame) -> None:
        if eye.window is not None:
            self._follow_files()
            self._play_loops(heard(self.scene.world, eye.pose, frame.entities))
            self._play_cues(eye, frame.extras.get(EXTRAS_KEY, []))

    def _follow_files(self) -> None:
        world = self.scene.world
        if self._files_revision != world.revision(SoundFiles.key):
            self._files_revision = world.revision(SoundFiles.key)
            files = {path: _File(asset) for _, held in world.having(SoundFiles) for path, asset in held.files.items()}
            if files != self._files:
                self._files = files
                self._play_loops({})

    def _play_loops(self, voices: dict[Voice, Gains]) -> None:
        for voice in self._loops.keys() - voices.keys():
            for player in self._loops.pop(voice):
                self.scene.despawn(player)
        for voice, gains in voices.items():
            if voice not in self._loops:
                sound = voice.sound
                source = self._files.get(sound.path) if isinstance(sound, Recording) else (sound, voice.is_ambient)
                if source and (players := self._start(source, gains, PlaybackSettings.LOOP)):
                    self._loops[voice] = players
                continue
            for player, gain in zip(self._loops[voice], gains, strict=True):
                if (sink := self.scene.ecs.get_mut(player, AudioSink)) is not None:
                    sink.set_volume(Volume.Linear(gain))

    def _play_cues(self, eye: Eye, cues: list[Cue]) -> None:
        now = time.monotonic()
        for player, end in self._playing_cues:
            if end <= now:
                self.scene.despawn(player)
        self._playing_cues = [(player, end) for player, end in self._playing_cues if end > now]
        waiting, self._waiting_cues = [*self._waiting_cues, *((cue, now) for cue in cues)], []
        volume = master_volume(self.scene.world)
        for cue, asked in waiting[: _MOST_CUES - len(self._playing_cues) // 2]:
            gains = (volume, volume) if cue.position is None else gains_at(eye.pose, cue.position, _CUE_RADIUS, volume)
            source = self._files.get(cue.name) or nearest_cue(cue.name)
            if players := self._start(source, gains, PlaybackSettings.ONCE):
                end = now + 1 + self._recordings[source].files.result()[1]
                self._playing_cues += [(player, end) for player in players]
            elif now - asked < _CUE_PATIENCE_SECONDS:
                self._waiting_cues.append((cue, asked))

    def _start(self, source: _Source, gains: Gains, settings: PlaybackSettings) -> list[Entity]:
        """Nothing until both ears' recordings are loaded, so that they start together."""
        handles = self._loaded(source)
        return [
            self.scene.spawn(AudioPlayer(handle), settings.with_volume(Volume.Linear(gain)))
            for handle, gain in zip(handles, gains, strict=False)
        ]

    def _loaded(self, source: _Source) -> list[Any]:
        if source not in self._recordings:
            self._recordings[source] = _Recording(self._synthesiser.submit(self._record, source))
            if len(self._recordings) > _RECORDINGS_KEPT:
                self._recordings.popitem(last=False)
        self._recordings.move_to_end(source)
        recording = self._recordings[source]
        if not recording.files.done():
            return []
        server = self.scene.ecs.resource(AssetServer)
        names = recording.files.result()[0]
        recording.handles = recording.handles or [server.load_audio(name) for name in names]
        if not recording.is_ready and all(map(server.is_loaded, recording.handles)):
            recording.is_ready = True
            for name in names:
                with contextlib.suppress(OSError):
                    (_ASSETS / name).unlink()
        return recording.handles if recording.is_ready else []

    def _record(self, source: _Source) -> tuple[list[str], float]:
        """Bevy takes sound only from files."""
        names = [f"sounds/{secrets.token_hex(8)}.wav" for _ in range(2)]
        try:
            left, right = self._samples(source)
            write_atomic(_ASSETS / names[0], wav(left, 0))
            write_atomic(_ASSETS / names[1], wav(0, right))
        except (OSError, ToolError) as error:
            self.scene.view.emit("warning", f"A sound cannot be played: {error}")
            return [], 0
        return names, len(left) / RATE

    def _samples(self, source: _Source) -> tuple[Samples, Samples]:
        if isinstance(source, str):
            return cue_samples(source), cue_samples(source)
        if isinstance(source, _File):
            samples = np.concatenate(list(decode(self.scene.world.assets.read(source.asset), source.asset)))
            return samples, samples
        sound, is_ambient = source
        left = synthesise(sound)
        return left, synthesise(sound, seed=1) if is_ambient else left
