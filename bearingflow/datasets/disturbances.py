"""What else shakes a real machine. None of it is a bearing fault, though some looks like one.

A disturbance takes the time of each sample in seconds, the shaft's angle there in turns, and a
random generator. It returns an acceleration in g. Its keywords set its size: `g` is an RMS
acceleration and `mm_s` an RMS velocity.

>>> pump = replace(MOTOR, disturbances=(cavitation, partial(unbalance, mm_s=7)))
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.fft import irfft, rfft, rfftfreq

from bearingflow.data.recording import Recording

Wave = NDArray[np.float64]
Disturbance = Callable[[Wave, Wave, Generator], Wave]

_GRAVITY = 9806.65  # mm/s2
_PASSBAND = 0.45  # the share of the sampling rate that a recorder's anti-alias filter lets through


def disturb(recording: Recording, by: Disturbance, *, level: float, seed: int = 0) -> Recording:
    """A recording at steady speed with a disturbance added, of RMS `level` in its own unit."""
    times = np.arange(len(recording.samples)) / recording.rate
    wave = by(times, times * (recording.rpm or 0) / 60, np.random.default_rng(seed))
    return replace(recording, samples=recording.samples + _sized(wave, level))


def hiss(times: Wave, turns: Wave, rng: Generator, *, g: float = 0.1) -> Wave:
    """White noise."""
    return g * rng.standard_normal(len(times))


def unbalance(times: Wave, turns: Wave, rng: Generator, *, mm_s: float = 4) -> Wave:
    """A tone at the shaft's rate."""
    return _orders(times, turns, rng, {1: 1}, mm_s)


def misalignment(times: Wave, turns: Wave, rng: Generator, *, mm_s: float = 3) -> Wave:
    """The shaft's first four harmonics, of which the second is the strongest."""
    return _orders(times, turns, rng, {1: 0.6, 2: 1, 3: 0.4, 4: 0.15}, mm_s)


def looseness(times: Wave, turns: Wave, rng: Generator, *, mm_s: float = 3, g: float = 0.1) -> Wave:
    """Ten harmonics with half orders between, and a part that lifts and lands in each turn."""
    shares = {k / 2: (0.3 if k % 2 else 1) / np.sqrt(k) for k in range(1, 21)}
    landings = _once_a_turn(turns, rng) + 0.4 * _once_a_turn(turns, rng)
    rattle = _ring(landings * rng.lognormal(0, 0.4, len(times)))
    return _orders(times, turns, rng, shares, mm_s) + _sized(rattle, g)


def vane_pass(
    times: Wave, turns: Wave, rng: Generator, *, vanes: int = 5, mm_s: float = 1.2, g: float = 0.08
) -> Wave:
    """A pump's or a fan's vanes: their tones, and flow noise that swells as each one passes.

    No two vanes are alike, which puts the shaft's sidebands around the envelope's lines.
    """
    passes = vanes * turns + rng.random()
    strengths = rng.uniform(0.8, 1.2, vanes)[passes.astype(int) % vanes]
    flow = (0.5 + strengths * np.sin(np.pi * passes) ** 4) * rng.standard_normal(len(times))
    tones = _orders(times, turns, rng, {vanes: 1, 2 * vanes: 0.35, 3 * vanes: 0.12}, mm_s)
    return tones + _sized(flow, g)


def cavitation(times: Wave, turns: Wave, rng: Generator, *, g: float = 0.25) -> Wave:
    """Bubbles that collapse at random, about 600 a second, in surges: a high, broad crackle."""
    surge = 1 + 0.6 * np.sin(2 * np.pi * (rng.uniform(0.7, 3) * times + rng.random()))
    collapses = rng.random(len(times)) < 600 * surge * times[1]
    return _sized(_ring(collapses * rng.lognormal(0, 0.7, len(times)), at=0.3, damping=0.3), g)


def gear(times: Wave, turns: Wave, rng: Generator, *, teeth: int = 23, g: float = 0.2) -> Wave:
    """The mesh of an eccentric gear: three harmonics with the shaft's sidebands."""
    angle = 2 * np.pi * turns
    swell = 1 + sum(0.5 / k * np.cos(k * angle + rng.uniform(0, 7)) for k in range(1, 6))
    recorded = [k for k in (1, 2, 3) if _is_recorded((teeth * k + 5) * turns)]
    mesh = sum(np.sin(teeth * k * angle + rng.uniform(0, 7)) / k for k in recorded)
    return _sized(np.asarray(swell * mesh), g)


