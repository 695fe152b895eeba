"""Building blocks. Filters and echoes wrap around the end, so a loop built from them has no seam."""

import io
import math
import wave
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

RATE = 44_100
Samples = NDArray[np.float64]
Response = Callable[[Samples], Samples]
"""A filter's gain at each frequency."""


def times(seconds: float) -> Samples:
    return np.arange(round(seconds * RATE)) / RATE


def lowpass(cutoff: float) -> Response:
    return lambda hertz: 1 / np.sqrt(1 + (hertz / cutoff) ** 4)


def highpass(cutoff: float) -> Response:
    return lambda hertz: (hertz / cutoff) ** 2 / np.sqrt(1 + (hertz / cutoff) ** 4)


def bandpass(centre: float, sharpness: float = 2.0) -> Response:
    return lambda hertz: 1 / np.hypot(1, sharpness * (hertz / centre - centre / np.maximum(hertz, 1e-6)))


def filtered(signal: Samples, response: Response) -> Samples:
    spectrum = np.fft.rfft(signal) * response(np.fft.rfftfreq(len(signal), 1 / RATE).astype(np.float64))
    return np.fft.irfft(spectrum, len(signal))


def levelled(signal: Samples) -> Samples:
    """At a root mean square of 1, unless it is silent."""
    return signal / max(float(np.sqrt(np.mean(signal**2))), 1e-9)


def ping(hertz: float, seconds: float, glide: float = 1.0) -> Samples:
    """A struck note that dies away while its pitch moves to `glide` times the first."""
    t = times(seconds)
    phase = math.tau * hertz * t * (1 + (glide - 1) * t / seconds / 2)
    return np.asarray(np.sin(phase) * np.minimum(t / 0.003, 1) * np.exp(-6 * t / seconds))


def add_at(track: Samples, start: int, sound: Samples) -> None:
    track[(start + np.arange(len(sound))) % len(track)] += sound


def wav(*channels: ArrayLike) -> bytes:
    """A 16-bit WAV file of samples from -1 to 1."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((len(channels), 2, RATE, 0, "NONE", ""))
        whole = np.broadcast_arrays(*channels)
        for start in range(0, len(whole[0]), RATE):
            frames = np.stack([channel[start : start + RATE] for channel in whole], axis=1)
            file.writeframes((np.clip(frames, -1, 1) * 32767).astype(np.int16).tobytes())
    return buffer.getvalue()
