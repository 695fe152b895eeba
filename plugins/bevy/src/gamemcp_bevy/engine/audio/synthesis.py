"""Seamless loops for ambience and emitters. The same sound and seed give the same samples."""

import math
from collections.abc import Callable

import numpy as np

from gamemcp_bevy.engine.audio.signals import (
    RATE,
    Response,
    Samples,
    add_at,
    bandpass,
    filtered,
    highpass,
    levelled,
    lowpass,
    ping,
    times,
)
from gamemcp_bevy.shared.values import sounds

Sound = sounds.AmbientSound | sounds.EmitterSound
LOOP_SECONDS = 12
_LOUDNESS = 0.16
"""The root mean square of a sound of level 1, which leaves room for its peaks."""
_NOISE_SLOPES = {"white_noise": 0.0, "pink_noise": 0.5, "brown_noise": 1.0}
_FILTERS: dict[str, Callable[[float], Response]] = {"lowpass": lowpass, "highpass": highpass, "bandpass": bandpass}


def synthesise(sound: Sound, seed: int = 0) -> Samples:
    """One channel, from -1 to 1."""
    return np.asarray(np.tanh(_LOUDNESS * _Synth(seed).render(sound)))


class _Synth:
    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        # Gusts and waves are the same for every seed, so that the two ears of an ambience agree.
        self._weather = np.random.default_rng(0)
        self._time = times(LOOP_SECONDS)

    def render(self, sound: Sound) -> Samples:
        match sound:
            case sounds.Breeze():
                return self._wind(sound.speed, sound.gustiness)
            case sounds.Rain():
                drops = self._scattered(15 + 200 * sound.intensity, lambda: ping(self._between(1800, 6000), 0.015))
                return (0.15 + 0.7 * sound.intensity) * self._noise(bandpass(3500, 0.7)) + 1.2 * drops
            case sounds.Forest():
                leaves = 0.25 * sound.wind * self._noise(bandpass(4000, 1)) * self._drift(0.4) ** 2
                birds = self._scattered(1.5 * sound.bird_density, self._birdsong)
                return 0.5 * self._wind(sound.wind, 0.5) + leaves + 1.6 * birds
            case sounds.Ocean():
                surge = (0.5 - 0.5 * np.cos(math.tau * 2 * self._time / LOOP_SECONDS)) ** 2 * (0.6 + self._drift(0.2))
                wash = self._noise(bandpass(1800, 0.6)) * np.roll(surge, RATE // 2)
                surf: Samples = self._noise(lowpass(350)) * (0.3 + surge) + 0.5 * wash
                return (0.3 + 0.8 * sound.wave_size) * surf
            case sounds.Cave():
                drips = self._scattered(2.5 * sound.drip_rate, lambda: ping(self._between(700, 1600), 0.09, 1.7))
                return 0.2 * self._noise(bandpass(70)) + 3 * self._echoed(drips, sound.resonance)
            case sounds.Stream():
                return self._water(sound.flow_rate, pitch=1.3)
            case sounds.Splashing():
                return self._water(sound.turbulence, pitch=1.0)
            case sounds.Fire():
                pops = self._scattered(35 * sound.crackle, self._pop)
                roar = self._noise(lowpass(220)) * (0.5 + self._drift(4)) + 0.12 * self._noise(highpass(2500))
                return (0.15 + 0.8 * sound.intensity) * roar + 2.5 * pops
            case sounds.Hum():
                return self._tone(sound.frequency, (0.65 * sound.warmth) ** np.arange(6))
            case sounds.Whistle():
                return self._noise(bandpass(sound.pitch, 6)) * (0.4 + self._drift(0.5))
            case sounds.Custom():
                return filtered(self._waveform(sound), _FILTERS[sound.filter_type](sound.filter_cutoff))
        return np.zeros_like(self._time)

    def _between(self, low: float, high: float) -> float:
        return float(self._random.uniform(low, high))

    def _noise(self, response: Response) -> Samples:
        return levelled(filtered(self._random.standard_normal(len(self._time)), response))

    def _drift(self, hertz: float) -> Samples:
        """Wanders between 0 and 1, about that often."""
        knots = np.linspace(0, LOOP_SECONDS, max(round(2 * hertz * LOOP_SECONDS), 3), endpoint=False)
        straight = np.interp(self._time, knots, self._weather.random(len(knots)), period=LOOP_SECONDS)
        return straight * straight * (3 - 2 * straight)

    def _scattered(self, per_second: float, make: Callable[[], Samples]) -> Samples:
        track = np.zeros_like(self._time)
        for start in self._random.integers(len(track), size=math.ceil(per_second * LOOP_SECONDS)):
            add_at(track, int(start), self._between(0.25, 1) * make())
        return track

    def _tone(self, hertz: float, harmonics: Samples) -> Samples:
        """The pitch is rounded to a whole number of cycles in the loop."""
        spectrum = np.zeros(len(self._time) // 2 + 1, dtype=complex)
        places = round(hertz * LOOP_SECONDS) * np.arange(1, len(harmonics) + 1)
        audible = places < len(spectrum) - 1
        spectrum[places[audible]] = -1j * harmonics[audible]
        return levelled(np.fft.irfft(spectrum, len(self._time)))

    def _waveform(self, sound: sounds.Custom) -> Samples:
        if (slope := _NOISE_SLOPES.get(sound.waveform)) is not None:
            return self._noise(lambda hertz: highpass(20)(hertz) / np.maximum(hertz, 20) ** slope)
        orders = np.arange(1.0, 2 if sound.waveform == "sine" else RATE / 2 / sound.frequency)
        return self._tone(sound.frequency, (orders % 2 if sound.waveform == "square" else 1) / orders)

    def _wind(self, speed: float, gustiness: float) -> Samples:
        gusts = 0.6 + 1.2 * gustiness * (self._drift(0.35) - 0.5)
        rush, howl = self._noise(lowpass(200 + 600 * speed)), self._noise(bandpass(450 + 700 * speed, 5))
        return (0.25 + speed) * (rush * gusts + 0.5 * howl * gusts**3)

    def _water(self, vigour: float, pitch: float) -> Samples:
        bubbles = self._scattered(25 + 140 * vigour, lambda: ping(pitch * self._between(350, 1500), 0.05, 1.6))
        return (0.12 + 0.55 * vigour) * self._noise(bandpass(1400 * pitch, 0.8)) * (
            0.7 + 0.6 * self._drift(6)
        ) + bubbles

    def _birdsong(self) -> Samples:
        pitch, length, glide = self._between(2200, 4200), self._between(0.07, 0.16), self._between(0.7, 1.4)
        t = times(length)
        sweep = math.tau * t * (1 + (glide - 1) * t / length / 2)
        notes = [np.sin(sweep * pitch * self._between(0.92, 1.08)) for _ in range(self._random.integers(2, 6))]
        return np.concatenate([np.pad(note * np.hanning(len(t)), (0, len(t) // 2)) for note in notes])

    def _pop(self) -> Samples:
        t = times(self._between(0.003, 0.02))
        return np.asarray(self._random.uniform(-1, 1, len(t)) * np.exp(-5 * t / t[-1]))

    def _echoed(self, dry: Samples, resonance: float) -> Samples:
        tail = self._random.standard_normal(len(dry)) * np.exp(-self._time / (0.05 + 0.7 * resonance))
        wet = np.fft.irfft(np.fft.rfft(dry) * np.fft.rfft(tail / np.linalg.norm(tail)), len(dry))
        return dry + 1.5 * resonance * wet
