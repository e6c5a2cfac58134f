"""A seeded model of a bearing's vibration. Whatever it makes is marked `origin=simulated`.

A defect strikes once each time it meets a rolling element or a race. Slip jitters those strikes,
the load zone swells and fades them, and each rings the housing's resonances. The shaft's harmonics
and broadband noise are always there.
"""

import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from numpy.typing import NDArray
from scipy.fft import irfft, rfft, rfftfreq

from bearingflow.bearings import fault_orders
from bearingflow.data.recording import Recording

FAULTS = ("healthy", "inner", "outer", "ball")


@dataclass(frozen=True)
class Rig:
    """A machine. Each of `modes` is a resonance: its frequency in Hz and its damping ratio."""

    name: str = "demo"
    bearing: str = "6205"
    rate: float = 12000
    rpm: float = 1800
    modes: tuple[tuple[float, float], ...] = ((1100, 0.05), (2500, 0.04), (3900, 0.03))
    noise: float = 0.3
    slip: float = 0.01


DEMO = Rig()


def simulate(
    fault: str,
    *,
    rig: Rig = DEMO,
    load: float = 0,
    severity: float = 1,
    specimen: int = 0,
    seconds: float = 4,
    seed: int = 0,
) -> Recording:
    """A recording of one of `FAULTS`. Load, 0 to 3, slows the shaft and stiffens the housing."""
    kind = FAULTS.index(fault)
    rng = np.random.default_rng([seed, kind, specimen, round(load * 1000)])
    size = round(seconds * rig.rate)
    rpm = rig.rpm * (1 - 0.04 * load)
    turns = np.arange(size) / rig.rate * rpm / 60

    # Where a defect sits decides how well it drives each resonance, whatever the load.
    coupling = np.random.default_rng([kind, specimen]).uniform(0.2, 1, len(rig.modes))
    housing = _resonances(rig, load, size)
    background = irfft(rfft(rng.standard_normal(size)) * housing.sum(axis=0), size)
    samples = rig.noise * (rng.standard_normal(size) + background / background.std())
    for harmonic in range(1, 5):
        phase = 2 * np.pi * (harmonic * turns + rng.random())
        samples += 0.2 * (1 + 0.3 * load) / harmonic * np.sin(phase)
    if fault != "healthy":
        ringing = irfft(rfft(_strikes(fault, rig, turns, rng)) * (coupling @ housing), size)
        samples += 0.5 * severity * (1 + 0.15 * load) * ringing / ringing.std()

    name = f"{rig.name}-{fault}-{specimen}"
    path = f"load{load:g}/{name}-{seed}.wav"
    columns = {
        "path": path,
        "label": fault,
        "load": f"{load:g}",
        "rpm": f"{rpm:g}",
        "bearing": rig.bearing,
        "specimen": name,
        "machine": rig.name,
        "origin": "simulated",
    }
    orders = fault_orders(rig.bearing)
    signal = samples.astype(np.float32)
    return Recording(signal, rig.rate, rpm, orders, path, unit="g", label=fault, columns=columns)


def _resonances(rig: Rig, load: float, size: int) -> NDArray[np.complex128]:
    """Each mode's frequency response, with a gain of 1 at its peak."""
    natural, damping = np.array(rig.modes).T[:, :, None]
    ratio = rfftfreq(size, 1 / rig.rate) / (natural * (1 + 0.05 * load))
    return np.asarray(2j * damping * ratio / (1 - ratio**2 + 2j * damping * ratio))


def _strikes(
    fault: str, rig: Rig, turns: NDArray[np.float64], rng: np.random.Generator
) -> NDArray[np.float64]:
    """The train of impacts, given the shaft's angle in turns at each sample."""
    orders = fault_orders(rig.bearing)
    # An inner-race defect passes the load zone with the shaft, and a ball's with the cage.
    order, carried = {
        "outer": (orders.bpfo, 0.0),
        "inner": (orders.bpfi, 1.0),
        "ball": (2 * orders.bsf, orders.ftf),
    }[fault]
    gaps = (1 + rig.slip * rng.standard_normal(int(turns[-1] * order * 1.1) + 2)) / order
    at = np.cumsum(gaps) - rng.random() / order
    at = at[(at >= 0) & (at < turns[-1])]
    angle = 2 * np.pi * (carried * at + rng.random() * bool(carried))
    zone = 0.2 + 0.8 * np.clip(0.3 + 0.7 * np.cos(angle), 0, None) ** 1.5
    force = zone * rng.lognormal(0, 0.15, len(at))
    return np.bincount(np.searchsorted(turns, at), force, len(turns)).astype(np.float64)


def write(recordings: list[Recording], folder: Path) -> None:
    """Save simulated recordings as 16-bit WAV files at 50 g full scale, with their table."""
    for recording in recordings:
        file = folder / recording.path
        file.parent.mkdir(parents=True, exist_ok=True)
        counts = np.rint(recording.samples / 50 * 32767).astype(np.int16)
        soundfile.write(file, counts, round(recording.rate))
    table = pd.DataFrame([recording.columns for recording in recordings])
    table.to_csv(folder / "recordings.csv", index=False, lineterminator="\n")


def write_demo(folder: Path) -> None:
    """The demo rig: each of `FAULTS` at four loads, ten seconds each."""
    write([simulate(fault, load=n, seconds=10) for n, fault in product(range(4), FAULTS)], folder)


if __name__ == "__main__":
    write_demo(Path(sys.argv[1]))
