"""A seeded model of a machine's vibration in g. Whatever it makes is marked `origin=simulated`.

A defect gives an impact each time it meets a rolling element or a race. Slip jitters the impacts,
the load zone swells and fades them, and each rings the housing's resonances. The shaft's harmonics
and broadband noise are always there; `disturbances` has the rest of the machine.
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from numpy.typing import NDArray
from scipy.fft import irfft, rfft, rfftfreq

from bearingflow.bearings import fault_orders
from bearingflow.data.recording import Recording
from bearingflow.datasets.disturbances import Disturbance, Wave

FAULTS = ("healthy", "inner", "outer", "ball")  # the demo's classes
KINDS = (*FAULTS, "cage")
FULL_SCALE = 50  # g, of the files that `write` saves
SENSOR_NOISE = 0.002  # g RMS


@dataclass(frozen=True)
class Rig:
    """A machine whose nameplate says `rpm`, recorded at `rate` Hz.

    Each of `modes` is a resonance: its frequency in Hz and its damping ratio. `slip` jitters the
    gaps between impacts. `level` multiplies the noise, the shaft's harmonics and the impacts: 1 is
    a rough test rig, and 0.1 a motor in good order. `waviness` is the depth to which the passing
    balls modulate the noise, which gives a healthy bearing faint lines at BPFO.
    """

    name: str = "demo"
    bearing: str = "6205"
    rate: float = 12000
    rpm: float = 1800
    modes: tuple[tuple[float, float], ...] = ((1100, 0.05), (2500, 0.04), (3900, 0.03))
    noise: float = 0.3
    slip: float = 0.01
    level: float = 1
    waviness: float = 0
    disturbances: tuple[Disturbance, ...] = ()


DEMO = Rig()


def simulate(
    fault: str | Mapping[str, float],
    *,
    rig: Rig = DEMO,
    load: float = 0,
    severity: float = 1,
    specimen: int = 0,
    seconds: float = 4,
    seed: int = 0,
    rpm: float | None = None,
    ramp: float = 0,
    tacho: bool = False,
) -> Recording:
    """A recording of a running machine. Its `rpm` is the true mean speed.

    Args:
        fault: One of `KINDS`, or several with the severity of each.
        rig: The machine.
        load: From 0 to 3. It slows the shaft and stiffens the housing.
        severity: The impacts' RMS, in proportion. At 1 they are a little above the noise.
        specimen: Which physical bearing. Each drives the resonances in its own way.
        seconds: The length.
        seed: Another seed is another recording of the same state.
        rpm: The speed without load, if not the nameplate's. A slower machine is quieter.
        ramp: How far the speed moves from start to end, as a share of its mean.
        tacho: Whether to record a pulse of 5 V at each turn.

    Example:
        >>> simulate({"inner": 1, "outer": 0.5}, rpm=1200, ramp=-0.15).label
        'inner+outer'
    """
    faults = {fault: 1.0} if isinstance(fault, str) else fault
    state = [seed, KINDS.index(next(iter(faults))), specimen, round(load * 1000)]
    rng = np.random.default_rng(state)
    times = np.arange(round(seconds * rig.rate)) / rig.rate
    pace = (rpm or rig.rpm) / rig.rpm
    speed = (rpm or rig.rpm) * (1 - 0.04 * load)
    turns = _ramped(times, ramp, np.random.default_rng([*state, 1])) * speed / 60
    housing = _resonances(rig, load, len(times))

    # Rolling noise and impacts grow with the speed, and the rotor's forces with its square.
    samples = pace * _rolling_noise(rig, turns, housing, rng)
    for harmonic in range(1, 5):
        phase = 2 * np.pi * (harmonic * turns + rng.random())
        samples += pace**2 * 0.2 * (1 + 0.3 * load) / harmonic * np.sin(phase)
    for part in (part for part in faults if part != "healthy"):
        # Where a defect sits decides how well it drives each resonance, whatever the load.
        place = np.random.default_rng([KINDS.index(part), specimen])
        response = place.uniform(0.2, 1, len(rig.modes)) @ housing
        ringing = irfft(rfft(_impacts(part, rig, turns, rng)) * response, len(times))
        size = 0.5 * severity * faults[part] * pace * (1 + 0.15 * load)
        samples += size * ringing / (ringing.std() or 1)
    samples *= rig.level
    for disturbance in rig.disturbances:
        samples += disturbance(times, turns, rng)

    recording = _recorded(samples, rig, "+".join(faults), speed, load, specimen, seed)
    return replace(recording, tacho=np.float32(5) * (turns % 1 < 0.1)) if tacho else recording


def stopped(*, rig: Rig = DEMO, seconds: float = 4, seed: int = 0) -> Recording:
    """A machine at rest: the sensor's own noise. The recording's `rpm` is the nameplate's."""
    noise = np.random.default_rng(seed).normal(0, SENSOR_NOISE, round(seconds * rig.rate))
    return _recorded(noise, rig, "stopped", rig.rpm, load=0, specimen=0, seed=seed)


