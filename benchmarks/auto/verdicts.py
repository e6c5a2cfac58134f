"""A trained model's verdicts on whole recordings, which is what people act on."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

import bearingflow as bf
from bearingflow.data.recording import Recording
from bearingflow.diagnosis import HEALTHY, UNKNOWN
from benchmarks.command import Rigs
from benchmarks.families import MACHINES

Rows = Iterator[tuple[str, str, str]]
RACES = ["inner", "outer"]


def summary(data: Rigs) -> Rows:
    """Rows of what was judged, what was counted, and the count."""
    for case in (_other_loads, _other_machines, _untaught_faults, _more_labels, _without_size):
        yield from case(data)


def _other_loads(data: Rigs) -> Rows:
    for case, rig, column, first in (("load", "cwru", "load", 0), ("speed", "hit", "rpm", 600)):
        recordings = bf.load(data(rig))
        others = [each for each in recordings if int(each.columns[column]) != first]
        model = bf.fit(recordings.where(**{column: first}), _halves(others, 0), shots=0)
        table = _judged(model, _halves(others, 1))
        right = table["verdict"] == table["label"]
        yield f"Another {case}", "right in type and size", _count(right)
        vague = (table["verdict"] == table["fault"]) | (table["verdict"] == UNKNOWN)
        yield "", "wrong in either", _count(~right & ~vague)


def _other_machines(data: Rigs) -> Rows:
    tables = []
    for names in MACHINES:
        source, target = (list(bf.load(data(name), label="fault")) for name in names)
        target = [each for each in target if each.label in {known.label for known in source}]
        rate = min(each.rate for each in source + target)
        model = bf.fit(source, _halves(target, 0), length=round(rate), shots=0)
        tables.append(_judged(model, _halves(target, 1)))
    table = pd.concat(tables)
    right, named = table["verdict"] == table["label"], table["verdict"] != UNKNOWN
    yield "Another machine", "right", _count(right)
    yield "", "faulty, and cleared", _count(table["verdict"][table["fault"] != HEALTHY] == HEALTHY)
    yield from _healthy(table)
    calibration = f"{table['confidence'][named].mean():.1%} / {right[named].mean():.1%}"
    yield "", "mean confidence / share right, where not `unknown`", calibration


def _untaught_faults(data: Rigs) -> Rows:
    recordings, tables = bf.load(data("cwru")), []
    for missing in (*RACES, "ball"):
        model = bf.fit([r for r in recordings.where(load=0) if r.columns["fault"] != missing])
        table = _judged(model, recordings.where(load=[1, 2, 3]))
        tables.append(table.assign(new=table["fault"] == missing))
    table = pd.concat(tables)
    new, known = table[table["new"]], table[~table["new"]]
    yield "Untaught fault", "new, and named by their part", _count(new["verdict"] == new["fault"])
    yield "", "new, and `unknown`", _count(new["verdict"] == UNKNOWN)
    yield "", "new, and cleared", _count(new["verdict"] == HEALTHY)
    yield "", "known, and right in type and size", _count(known["verdict"] == known["label"])


def _more_labels(data: Rigs) -> Rows:
    recordings = bf.load(data("cwru"), label="fault")
    healthy, inner = (list(recordings.where(fault=fault)) for fault in (HEALTHY, "inner"))
    outer = list(recordings.where(fault="outer", size=7, load=0))
    for case, taught in (
        ("Healthy taught", healthy),
        ("The same and one `outer`", healthy + outer),
    ):
        table = _judged(bf.fit(taught, rate=inner[0].rate), inner)
        yield case, "inner-race faults, and named so", _count(table["verdict"] == "inner")


def _without_size(data: Rigs) -> Rows:
    model = bf.fit(bf.load(data("cwru")))
    table = _judged(model, [*bf.load(data("hit")), *bf.load(data("mfpt"))])
    races = table[table["fault"].isin(RACES)]
    named = _count(races["verdict"] == races["fault"])
    yield "Part without size", "race faults, and named by their part", named
    yield from _healthy(table)


def _healthy(table: pd.DataFrame) -> Rows:
    verdicts = table["verdict"][table["fault"] == HEALTHY]
    yield "", "healthy, and cleared", _count(verdicts == HEALTHY)
    yield "", "healthy, and given a fault", _count(~verdicts.isin([HEALTHY, UNKNOWN]))


def _judged(model: bf.Model, recordings: Iterable[Recording]) -> pd.DataFrame:
    judged = ((each, model.diagnose(each)) for each in recordings)
    rows = [(r.label, r.columns["fault"], d.verdict, d.confidence) for r, d in judged]
    return pd.DataFrame(rows, columns=["label", "fault", "verdict", "confidence"])


def _halves(recordings: Iterable[Recording], which: int) -> list[Recording]:
    sizes = ((each, len(each.samples) // 2) for each in recordings)
    return [replace(r, samples=r.samples[which * size : (which + 1) * size]) for r, size in sizes]


def _count(hits: "pd.Series[bool]") -> str:
    return f"{hits.sum()} of {len(hits)} ({hits.mean():.1%})"