def chipped_tooth(
    times: Wave, turns: Wave, rng: Generator, *, ratio: float = 1, g: float = 0.12
) -> Wave:
    """An impact at each turn of a gear that runs at `ratio` times the shaft's speed."""
    impacts = _once_a_turn(ratio * turns, rng) * rng.lognormal(0, 0.1, len(times))
    return _sized(_ring(impacts, at=0.22), g)


def buzz(times: Wave, turns: Wave, rng: Generator, *, hertz: float = 50, g: float = 0.05) -> Wave:
    """A motor on the mains: a tone at twice their frequency, and bursts of noise at that rate."""
    return _sized(_magnetic(hertz * times, rng), g)


def drive_buzz(
    times: Wave, turns: Wave, rng: Generator, *, poles: int = 4, slip: float = 0.02, g: float = 0.06
) -> Wave:
    """The same on a drive, whose output frequency leads the shaft by the motor's `slip`."""
    return _sized(_magnetic(_supply_cycles(turns, poles, slip), rng), g)


def drive_carriers(
    times: Wave,
    turns: Wave,
    rng: Generator,
    *,
    hertz: float = 4000,
    poles: int = 4,
    slip: float = 0.02,
    g: float = 0.15,
) -> Wave:
    """A drive that switches at fc = `hertz` and puts out f: tones at fc ± f, 3f, 5f and 2fc ± 2f.

    They lie 2f apart, so their envelope beats at twice the output frequency.
    """
    supply = _supply_cycles(turns, poles, slip)
    sidebands = {(1, 1): 1, (1, 3): 0.6, (1, 5): 0.15, (2, 0): 0.4, (2, 2): 0.4}
    wave = np.zeros(len(times))
    for (multiple, offset), share in sidebands.items():
        for side in sorted({-offset, offset}):
            wave += share * _tone(multiple * hertz * times + side * supply, rng)
    return _sized(wave, g)


def rub(times: Wave, turns: Wave, rng: Generator, *, g: float = 0.1) -> Wave:
    """An impact at every turn of the shaft."""
    return _sized(_ring(_once_a_turn(turns, rng)), g)


def knocks(times: Wave, turns: Wave, rng: Generator, *, g: float = 0.1) -> Wave:
    """Impacts at random, about five a second."""
    impacts = (rng.random(len(times)) < 5 * times[1]) * rng.lognormal(0, 0.5, len(times))
    return _sized(_ring(impacts), g)


def _sized(wave: Wave, rms: float) -> Wave:
    return np.asarray(wave * rms / (wave.std() or 1))


def _is_recorded(cycles: Wave) -> bool:
    return bool(np.diff(cycles).max() < _PASSBAND)


def _tone(cycles: Wave, rng: Generator) -> Wave:
    """A sine of any phase, given its cycles so far at each sample. It is never aliased."""
    return np.asarray(np.sin(2 * np.pi * (cycles + rng.random())) * _is_recorded(cycles))


def _orders(
    times: Wave, turns: Wave, rng: Generator, shares: Mapping[float, float], mm_s: float
) -> Wave:
    """Tones at multiples of the shaft's rate, with `shares` of the velocity: a = 2 pi f v."""
    peak = mm_s * np.sqrt(2 / sum(share**2 for share in shares.values()))
    tones = sum(share * order * _tone(order * turns, rng) for order, share in shares.items())
    return np.asarray(2 * np.pi * np.gradient(turns, times) * peak * tones / _GRAVITY)


def _supply_cycles(turns: Wave, poles: int, slip: float) -> Wave:
    return turns * poles / 2 / (1 - slip)


def _magnetic(cycles: Wave, rng: Generator) -> Wave:
    """The magnetic force goes with the square of the field, so it peaks twice in a cycle."""
    force = np.sin(2 * np.pi * cycles) ** 2
    return np.asarray(force - 0.5 + force**4 * rng.standard_normal(len(cycles)))


def _once_a_turn(turns: Wave, rng: Generator) -> Wave:
    return np.diff(np.floor(turns + rng.random()), prepend=0)


def _ring(impacts: Wave, *, at: float = 1 / 6, damping: float = 0.05) -> Wave:
    """Impacts through a resonance, whose frequency is the share `at` of the sampling rate."""
    ratio = rfftfreq(len(impacts)) / at
    response = ratio / (1 - ratio**2 + 2j * damping * ratio)
    return np.asarray(irfft(rfft(impacts) * response, len(impacts)))
