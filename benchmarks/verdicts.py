"""Verdicts on whole recordings, which is what people act on."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

import bearingflow as bf
from bearingflow.data.recording import Recording
from bearingflow.diagnosis import UNKNOWN, Diagnosis
from bearingflow.models import untrained
from bearingflow.models.auto.signs import FAULTS
from benchmarks.command import Rigs
from benchmarks.families import MACHINES

RIGS = ("cwru", "cwru-fan", "mfpt", "hit")


def _table(judged: Iterable[tuple[Recording, Diagnosis]]) -> pd.DataFrame:
    rows = [(r.label, r.columns["fault"], d.verdict, d.confidence) for r, d in judged]
    return pd.DataFrame(rows, columns=["label", "fault", "verdict", "confidence"])


def half(recording: Recording, which: int) -> Recording:
    size = len(recording.samples) // 2
    return replace(recording, samples=recording.samples[which * size : (which + 1) * size])


def machine(data: Rigs) -> pd.DataFrame:
    """The second halves of each other machine, after adapting on the first without labels."""
    judged = []
    for names in MACHINES:
        source, target = (list(bf.load(data(name), label="fault")) for name in names)
        target = [each for each in target if each.label in {known.label for known in source}]
        rate = min(each.rate for each in source + target)
        model = bf.fit(source, [half(each, 0) for each in target], length=round(rate), shots=0)
        judged += [(each, model.diagnose(half(each, 1))) for each in target]
    return _table(judged)


def unknown(data: Rigs, label: str) -> pd.DataFrame:
    """Loads 1 to 3 of `cwru`, by a model of load 0 that lacks one type of fault, each in turn."""
    recordings = bf.load(data("cwru"), label=label)
    tested, tables = list(recordings.where(load=[1, 2, 3])), []
    for missing in FAULTS:
        model = bf.fit([r for r in recordings.where(load=0) if r.columns["fault"] != missing])
        table = _table((each, model.diagnose(each)) for each in tested)
        tables.append(table.assign(new=table["fault"] == missing))
    return pd.concat(tables)


def without_a_model(data: Rigs, *, speed: float = 1) -> pd.DataFrame:
    """Every recording of `RIGS`, with `speed` times its true speed stated."""
    every = (each for rig in RIGS for each in bf.load(data(rig), label="fault"))
    return _table((r, untrained.diagnose(replace(r, rpm=speed * (r.rpm or 0)))) for r in every)


def _count(hits: "pd.Series[bool]") -> str:
    return f"{hits.sum()} of {len(hits)} ({hits.mean():.1%})"


def _alarms(table: pd.DataFrame) -> str:
    return _count(table["verdict"][table["fault"] == "healthy"].isin(FAULTS))


def summary(data: Rigs) -> list[tuple[str, str, str]]:
    """Rows of what was judged, what was counted, and the count."""
    table = machine(data)
    right, named = table["verdict"] == table["label"], table["verdict"] != UNKNOWN
    calibration = f"{table['confidence'][named].mean():.1%} / {right[named].mean():.1%}"
    rows = [
        ("Another machine", "right", _count(right)),
        ("", "healthy, and given a fault", _alarms(table)),
        ("", "mean confidence / share right, where a class is named", calibration),
    ]
    for label, classes in (("fault", "classes by type"), ("label", "by type and size")):
        table = unknown(data, label)
        new, known = table["verdict"][table["new"]], table["verdict"][~table["new"]]
        rows += [
            (f"Untaught fault, {classes}", "new, and `unknown`", _count(new == UNKNOWN)),
            ("", "new, and `healthy`", _count(new == "healthy")),
            ("", "known, and `unknown`", _count(known == UNKNOWN)),
        ]
    for speed, stated in {1: "", 0.96: ", speed stated 4% low", 1.04: ", 4% high"}.items():
        table = without_a_model(data, speed=speed)
        races = table[table["fault"].isin(["inner", "outer"])]
        rows += [
            (
                f"No model{stated}",
                "inner or outer, and right",
                _count(races["verdict"] == races["fault"]),
            ),
            ("", "healthy, and given a fault", _alarms(table)),
        ]
    return rows
