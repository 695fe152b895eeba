"""The samples that are synthesised, and those that the window sends to a sound device."""

import os
import sys
import threading
import time
from collections import deque
from typing import get_args

import numpy as np
import pytest

from gamemcp_bevy.engine.audio.cues import cue_samples, nearest_cue
from gamemcp_bevy.engine.audio.signals import RATE
from gamemcp_bevy.engine.audio.synthesis import synthesise
from gamemcp_bevy.shared.values import sounds
from tests.bevy.helpers import cube, tone_file
from tests.support import eventually

KINDS = [kind for union in (sounds.AmbientSound, sounds.EmitterSound) for kind in get_args(get_args(union)[0])]


def make(kind, **settings):
    return kind(type=get_args(kind.model_fields["type"].annotation)[0], **settings)


def loudness(samples):
    return float(np.sqrt(np.mean(np.square(samples))))


def power(samples):
    return np.fft.rfftfreq(len(samples), 1 / RATE), np.abs(np.fft.rfft(samples)) ** 2


def peak_hertz(samples):
    hertz, levels = power(samples)
    return hertz[levels.argmax()]


def share_between(samples, low, high):
    hertz, levels = power(samples)
    return levels[(hertz >= low) & (hertz < high)].sum() / levels.sum()


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in (sounds.Silence, sounds.Recording)])
def test_every_kind_is_audible_loops_without_a_click_and_obeys_its_settings(kind):
    samples = synthesise(make(kind))
    assert 0.01 < loudness(samples) < 0.3
    assert abs(samples[0] - samples[-1]) <= np.abs(np.diff(samples)).max() * 1.01
    for name, field in kind.model_fields.items():
        if isinstance(field.default, float) and (kind, name) != (sounds.Custom, "frequency"):
            assert loudness(synthesise(make(kind, **{name: field.default / 4})) - samples) > 0.002, name


def test_silence_is_silent():
    assert not synthesise(make(sounds.Silence)).any()


def test_pitches_are_where_they_were_asked_for():
    assert peak_hertz(synthesise(make(sounds.Hum, frequency=440, warmth=1))) == pytest.approx(440, abs=0.1)
    assert peak_hertz(synthesise(make(sounds.Whistle, pitch=900))) == pytest.approx(900, rel=0.1)


def test_waveforms_and_filters_have_their_spectra():
    def custom(waveform, cutoff=20_000, filter_type="lowpass"):
        settings = {"waveform": waveform, "frequency": 100, "filter_cutoff": cutoff, "filter_type": filter_type}
        return synthesise(make(sounds.Custom, **settings))

    tones = [custom(waveform) for waveform in ("sine", "saw", "square")]
    overtones = [[share_between(tone, hertz - 5, hertz + 5) > 0.02 for hertz in (100, 200, 300)] for tone in tones]
    assert overtones == [[True, False, False], [True, True, True], [True, False, True]]
    white, pink, brown = (share_between(custom(f"{color}_noise"), 0, 500) for color in ("white", "pink", "brown"))
    assert white < 0.1 < pink < 0.8 < brown
    for filter_type, band in {"lowpass": (0, 3000), "highpass": (1500, RATE), "bandpass": (1000, 4000)}.items():
        assert share_between(custom("white_noise", 2000, filter_type), *band) > 0.7


def test_any_name_gives_a_cue():
    names = ["Coin_Pickup.wav", "portal", "zzz"]
    assert [nearest_cue(name) for name in names] == ["coin", "whoosh", "chime"]
    assert all(loudness(cue_samples(nearest_cue(name))) > 0.02 for name in names)


class Speakers:
    """An ALSA device that writes to a pipe, which is read at the pace of real speakers."""

    def __init__(self, folder):
        self.config = folder / "asound.conf"
        pipe = folder / "samples"
        os.mkfifo(pipe)
        self.config.write_text(f'pcm.default {{ type file slave.pcm {{ type null }} file "{pipe}" format raw }}')
        self.pitches = set()
        self._blocks = deque(maxlen=5)
        self._closing = threading.Event()
        self._pipe = pipe.open("r+b", buffering=0)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        with self._pipe:
            while not self._closing.is_set():
                block = b""
                while missing := 8 * RATE // 10 - len(block):
                    block += self._pipe.read(missing)
                self._blocks.append(np.frombuffer(block, np.float32).reshape(-1, 2))
                self.pitches.add(round(peak_hertz(self._blocks[-1][:, 0])))
                time.sleep(0.1)

    def recent(self):
        """Left and right, for the last half second."""
        return np.vstack([np.zeros((1, 2)), *list(self._blocks)]).T

    def close(self):
        self._closing.set()


@pytest.fixture(scope="module")
def speakers(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("sound is captured through ALSA")
    device = Speakers(tmp_path_factory.mktemp("alsa"))
    yield device
    device.close()


@pytest.fixture(scope="module")
def bevy_environment(display, speakers):
    return {"DISPLAY": display.name, "ALSA_CONFIG_PATH": str(speakers.config)}


async def test_the_window_plays_a_source_from_its_side_and_ambience_from_both(bevy, display, speakers):
    async def heard(condition):
        await eventually(lambda: condition(*map(loudness, speakers.recent())), 60)

    await bevy.ok("gen_set_camera", position=[0, 0, 0], look_at=[0, 0, -1])
    await display.window()
    await cube(bevy, "fridge", position=[3, 0, 0])
    await bevy.ok("gen_audio_emitter", name="hum", entity="fridge", sound={"type": "hum", "frequency": 440})
    await heard(lambda left, right: right > 0.04 and right > 3 * left > 0)
    assert 440 in speakers.pitches
    await bevy.ok("gen_set_camera", position=[0, 0, 0], look_at=[0, 0, 1])
    await heard(lambda left, right: left > 3 * right > 0)
    await bevy.ok("gen_modify_entity", name="fridge", position=[30, 0, 0])
    await heard(lambda left, right: left == right == 0)
    await bevy.ok("gen_set_ambience", layers=[{"name": "rain", "sound": {"type": "rain"}}])
    await heard(lambda left, right: left > 0.02 and right == pytest.approx(left, rel=0.2))
    await bevy.ok("gen_undo")
    await heard(lambda left, right: left == right == 0)


async def test_the_window_plays_a_cue_once(bevy, display, speakers):
    await display.window()
    speakers.pitches.clear()
    await bevy.ok("gen_add_notification", text="Rich!", sound="coin")
    await eventually(lambda: 1320 in speakers.pitches, 60)
    await eventually(lambda: not speakers.recent().any(), 60)


async def test_the_window_plays_the_files_of_emitters_and_pickups(bevy, display, speakers, tmp_path):
    await bevy.ok("gen_set_camera", position=[0, 0, 1], look_at=[0, 0, 0])
    await display.window()
    music, jingle = (str(tone_file(tmp_path / name, hertz)) for name, hertz in (("a.ogg", 700), ("b.wav", 1900)))
    await bevy.ok("gen_audio_emitter", name="radio", position=[0, 0, 0], sound={"type": "file", "path": music})
    await eventually(lambda: 700 in speakers.pitches, 60)
    await bevy.ok("gen_modify_audio", name="radio", remove=True)
    await cube(bevy, "key", position=[0, 1, 0])
    await bevy.ok("gen_add_collectible", entity_id="key", pickup_sound=jingle)
    await bevy.ok("gen_spawn_player")
    await bevy.ok("gen_play")
    await eventually(lambda: 1900 in speakers.pitches, 60)
