"""Accuracy in every family of tasks, verdicts on whole recordings, and the model's speed.

Each part prints its tables, and writes them into docs/benchmarks.md.
"""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from timeit import repeat
from typing import Any

import numpy as np

import bearingflow as bf
from bearingflow.data.recording import Recording
from bearingflow.signals.preprocessing import Floats, standardise
from benchmarks import minirocket, transfer, verdicts
from benchmarks.command import Bench, run
from benchmarks.families import FAMILIES, ONLY_AUTO
from benchmarks.tables import publish

PAGE = "benchmarks.md"
# method: how many of each family's tasks it runs, where not all
RIVALS = {
    "minirocket": None,
    "broad": None,
    "dkelm": None,
    "tlssmm": None,
    "coral-sim": 3,
    "cnn-trees": 3,
}
LENGTH, REPEATS = 1024, 7


def families(bench: Bench) -> None:
    """Balanced accuracy over windows, for each method in each family."""
    data, out = bench
    own, beside = [], []
    for family, listing in FAMILIES.items():
        tasks = list(listing(data))
        ours = transfer.score(family, tasks, "auto", out)
        shares = (f"{share:.1%}" for share in (ours.mean, ours.worst, ours.unadapted))
        own.append([family, len(tasks), *shares, f"{100 * ours.harm:.1f}"])
        if family not in ONLY_AUTO:
            theirs = [transfer.score(family, tasks[:n], name, out) for name, n in RIVALS.items()]
            beside.append([family, *(f"{each.mean:.1%}" for each in (ours, *theirs))])
    names = [f"`{name}`" + (f", {most} tasks" if most else "") for name, most in RIVALS.items()]
    publish(PAGE, "methods", ["Family", "`auto`", *names], beside)
    headings = ["Family", "Tasks", "Mean", "Worst task", "Not adapted", "Most points lost"]
    publish(PAGE, "auto", headings, own)


def recordings(bench: Bench) -> None:
    """Verdicts on whole recordings."""
    publish(
        PAGE, "verdicts", ["Case", "Recordings that are", "Count"], verdicts.summary(bench.data)
    )


def speed(bench: Bench) -> None:
    """From load 0 to load 3 of `cwru`, from samples in memory."""
    cwru = bf.load(bench.data("cwru"))
    source, target = ([r.prepared(12000) for r in cwru.where(load=n)] for n in (0, 3))
    first, second = ([verdicts.half(each, which) for each in target] for which in (0, 1))
    X, tested = _windows(source), _windows(second)
    y = np.repeat([r.label for r in source], [len(r.samples) // LENGTH for r in source])

    ours, our_fit = _timed(lambda: bf.fit(source, first, length=LENGTH, shots=0))
    theirs, their_fit = _timed(lambda: minirocket.classifier(0).fit(X, y))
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
    minirocket.register()
    run(__doc__, speed, recordings, families)
