"""How time and memory grow: with a project, with a fleet's history, and with a recording."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from timeit import repeat

import numpy as np
import psutil
import soundfile

from bearingflow.datasets.simulator import FULL_SCALE, simulate, write
from bearingflow.models.untrained import diagnose
from benchmarks.command import Bench
from benchmarks.speed.large_plant import PATTERN, drop_day, make_plant
from benchmarks.speed.measuring import measure, python
from benchmarks.speed.projects import RIG, init, recordings
from benchmarks.tables import publish

PAGE = "speed.md"

Rows = Iterator[list[object]]


@contextmanager
def _one_core() -> Iterator[None]:
    """For the commands that are started inside. macOS has no such setting."""
    cores = psutil.Process().cpu_affinity()
    psutil.Process().cpu_affinity(cores[:1])
    try:
        yield
    finally:
        psutil.Process().cpu_affinity(cores)


def _add_recording(root: Path) -> None:
    write([simulate("ball", rig=RIG, seconds=10, seed=10**6)], root / "data/new")
    added = (root / "data/new/recordings.csv").read_text().splitlines()[1]
    with (root / "data/recordings.csv").open("a") as table:
        table.write(f"new/{added}\n")


def scale(bench: Bench) -> None:
    """A whole project with `auto`, in which every recording is source or target."""

    def rows() -> Rows:
        small = 0.0
        for size in (16, 3000, 10000):
            root, made = init(bench.work, recordings(bench.work, size), "load=0,1,2")
            first, idle = (measure(root, "bearingflow", "run") for _ in range(2))
            _add_recording(root)
            more = measure(root, "bearingflow", "run")
            small = small or more.seconds
            yield [f"{size:,}", made, first, idle, more, f"{more.seconds / small:.1f}x"]
        root, _ = init(bench.work, recordings(bench.work, size), "load=0,1,2")
        with _one_core():
            alone = measure(root, "bearingflow", "run")
        slower = f"{alone}: {alone.seconds / first.seconds:.2f}x as long"
        yield [f"{size:,}, on one core", "", slower, "", "", ""]

    headings = ["Recordings", "`init`", "First `run`", "Nothing to do", "One more recording"]
    publish(PAGE, "scale", [*headings, "Against the smallest"], rows())


def fleet(bench: Bench) -> None:
    """500 measuring points with a file a day, and no model."""
    root = bench.work / "plant"
    monitor = partial(measure, root, "bearingflow", "monitor", "--settle", 0, "--pattern", PATTERN)

    def rows() -> Rows:
        for days in (2, 365):
            shutil.rmtree(root, ignore_errors=True)
            make_plant(root, days=days)
            monitor()  # which makes Prefect's database
            idle, files = monitor(), drop_day(root, days)
            alone, busy = measure(root, "bearingflow", "diagnose", *files), monitor()
            yield [
                f"`monitor`, {len(files)} new files, {days} days of history",
                busy,
                f"`diagnose`, {alone.seconds:.2f} s, plus an idle pass, {idle.seconds:.2f} s",
                f"{busy.seconds / (alone.seconds + idle.seconds):.2f}x",
            ]
        imported = median(python(root, "import mlflow").seconds for _ in range(3))
        plain = measure(root, "bearingflow", "status")
        paged = measure(root, "bearingflow", "status", "--report", "fleet.html")
        megabytes = (root / "fleet.html").stat().st_size / 1e6
        costs = {"`status`": plain, f"`status --report`, a page of {megabytes:.1f} MB": paged}
        for name, cost in costs.items():
            ratio = f"{cost.seconds / imported:.2f}x"
            yield [name, cost, f"`import mlflow`, {imported:.2f} s", ratio]

    publish(PAGE, "fleet", ["Command", "Cost", "Yardstick", "Ratio"], rows())


def analysis(bench: Bench) -> None:
    """The envelope analysis of one recording in memory, and of a long one through `diagnose`."""

    def cases(seconds: float) -> dict[str, object]:
        made = partial(simulate, "inner", rig=RIG, seconds=seconds)
        steady = replace(made(), rpm=1800)
        others = tuple(replace(made(seed=seed), channel=str(seed)) for seed in (1, 2))
        return {
            "A nameplate speed": steady,
            "No bearing": replace(steady, orders=None),
            "A moving speed": made(ramp=0.2),
            "A tacho": made(ramp=0.2, tacho=True),
            "Three channels": replace(steady, other_channels=others),
        }

    def milliseconds(recording: object) -> str:
        return f"{1000 * median(repeat(partial(diagnose, recording), number=1, repeat=5)):.1f} ms"

    columns = [cases(seconds) for seconds in (2, 20, 200)]
    rows = ([name, *(milliseconds(each[name]) for each in columns)] for name in columns[0])
    publish(PAGE, "analysis", ["Case", "2 s", "20 s", "200 s"], rows)

    def long(minutes: int) -> list[object]:
        file = bench.work / "long.wav"
        minute = simulate("inner", rig=RIG, seconds=60).samples / FULL_SCALE
        soundfile.write(file, np.tile(minute, minutes), round(RIG.rate))
        given = ["--rpm", RIG.rpm, "--bearing", RIG.bearing, "--unit", "g", "--scale", FULL_SCALE]
        return [minutes, measure(bench.work, "bearingflow", "diagnose", file, *given)]

    publish(PAGE, "long recording", ["Minutes", "`diagnose`"], map(long, (6, 60)))
