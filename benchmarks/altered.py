"""Recordings as a plant would present them: a wrong speed, a moving one, no bearing, and so on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.fft import irfft, rfft, rfftfreq

from bearingflow.data.recording import Recording
from bearingflow.datasets.plant import PLANT
from bearingflow.datasets.simulator import simulate

VELOCITY_RATE = 2560


def nameplate(recording: Recording, rng: np.random.Generator) -> Recording:
    """The true speed is 55% to 100% of the stated one."""
    return replace(recording, rpm=recording.rpm / rng.uniform(0.55, 1))


def ramp(recording: Recording, rng: np.random.Generator) -> Recording:
    """The first 2 s, with a speed that rises or falls by 10% to 25%, not quite linearly."""
    samples = recording.samples[: round(2 * recording.rate)]
    time, change = np.linspace(-0.5, 0.5, len(samples)), rng.uniform(0.1, 0.25)
    wobble = 0.1 * np.sin(2 * np.pi * (rng.uniform(0.5, 1) * time + rng.random()))
    speed = 1 + rng.choice([-1, 1]) * change * (time + wobble)
    # Four times oversampled, so that interpolating does not filter the resonances.
    fine = irfft(rfft(samples), 4 * len(samples))
    places = 4 * (np.cumsum(speed / speed.mean()) - 1)
    return replace(recording, samples=4 * np.interp(places, np.arange(len(fine)), fine))


def no_bearing(recording: Recording, rng: np.random.Generator) -> Recording:
    return replace(recording, orders=None)


def velocity(recording: Recording, rng: np.random.Generator) -> Recording:
    """Integrated over 10 to 1,000 Hz."""
    hertz = rfftfreq(len(recording.samples), 1 / recording.rate)
    gain = ((hertz >= 10) & (hertz <= 1000)) / (2j * np.pi * np.maximum(hertz, 1))
    size = round(recording.seconds * VELOCITY_RATE)
    samples = irfft(rfft(recording.samples) * gain, size)
    return replace(recording, samples=samples, rate=VELOCITY_RATE)


def stopped(recording: Recording, rng: np.random.Generator) -> Recording:
    """A sensor's noise, white to pink, half of the time with the mains' hum."""
    size = min(len(recording.samples), round(4 * recording.rate))
    slope = np.maximum(rfftfreq(size, 1 / recording.rate), 1) ** -rng.choice([0, 0.25, 0.5])
    noise = irfft(rfft(rng.standard_normal(size)) * slope, size)
    hum = np.sin(2 * np.pi * rng.choice([50, 60]) * np.arange(size) / recording.rate)
    return replace(recording, samples=noise / noise.std() + rng.integers(2) * hum)


def doubles(recordings: Sequence[Recording]) -> Iterator[Recording]:
    """Each inner-race recording plus an outer-race one of its rig and condition, at equal RMS."""

    def condition(recording: Recording) -> list[object]:
        named = [recording.columns.get(name) for name in ("machine", "load", "size")]
        return [*named, recording.rate, recording.columns["label"].partition("_")[2]]

    inners, outers = ([r for r in recordings if r.label == part] for part in ("inner", "outer"))
    for inner, outer in product(inners, outers):
        if condition(inner) == condition(outer) and abs(inner.rpm / outer.rpm - 1) < 0.002:
            size = min(len(inner.samples), len(outer.samples))
            added = inner.samples[:size] / inner.rms + outer.samples[:size] / outer.rms
            yield replace(inner, samples=added)


def plant(fault: str, rng: np.random.Generator) -> Iterator[Recording]:
    """Each simulated machine four times, at 70% to 100% of the nameplate speed that is stated."""
    for rig, seed in product(PLANT.values(), range(4)):
        rpm = rig.rpm * rng.uniform(0.7, 1)
        made = simulate(fault, rig=rig, rpm=rpm, seconds=2, seed=seed, specimen=seed)
        yield replace(made, rpm=rig.rpm)
