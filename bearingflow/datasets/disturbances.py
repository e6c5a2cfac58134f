"""What else shakes a real machine. None of it is a bearing fault, though some looks like one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, rfft, rfftfreq

from bearingflow.data.recording import Recording

Wave = NDArray[np.float64]
# From the time of each sample in seconds and the shaft's rate in Hz, to a wave of any level.
Disturbance = Callable[[Wave, float, np.random.Generator], Wave]


def disturb(recording: Recording, by: Disturbance, *, level: float, seed: int = 0) -> Recording:
    """The recording with a disturbance added, whose rms is `level` in the recording's unit."""
    times = np.arange(len(recording.samples)) / recording.rate
    wave = by(times, (recording.rpm or 0) / 60, np.random.default_rng(seed))
    return replace(recording, samples=recording.samples + wave * level / (wave.std() or 1))


def hiss(times: Wave, shaft: float, rng: np.random.Generator) -> Wave:
    """White noise."""
    return rng.standard_normal(len(times))


def gear(times: Wave, shaft: float, rng: np.random.Generator) -> Wave:
    """The mesh of an eccentric gear of 23 teeth: three harmonics with the shaft's sidebands."""
    angle = 2 * np.pi * shaft * times
    swell = 1 + sum(0.5 / k * np.cos(k * angle + rng.uniform(0, 7)) for k in range(1, 6))
    audible = [k for k in (1, 2, 3) if (23 * k + 5) * shaft * times[1] < 0.5]
    mesh = sum(np.sin(23 * k * angle + rng.uniform(0, 7)) / k for k in audible)
    return np.asarray(swell * mesh)


def buzz(times: Wave, shaft: float, rng: np.random.Generator) -> Wave:
    """A motor on 50 Hz mains: a tone at 100 Hz, and bursts of noise at the same rate."""
    field = np.sin(2 * np.pi * 50 * times) ** 2
    return np.asarray(field - 0.5 + field**4 * rng.standard_normal(len(times)))


def rub(times: Wave, shaft: float, rng: np.random.Generator) -> Wave:
    """An impact at every turn of the shaft."""
    return _ring(np.diff(np.floor(times * shaft + rng.random()), prepend=0))


def knocks(times: Wave, shaft: float, rng: np.random.Generator) -> Wave:
    """Impacts at random, about five a second."""
    return _ring((rng.random(len(times)) < 5 * times[1]) * rng.lognormal(0, 0.5, len(times)))


def _ring(impacts: Wave) -> Wave:
    """Impacts as heard through a resonance at a sixth of the sampling rate."""
    ratio = 6 * rfftfreq(len(impacts))
    return np.asarray(irfft(rfft(impacts) * ratio / (1 - ratio**2 + 0.1j * ratio), len(impacts)))
