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
from typing import Any

from pybevy.assets import AssetServer
from pybevy.audio import AudioPlayer, AudioSink, PlaybackSettings, Volume
from pybevy.ecs import Entity

from gamemcp.files import write_atomic
from gamemcp_bevy.engine.audio.cues import EXTRAS_KEY, Cue, cue_samples
from gamemcp_bevy.engine.audio.mixing import Gains, Voice, gains_at, heard, master_volume
from gamemcp_bevy.engine.audio.signals import RATE, wav
from gamemcp_bevy.engine.audio.synthesis import Sound, synthesise
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.view.eye import Eye
from gamemcp_bevy.engine.view.scene import Feature, Scene

_ASSETS = Path("assets")
_RECORDINGS_KEPT = 48
_MOST_CUES = 16
_CUE_RADIUS = 60.0
_CUE_PATIENCE_SECONDS = 10

_Source = str | tuple[Sound, bool]
"""A cue's name, or a loop and whether it is ambient."""


@dataclass
class _Recording:
    files: Future[list[str]]
    handles: list[Any] | None = None
    is_ready: bool = False


class Sounds(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._synthesiser = ThreadPoolExecutor(max_workers=1)  # A loop takes several frames to make.
        self._recordings: OrderedDict[_Source, _Recording] = OrderedDict()
        self._loops: dict[Voice, list[Entity]] = {}
        self._waiting_cues: list[tuple[Cue, float]] = []
        self._playing_cues: list[tuple[Entity, float]] = []

    def dress(self, eye: Eye, frame: Frame) -> None:
        if eye.window is not None:
            self._play_loops(heard(self.scene.world, eye.pose, frame.entities))
            self._play_cues(eye, frame.extras.get(EXTRAS_KEY, []))

    def _play_loops(self, voices: dict[Voice, Gains]) -> None:
        for voice in self._loops.keys() - voices.keys():
            for player in self._loops.pop(voice):
                self.scene.despawn(player)
        for voice, gains in voices.items():
            if voice not in self._loops:
                if players := self._start((voice.sound, voice.is_ambient), gains, PlaybackSettings.LOOP):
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
            if players := self._start(cue.name, gains, PlaybackSettings.ONCE):
                end = now + 1 + len(cue_samples(cue.name)) / RATE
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
        recording.handles = recording.handles or [server.load_audio(name) for name in recording.files.result()]
        if not recording.is_ready and all(map(server.is_loaded, recording.handles)):
            recording.is_ready = True
            for name in recording.files.result():
                with contextlib.suppress(OSError):
                    (_ASSETS / name).unlink()
        return recording.handles if recording.is_ready else []

    def _record(self, source: _Source) -> list[str]:
        """Bevy takes sound only from files."""
        if isinstance(source, str):
            left = right = cue_samples(source)
        else:
            sound, is_ambient = source
            left = synthesise(sound)
            right = synthesise(sound, seed=1) if is_ambient else left
        names = [f"sounds/{secrets.token_hex(8)}.wav" for _ in range(2)]
        try:
            write_atomic(_ASSETS / names[0], wav(left, 0))
            write_atomic(_ASSETS / names[1], wav(0, right))
        except OSError as error:
            self.scene.view.emit("warning", f"A sound cannot be played, as it could not be written to disk: {error}")
            return []
        return names
