"""The families of transfer tasks on the public rigs, as jobs for the comparison runner.

Each target recording is cut in half in time. First halves are there to adapt on, without labels
unless a family gives shots, and second halves are scored.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations, cycle, permutations
from typing import Any, NamedTuple

import numpy as np
from scipy.fft import irfft, rfft, rfftfreq

from bearingflow.data.corpus import Corpus, prepare
from bearingflow.data.recording import Recording
from bearingflow.data.recordings import load
from bearingflow.data.selection import describe
from bearingflow.datasets.disturbances import Disturbance, Wave, disturb, hiss
from bearingflow.settings import Settings
from bearingflow.tasks.comparison.runner import Job
from benchmarks.command import Rigs

LOADS = list(permutations(range(4), 2))
SIZES = (7, 14, 21)
MACHINES = [
    ("cwru", "cwru-fan"),
    ("cwru", "mfpt"),
    ("cwru", "hit"),
    ("hit", "mfpt"),
    ("hit", "cwru"),
    ("mfpt", "hit"),
]
TO_ADI = [("cwru", "adi"), ("hit", "adi"), ("mfpt", "adi")]
NOISY_RATE = 12000  # Hz at which noise is added


class Task(NamedTuple):
    """`source` and `target` select from `corpus`. A window holds `length` samples."""

    dataset: str
    corpus: Corpus
    source: dict[str, Any]
    target: dict[str, Any]
    length: int
    shots: int = 0

    def job(self, method: str) -> Job:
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
        return Job(self.dataset, method, name, Settings.parse(settings, "benchmark"))


Family = Callable[[Rigs], Iterator[Task]]


def _corpus(recordings: Iterable[Recording], *, bearing: bool = True) -> Corpus:
    """The recordings at the lowest rate among them."""
    listed = [each if bearing else replace(each, orders=None) for each in recordings]
    return prepare(listed, min(each.rate for each in listed))


def loads(data: Rigs, *, rig: str = "cwru", length: int = 1024, **how: bool) -> Iterator[Task]:
    corpus = _corpus(load(data(rig)), **how)
    for source, target in LOADS:
        yield Task(rig, corpus, {"load": source}, {"load": target}, length)


def speeds(
    data: Rigs, *, rig: str = "hit", label: str = "label", shots: int = 0, **how: bool
) -> Iterator[Task]:
    corpus = _corpus(load(data(rig), label=label), **how)
    for source, target in permutations(sorted({round(e.rpm or 0) for e in corpus.entries}), 2):
        yield Task(rig, corpus, {"rpm": source}, {"rpm": target}, 4096, shots)


def series(data: Rigs) -> Iterator[Task]:
    """The same bearings, recorded anew, at another load."""
    corpus = _tagged("series", {rig: load(data(rig)) for rig in ("cwru", "cwru-48k")})
    for old, new in permutations(("cwru", "cwru-48k")):
        for first, second in LOADS:
            sides = {"load": first, "series": old}, {"load": second, "series": new}
            yield Task("cwru", corpus, *sides, 1024)


def two_classes(data: Rigs, *, within: Family = loads) -> Iterator[Task]:
    """Every pair of classes as the target, with the tasks of `within` taken in turn."""
    tasks = list(within(data))
    classes = sorted({entry.label for entry in tasks[0].corpus.entries})
    for pair, task in zip(combinations(classes, 2), cycle(tasks)):
        yield task._replace(target=task.target | {"label": list(pair)})


def healthy_alone(data: Rigs) -> Iterator[Task]:
    return (task._replace(target=task.target | {"label": "healthy"}) for task in loads(data))


def noise(data: Rigs, *, source: str = "clean") -> Iterator[Task]:
    """White noise as strong as the recording itself, added at the common rate."""
    clean = [recording.prepared(NOISY_RATE) for recording in load(data("cwru"))]
    corpus = _tagged("signal", {"clean": clean, "noisy": _noisy(clean, hiss)})
    for first, second in LOADS:
        sides = {"load": first, "signal": source}, {"load": second, "signal": "noisy"}
        yield Task("cwru", corpus, *sides, 1024)


def coloured_noise(
    data: Rigs, *, rig: str = "cwru", column: str = "load", length: int = 1024
) -> Iterator[Task]:
    """The same in a band 1.5 to 2.5 kHz wide, which each task draws anew."""
    rng, recordings = np.random.default_rng(0), load(data(rig))
    values = sorted({int(each.columns[column]) for each in recordings})
    clean = {n: [r.prepared(NOISY_RATE) for r in recordings.where(**{column: n})] for n in values}
    for first, second in permutations(values, 2):
        width = rng.uniform(1500, 2500)
        low = rng.uniform(0, NOISY_RATE / 2 - width)
        noisy = _noisy(clean[second], partial(_band_noise, low=low, high=low + width))
        corpus = _tagged("signal", {"clean": clean[first], "noisy": noisy})
        name = f"{rig}, {low:.0f} to {low + width:.0f} Hz"
        yield Task(name, corpus, {column: first}, {column: second}, length)


def _band_noise(
    times: Wave, turns: Wave, rng: np.random.Generator, *, low: float, high: float
) -> Wave:
    hertz = rfftfreq(len(times), times[1])
    inside = (hertz >= low) & (hertz <= high)
    return np.asarray(irfft(rfft(hiss(times, turns, rng)) * inside, len(times)))


def _noisy(clean: list[Recording], by: Disturbance) -> list[Recording]:
    return [disturb(each, by, level=each.rms, seed=seed) for seed, each in enumerate(clean)]


def _tagged(column: str, groups: Mapping[str, Iterable[Recording]]) -> Corpus:
    """One corpus of several groups, with each group's name in `column`."""
    return _corpus(
        replace(each, path=f"{name}/{each.path}", columns={**each.columns, column: name})
        for name, recordings in groups.items()
        for each in recordings
    )


