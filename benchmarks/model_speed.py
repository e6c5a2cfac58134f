"""How fast `auto` fits and predicts, beside MiniRocket. Writes its table into docs/comparing.md."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import median
from timeit import repeat
from typing import Any

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier

import bearingflow as bf
from bearingflow.data.recording import Recording
from bearingflow.signals.preprocessing import Floats, standardise
from benchmarks.command import Bench, run
from benchmarks.tables import publish

PAGE = "comparing.md"
LENGTH, REPEATS = 1024, 7
THREADS = 2  # MiniRocket's


def speed(bench: Bench) -> None:
    """From load 0 to load 3 of `cwru`, from samples in memory."""
    cwru = bf.load(bench.data("cwru"))
    source, target = ([r.prepared(12000) for r in cwru.where(load=n)] for n in (0, 3))
    first, second = ([_half(each, which) for each in target] for which in (0, 1))
    X, tested = _windows(source), _windows(second)
    y = np.repeat([r.label for r in source], [len(r.samples) // LENGTH for r in source])

    ours, our_fit = _timed(lambda: bf.fit(source, first, length=LENGTH, shots=0))
    theirs, their_fit = _timed(
        lambda: MiniRocketClassifier(n_jobs=THREADS, random_state=0).fit(X, y)
    )
    rows = [["Seconds to fit", f"{our_fit:.2f}", f"{their_fit:.2f}", f"{their_fit / our_fit:.1f}x"]]
    _, their_time = _timed(lambda: theirs.predict(tested))
    for name, work in {
        "Windows predicted per second": partial(_predict, ours),
        "The same through `diagnose`, with each recording's checks and verdict": ours.diagnose,
    }.items():
        _, our_time = _timed(lambda work=work: list(map(work, second)))
        rates = (f"{len(tested) / seconds:,.0f}" for seconds in (our_time, their_time))
        rows.append([name, *rates, f"{their_time / our_time:.1f}x"])
    publish(PAGE, "speed", ["", "`auto`", "MiniRocket", "`auto` is faster by"], rows)


def _half(recording: Recording, which: int) -> Recording:
    return replace(recording, samples=np.array_split(recording.samples, 2)[which])


def _predict(model: bf.Model, recording: Recording) -> Any:
    context = {"rate": recording.rate, "rpm": recording.rpm, "orders": recording.orders}
    return model.method.predict(model.method.features(_windows([recording]), **context))


def _windows(recordings: Sequence[Recording]) -> Floats:
    whole = (r.samples[: len(r.samples) // LENGTH * LENGTH] for r in recordings)
    return standardise(np.concatenate(list(whole)).reshape(-1, LENGTH))


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and the median seconds after one call to warm up."""
    return work(), median(repeat(work, number=1, repeat=REPEATS))


if __name__ == "__main__":
    run(__doc__, speed)
