"""The families of transfer tasks on the public rigs, as cells for the comparison runner.

Each target recording is cut in half in time. First halves are there to adapt on, without labels
unless a family gives shots, and second halves are scored.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from bearingflow.data.corpus import Corpus, prepare
from bearingflow.data.recording import Recording
from bearingflow.data.recordings import load
from bearingflow.data.selection import describe
from bearingflow.datasets.disturbances import disturb, hiss
from bearingflow.settings import Settings
from bearingflow.tasks.comparison.runner import Cell
from benchmarks.command import Rigs

LOADS = list(permutations(range(4), 2))
SPEEDS = list(permutations((600, 900, 1200), 2))
SIZES = (7, 14, 21)
MACHINES = [
    ("cwru", "cwru-fan"),
    ("cwru", "mfpt"),
    ("cwru", "hit"),
    ("hit", "mfpt"),
    ("hit", "cwru"),
    ("mfpt", "hit"),
]


class Task(NamedTuple):
    """`source` and `target` select from `corpus`. A window holds `length` samples."""

    dataset: str
    corpus: Corpus
    source: dict[str, Any]
    target: dict[str, Any]
    length: int
    shots: int = 0

    def cell(self, method: str) -> Cell:
        settings = {
            "data": {"rate": self.corpus.rate},
            "source": self.source,
            "target": self.target,
            "windows": {"length": self.length},
            "split": {"by": "time", "holdout": 0.5},
            "transfer": {"shots": self.shots},
            "model": {"name": method},
        }
        name = f"{describe(self.source)} to {describe(self.target)}"
        return Cell(self.dataset, method, name, Settings.parse(settings, "benchmark"))


def _corpus(recordings: Iterable[Recording], *, bearing: bool = True) -> Corpus:
    """The recordings at the lowest rate among them."""
    listed = [each if bearing else replace(each, orders=None) for each in recordings]
    return prepare(listed, min(each.rate for each in listed))


def loads(data: Rigs, *, rig: str = "cwru", length: int = 1024, **how: bool) -> Iterator[Task]:
    corpus = _corpus(load(data(rig)), **how)
    for source, target in LOADS:
        yield Task(rig, corpus, {"load": source}, {"load": target}, length)


def speeds(data: Rigs, *, shots: int = 0, **how: bool) -> Iterator[Task]:
    corpus = _corpus(load(data("hit")), **how)
    for source, target in SPEEDS:
        yield Task("hit", corpus, {"rpm": source}, {"rpm": target}, 4096, shots)


def two_classes(data: Rigs) -> Iterator[Task]:
    rng = np.random.default_rng(0)
    for task in loads(data):
        classes = sorted({entry.label for entry in task.corpus.entries})
        drawn = rng.choice(classes, 2, replace=False).tolist()
        yield task._replace(target=task.target | {"label": drawn})


def healthy_alone(data: Rigs) -> Iterator[Task]:
    return (task._replace(target=task.target | {"label": "healthy"}) for task in loads(data))


def noise(data: Rigs, *, source: str = "clean") -> Iterator[Task]:
    """White noise as strong as the recording itself, added at the common rate."""
    clean = [recording.prepared(12000) for recording in load(data("cwru"))]
    noisy = [disturb(each, hiss, level=each.rms, seed=seed) for seed, each in enumerate(clean)]
    corpus = _corpus(
        replace(each, path=f"{name}/{each.path}", columns={**each.columns, "signal": name})
        for name, recordings in (("clean", clean), ("noisy", noisy))
        for each in recordings
    )
    for first, second in LOADS:
        sides = {"load": first, "signal": source}, {"load": second, "signal": "noisy"}
        yield Task("cwru", corpus, *sides, 1024)


def unseen_bearings(data: Rigs) -> Iterator[Task]:
    for rig in ("cwru", "cwru-fan"):
        corpus = _corpus(load(data(rig), label="fault").where(size=SIZES))
        for held in SIZES:
            others = [size for size in SIZES if size != held]
            yield Task(rig, corpus, {"size": others}, {"size": held}, round(corpus.rate))


def machines(data: Rigs) -> Iterator[Task]:
    for source, target in MACHINES:
        corpus = _corpus([*load(data(source), label="fault"), *load(data(target), label="fault")])
        sides = {"machine": source}, {"machine": target}
        yield Task(f"{source} to {target}", corpus, *sides, round(corpus.rate))


FAMILIES: dict[str, Callable[[Rigs], Iterator[Task]]] = {
    "load": loads,
    "load, no bearing given": partial(loads, bearing=False),
    "load at 48 kHz": partial(loads, rig="cwru-48k", length=4096),
    "speed": speeds,
    "speed, no bearing given": partial(speeds, bearing=False),
    "one shot": partial(speeds, shots=1),
    "partial, two classes": two_classes,
    "partial, healthy alone": healthy_alone,
    "noise": noise,
    "noise, in the source too": partial(noise, source="noisy"),
    "unseen bearing": unseen_bearings,
    "machine": machines,
}
POOLED = "unseen bearing"  # its predictions are pooled over each rig's tasks, and then scored
ONLY_AUTO = {"load, no bearing given", "load at 48 kHz", "speed, no bearing given"}