def _recorded(
    samples: Wave, rig: Rig, label: str, rpm: float, load: float, specimen: int, seed: int
) -> Recording:
    name = f"{rig.name}-{label}-{specimen}"
    path = f"load{load:g}/{name}-{seed}.wav"
    columns = {
        "path": path,
        "label": label,
        "load": f"{load:g}",
        "rpm": f"{rpm:g}",
        "bearing": rig.bearing,
        "specimen": name,
        "machine": rig.name,
        "origin": "simulated",
    }
    orders = fault_orders(rig.bearing)
    signal = samples.astype(np.float32)
    return Recording(signal, rig.rate, rpm, orders, path, unit="g", label=label, columns=columns)


def _ramped(times: Wave, ramp: float, rng: np.random.Generator) -> Wave:
    """The time that the shaft would need at its mean speed to get as far as it has at `times`.

    Relative to the mean, the speed is a straight line plus a bow and an S-bend of a few percent
    of the ramp. These are cosines, so they leave the mean as it is.
    """
    if not ramp:
        return times
    share = times / times[-1]
    bow, bend = rng.uniform(0.04, 0.08, 2) * rng.choice([-1, 1], 2)
    course = share - 0.5 + bow * np.cos(2 * np.pi * share) + bend / 2 * np.cos(3 * np.pi * share)
    course *= ramp / (course[-1] - course[0])
    return np.asarray(times + (np.cumsum(course) - course[0]) * times[1])


def _rolling_noise(
    rig: Rig, turns: Wave, housing: NDArray[np.complex128], rng: np.random.Generator
) -> Wave:
    """White noise, and as much again through the housing's resonances."""
    size = len(turns)
    passing = 2 * np.pi * fault_orders(rig.bearing).bpfo * turns
    swell = 1 + rig.waviness * (np.cos(passing) + np.cos(2 * passing) / 2)
    coloured = irfft(rfft(rng.standard_normal(size) * swell) * housing.sum(axis=0), size)
    return np.asarray(rig.noise * (rng.standard_normal(size) + coloured / coloured.std()))


def _resonances(rig: Rig, load: float, size: int) -> NDArray[np.complex128]:
    """Each mode's frequency response, with a gain of 1 at its peak."""
    natural, damping = np.array(rig.modes).T[:, :, None]
    ratio = rfftfreq(size, 1 / rig.rate) / (natural * (1 + 0.05 * load))
    return np.asarray(2j * damping * ratio / (1 - ratio**2 + 2j * damping * ratio))


def _impacts(fault: str, rig: Rig, turns: Wave, rng: np.random.Generator) -> Wave:
    """The train of impacts, given the shaft's angle in turns at each sample."""
    orders = fault_orders(rig.bearing)
    # An inner-race defect passes the load zone with the shaft, and a ball's with the cage.
    order, carried = {
        "outer": (orders.bpfo, 0.0),
        "inner": (orders.bpfi, 1.0),
        "ball": (2 * orders.bsf, orders.ftf),
        "cage": (orders.ftf, 0.0),
    }[fault]
    gaps = (1 + rig.slip * rng.standard_normal(int(turns[-1] * order * 1.1) + 2)) / order
    at = np.cumsum(gaps) - rng.random() / order
    at = at[(at >= 0) & (at < turns[-1])]
    angle = 2 * np.pi * (carried * at + rng.random() * bool(carried))
    zone = 0.2 + 0.8 * np.clip(0.3 + 0.7 * np.cos(angle), 0, None) ** 1.5
    force = zone * rng.lognormal(0, 0.15, len(at))
    return np.bincount(np.searchsorted(turns, at), force, len(turns)).astype(np.float64)


def write(recordings: list[Recording], folder: Path) -> None:
    """Save recordings as 16-bit WAV files, with their table. A tacho is the second channel."""
    rows = []
    for recording in recordings:
        file = folder / recording.path
        file.parent.mkdir(parents=True, exist_ok=True)
        signal, row = recording.samples, dict(recording.columns)
        if recording.tacho is not None:
            signal, row = np.c_[signal, recording.tacho], row | {"channel": "1", "tacho": "2"}
        counts = np.rint(signal / FULL_SCALE * 32767).astype(np.int16)
        soundfile.write(file, counts, round(recording.rate))
        rows.append(row)
    pd.DataFrame(rows).to_csv(folder / "recordings.csv", index=False, lineterminator="\n")


def write_demo(folder: Path) -> None:
    """The demo rig: each of `FAULTS` at four loads, ten seconds each."""
    write([simulate(fault, load=n, seconds=10) for n, fault in product(range(4), FAULTS)], folder)


if __name__ == "__main__":
    write_demo(Path(sys.argv[1]))
