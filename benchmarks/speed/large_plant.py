"""A large simulated plant with a long history, on which `monitor` and `status` are timed."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from bearingflow.datasets.fleet import DAYS, LIVES
from bearingflow.datasets.simulator import FULL_SCALE
from bearingflow.tasks.monitoring import exports, passes
from bearingflow.tasks.monitoring.watch import Watch
from bearingflow.tasks.project import creation
from bearingflow.tasks.project.folder import Project

POINTS = ("DE", "NDE")
PATTERN = "{machine}/{point}/{time}.wav"
RATE = 25600
FIRST_DAY = datetime(2026, 1, 1, tzinfo=UTC)


def make_plant(root: Path, *, points: int = 500, days: int = 365) -> None:
    """A project with `days` daily readings of each point. Only the first day's are of files."""
    machines = range(points // len(POINTS))
    rows = [
        LIVES[n % len(LIVES)].row | {"machine": f"m{n}", "point": point}
        for n in machines
        for point in POINTS
    ]
    table = root.with_name(f"{root.name}-machines.csv")
    pd.DataFrame(rows).to_csv(table, index=False)
    creation.init(root, machines=table, source={}, target={})
    drop_day(root, 0)
    rng = np.random.default_rng(0)
    with passes.opened(Project(root), Watch(pattern=PATTERN, settle_seconds=0)) as fleet:
        for first in passes.read_inbox(fleet):
            levels = {name: level for name, level in first.levels.items() if level}
            for day, gain in enumerate(rng.lognormal(0, 0.1, days - 1).tolist(), 1):
                varied = {name: round(level * gain, 5) for name, level in levels.items()}
                later = replace(first, **varied, at=first.at + 86400 * day, key=f"{first.key}{day}")
                fleet.history.add(replace(later, rms=later.acceleration, file=later.key))
        fleet.assess()
        exports.export(fleet.history)


def drop_day(root: Path, day: int) -> list[Path]:
    """A new file of two seconds for each point, dated this many days after the first."""
    signals = [life.record(DAYS - day % 7, rate=RATE, seed=day).samples for life in LIVES]
    files = []
    for row in pd.read_csv(root / "machines.csv").itertuples():
        file = root / f"inbox/{row.machine}/{row.point}/{FIRST_DAY + timedelta(day):%Y-%m-%d}.wav"
        file.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(file, signals[int(row.machine[1:]) % len(LIVES)] / FULL_SCALE, RATE)
        files.append(file)
    return files
