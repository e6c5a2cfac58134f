"""How fast files are read."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np
import pyarrow as pa
from pyarrow import csv

from bearingflow import read
from bearingflow.datasets.simulator import simulate
from benchmarks.command import Bench
from benchmarks.speed.exports import TEXT_WRITERS, WRITERS
from benchmarks.speed.measuring import measure
from benchmarks.speed.projects import RIG
from benchmarks.tables import publish

RATE = 12000
REPEATS = 5


def write(folder: Path, rows: int) -> tuple[Path, Path, np.ndarray]:
    """A time column and one channel, in two dialects."""
    samples = np.random.default_rng(0).standard_normal(rows).round(6)
    clean, export = folder / "clean.csv", folder / "export.csv"
    table = pa.table({"time": (np.arange(rows) / RATE).round(7), "acceleration": samples})
    csv.write_csv(table, clean)
    with clean.open("rb") as source, export.open("wb") as target:
        source.readline()
        target.write("\ufeffPump 3, drive end\r\n\r\nTime (s);Acceleration (m/s²)\r\n".encode())
        while block := source.read(1 << 24):
            target.write(block.translate(bytes.maketrans(b",.", b";,")).replace(b"\n", b"\r\n"))
        target.write(b";\r\n\r\n")
    return clean, export, samples


def long_table(bench: Bench) -> None:
    """Ten million rows of CSV, against pyarrow on the clean file."""
    clean, export, samples = write(bench.work, 10_000_000)
    for recording in map(read, (clean, export)):
        assert recording.rate == RATE
        assert np.array_equal(recording.samples, samples)
    calls = {
        "pyarrow, clean file": partial(csv.read_csv, clean),
        "`bf.read`, clean file": partial(read, clean),
        "`bf.read`, with a title, BOM, CRLF, semicolons and decimal commas": partial(read, export),
    }
    # In turns, so that a busy moment slows all three alike.
    rounds = [[timeit(call, number=1) for call in calls.values()] for _ in range(REPEATS)]
    medians = dict(zip(calls, np.median(rounds, axis=0), strict=True))
    yardstick = medians["pyarrow, clean file"]
    rows = ([name, f"{time:.2f} s", f"{time / yardstick:.2f}x"] for name, time in medians.items())
    publish("speed.md", "long table", ["Reader", "Time", "Ratio"], rows)


def readers(bench: Bench) -> None:
    """Each format, through `bf.read` once its library is loaded and through `inspect`."""
    signal = simulate("inner", rig=RIG, seconds=80).samples / 50

    def row(name: str) -> Iterator[object]:
        yield f"`{name}`"
        for seconds in (8, 80):
            file = bench.work / f"{seconds}-{name}"
            file.unlink(missing_ok=True)
            (WRITERS | TEXT_WRITERS)[name](file, signal[: seconds * RATE].astype(float), RATE)
            read(file)
            yield f"{1000 * timeit(partial(read, file), number=1):,.1f} ms"
            yield measure(bench.work, "bearingflow", "inspect", file)

    headings = ["File", "`bf.read`, 8 s", "`inspect`, 8 s", "`bf.read`, 80 s", "`inspect`, 80 s"]
    publish("speed.md", "readers", headings, map(row, WRITERS | TEXT_WRITERS))
