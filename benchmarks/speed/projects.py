"""Simulated recordings and projects to time, from a rig that nothing was tuned to."""

import shutil
from pathlib import Path

import pandas as pd

from bearingflow.datasets.simulator import FAULTS, Rig, simulate, write
from benchmarks.speed.measuring import Cost, measure

RIG = Rig("bench", "6203", rpm=1480, modes=((800, 0.06), (3100, 0.03), (4600, 0.04)), noise=0.5)


def recordings(work: Path, size: int) -> Path:
    """A folder of `size` recordings of ten seconds at 12 kHz, at four loads, made once."""
    folder, tables = work / f"recordings-{size}", []
    if not folder.exists():
        for seed in range(-(-size // 16)):
            cases = [(fault, load) for load in range(4) for fault in FAULTS][: size - 16 * seed]
            write([simulate(f, rig=RIG, load=n, seconds=10, seed=seed) for f, n in cases], folder)
            tables.append(pd.read_csv(folder / "recordings.csv", dtype=str))
        pd.concat(tables).to_csv(folder / "recordings.csv", index=False)
    return folder


def init(work: Path, origin: Path, source: str = "load=0") -> tuple[Path, Cost]:
    """A new project whose target is load 3."""
    root = work / "project"
    shutil.rmtree(root, ignore_errors=True)
    sides = ["--source", source, "--target", "load=3"]
    return root, measure(work, "bearingflow", "init", root, "--from", origin, *sides)