def unseen_bearings(data: Rigs) -> Iterator[Task]:
    for rig in ("cwru", "cwru-fan"):
        corpus = _corpus(load(data(rig), label="fault").where(size=SIZES))
        for held in SIZES:
            others = [size for size in SIZES if size != held]
            yield Task(rig, corpus, {"size": others}, {"size": held}, round(corpus.rate))


def machines(data: Rigs, *, pairs: Iterable[tuple[str, str]] = MACHINES) -> Iterator[Task]:
    for source, target in pairs:
        corpus = _corpus([*load(data(source), label="fault"), *load(data(target), label="fault")])
        sides = {"machine": source}, {"machine": target}
        yield Task(f"{source} to {target}", corpus, *sides, round(corpus.rate))


FAMILIES: dict[str, Family] = {
    "load": loads,
    "load, no bearing given": partial(loads, bearing=False),
    "load at 48 kHz": partial(loads, rig="cwru-48k", length=4096),
    "load, `cwru-fan`": partial(loads, rig="cwru-fan"),
    "series": series,
    "speed": speeds,
    "speed, no bearing given": partial(speeds, bearing=False),
    "speed, `adi`": partial(speeds, rig="adi", label="fault"),
    "speed, `adi` by size": partial(speeds, rig="adi"),
    "one shot": partial(speeds, shots=1),
    "partial, two classes": two_classes,
    "partial, `hit`": partial(two_classes, within=speeds),
    "partial, healthy alone": healthy_alone,
    "white noise": noise,
    "white noise, in the source too": partial(noise, source="noisy"),
    "coloured noise": coloured_noise,
    "coloured noise, `hit`": partial(coloured_noise, rig="hit", column="rpm", length=4096),
    "unseen bearing": unseen_bearings,
    "machine": machines,
    "to `adi`": partial(machines, pairs=TO_ADI),
}
POOLED = "unseen bearing"  # its predictions are pooled over each rig's tasks, and then scored
# `adi` cannot be downloaded, so `--data` must hold it.
NEED_ADI = {"speed, `adi`", "speed, `adi` by size", "to `adi`"}
