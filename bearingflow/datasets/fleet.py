"""A simulated plant over 90 days, laid out for the monitor. Some of its machines wear out."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from os import utime
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from bearingflow.data.recording import Recording
from bearingflow.datasets.disturbances import knocks, unbalance
from bearingflow.datasets.plant import PLANT
from bearingflow.datasets.simulator import FULL_SCALE, Rig, simulate, stopped

DAYS = 90
UNBALANCE = "unbalance"


@dataclass(frozen=True)
class Life:
    """A machine's 90 days.

    Its `fault` begins on the day `onset`, and grows exponentially to `end`: a severity, or for
    unbalance mm/s. A drive takes it down to the share `slowest` of its speed. A `standby` stands
    still for its first two weeks, and then runs every other week.
    """

    name: str
    rig: Rig
    fault: str = "healthy"
    onset: int = DAYS
    end: float = 0
    slowest: float = 1
    standby: bool = False

    def growth(self, day: int) -> float:
        """From 0 on the day of onset to 1 on the last."""
        elapsed = max(0, day - self.onset) / max(1, DAYS - self.onset)
        return float(np.expm1(3 * elapsed) / np.expm1(3))

    def record(self, day: int, *, rate: float, seed: int) -> Recording:
        """Speed and load vary from day to day, and now and then something knocks."""
        rng = np.random.default_rng([seed, day, *self.name.encode()])
        rig, draw = replace(self.rig, rate=rate), int(rng.integers(2**31))
        if self.standby and (day <= 14 or day // 7 % 2):
            return stopped(rig=rig, seconds=2, seed=draw)
        pace, size = rng.uniform(self.slowest, 1), self.end * self.growth(day)
        extra = [partial(knocks, g=0.4)] if rng.random() < 0.03 else []
        if self.fault == UNBALANCE:
            extra.append(partial(unbalance, mm_s=size))
        rig = replace(rig, disturbances=(*rig.disturbances, *extra))
        fault = "healthy" if self.fault == UNBALANCE else self.fault
        rpm = rig.rpm * pace * rng.uniform(0.99, 1.01)
        made = simulate(fault, rig=rig, severity=size, seconds=2, seed=draw, rpm=rpm)
        return replace(made, samples=made.samples * rng.lognormal(0, 0.1))

    @property
    def row(self) -> dict[str, object]:
        """Its row of machines.csv, which knows only the nameplate."""
        rpm = f"{self.rig.rpm:g}"
        if self.slowest < 1:
            rpm = f"{self.rig.rpm * self.slowest * 0.95:.0f}-{rpm}"
        nameplate = {"machine": self.name, "point": "DE", "rpm": rpm, "bearing": self.rig.bearing}
        return nameplate | {"unit": "g", "scale": FULL_SCALE, "origin": "simulated"}


LIVES = (
    Life("feed-pump", PLANT["pump"], "outer", onset=30, end=8),
    Life("conveyor", PLANT["drive"], "inner", onset=50, end=1, slowest=0.55),
    Life("exhaust-fan", PLANT["motor"], UNBALANCE, onset=20, end=9),
    Life("standby-pump", PLANT["pump"], standby=True),
    Life("gearbox", PLANT["chipped"]),
    Life("cooling-pump", PLANT["cavitating"]),
    Life("mixer", PLANT["buzzing"], slowest=0.55),
    Life("compressor", PLANT["misaligned"]),
)


def write_fleet(
    folder: Path,
    lives: Iterable[Life] = LIVES,
    *,
    every: int = 1,
    rate: float = 25600,
    seed: int = 0,
) -> None:
    """Write `machines.csv` and `inbox/MACHINE/DATE.wav`, for `every` so many days up to today."""
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    rows = []
    for life in lives:
        rows.append(life.row)
        (inbox := folder / "inbox" / life.name).mkdir(parents=True, exist_ok=True)
        for day in range(DAYS, 0, -every):
            time = today - timedelta(days=DAYS - day)
            file = inbox / f"{time:%Y-%m-%d}.wav"
            samples = life.record(day, rate=rate, seed=seed).samples
            soundfile.write(file, samples / FULL_SCALE, round(rate), subtype="PCM_24")
            utime(file, (time.timestamp(),) * 2)
    pd.DataFrame(rows).to_csv(folder / "machines.csv", index=False, lineterminator="\n")


def write_demo_fleet(folder: Path) -> None:
    """Five of the machines, read every third day."""
    write_fleet(folder, LIVES[:5], every=3, rate=12800)


if __name__ == "__main__":
    write_demo_fleet(Path(sys.argv[1]))
