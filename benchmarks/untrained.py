"""Verdicts with no trained model, on recordings as a plant would present them.

Each part prints its table, and writes it into docs/evidence.md. `--data` must hold `adi` too.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

import bearingflow as bf
from bearingflow.diagnosis import PARTS
from bearingflow.signals import thresholds
from bearingflow.signals.evidence import examine
from benchmarks import altered
from benchmarks.command import Bench, Rigs, run
from benchmarks.tables import publish

PAGE = "evidence.md"
RIGS = ("cwru", "cwru-fan", "mfpt", "hit", "adi")
RACES = ("inner", "outer")
CHANGES = {
    "as published": lambda recording, rng: recording,
    "nameplate": altered.nameplate,
    "ramp": altered.ramp,
    "no bearing": altered.no_bearing,
    "nameplate, no bearing": lambda each, rng: altered.no_bearing(
        altered.nameplate(each, rng), rng
    ),
    "velocity": altered.velocity,
    "stopped": altered.stopped,
}
HEADINGS = ["Race right", "wrong part", "cleared", "Healthy given a fault", "cleared"]
HEADINGS += ["Ball named", "cleared"]
DEPTHS, SCORES = (0.15, 0.2, 0.25, 0.3, 0.35), (3.5, 4.5, 5.5)


@cache
def _recordings(data: Rigs) -> list[bf.Recording]:
    return [each for rig in RIGS for each in bf.load(data(rig), label="fault")]


def _changed(data: Rigs, change: str) -> Iterator[bf.Recording]:
    rng = np.random.default_rng(0)
    return (CHANGES[change](recording, rng) for recording in _recordings(data))


def _judged(recordings: Iterable[bf.Recording]) -> pd.DataFrame:
    rows = [
        (each.columns["machine"], each.label, examine(each).verdict.name) for each in recordings
    ]
    table = pd.DataFrame(rows, columns=["rig", "truth", "verdict"])
    right = table["verdict"] == table["truth"]
    wrong = table["verdict"].isin(PARTS) & ~right
    return table.assign(right=right, wrong=wrong, cleared=table["verdict"] == "healthy")


def _share(hits: "pd.Series[bool]") -> str:
    return f"{hits.sum()}/{len(hits)} ({hits.mean():.0%})" if len(hits) else "-"


def _cells(table: pd.DataFrame) -> list[str]:
    races, healthy, balls = (
        table[table["truth"].isin(kinds)] for kinds in (RACES, ["healthy"], ["ball"])
    )
    counted = [races["right"], races["wrong"], races["cleared"], healthy["wrong"]]
    return list(map(_share, [*counted, healthy["cleared"], balls["right"], balls["cleared"]]))


def families(bench: Bench) -> None:
    """Each change to the recordings."""
    sets = {change: _changed(bench.data, change) for change in CHANGES}
    adi = bf.load(bench.data("adi"), label="fault")
    sets["channels"] = (adi.read(row | {"channel": "all"}) for row in adi.rows)
    rng = np.random.default_rng(0)
    kinds = ("healthy", *RACES, "ball")
    sets["plant (simulated)"] = (each for kind in kinds for each in altered.plant(kind, rng))
    rows = ([name, *_cells(_judged(recordings))] for name, recordings in sets.items())
    publish(PAGE, "families", ["Family", *HEADINGS], rows)


def doubles(bench: Bench) -> None:
    """Two race faults at once."""
    races = [each for each in _recordings(bench.data) if each.label in RACES]
    named = [each for each in races if examine(each).verdict.name == each.label]
    rows = [
        [name, _share(pd.Series([set(RACES) <= set(examine(each).faults) for each in sums]))]
        for name, sums in (
            ("All", altered.doubles(races)),
            ("Those whose two faults are each named when alone", altered.doubles(named)),
        )
    ]
    publish(PAGE, "doubles", ["Pairs", "Both in `faults`"], rows)


def left_out(bench: Bench) -> None:
    """`DEEP` and `CLEAR`, set on the other rigs and scored on each in turn: nameplate family."""
    shipped, tables = (thresholds.DEEP, thresholds.CLEAR), []
    for thresholds.DEEP, thresholds.CLEAR in product(DEPTHS, SCORES):
        table = _judged(_changed(bench.data, "nameplate"))
        tables.append(table.assign(deep=thresholds.DEEP, clear=thresholds.CLEAR))
    thresholds.DEEP, thresholds.CLEAR = shipped
    trials = pd.concat(tables).replace({"rig": {"cwru-fan": "cwru"}})  # two ends of one motor
    # A wrong fault costs three times what a missed one does.
    trials["gain"] = (trials["right"] & ~trials["cleared"]) - 3.0 * trials["wrong"]

    rows, scored = [], []
    for rig in trials["rig"].unique():
        gains = trials[trials["rig"] != rig].groupby(["deep", "clear"])["gain"].sum()
        deep, clear = gains[gains == gains.max()].index[-1]  # of equals, the most cautious
        own = trials[(trials["rig"] == rig) & (trials["deep"] == deep) & (trials["clear"] == clear)]
        scored.append(own)
        rows.append([f"`{rig}`", deep, clear, *_cells(own)])
    rows.append(["All", "", "", *_cells(pd.concat(scored))])
    publish(PAGE, "left out", ["Left out", "`DEEP`", "`CLEAR`", *HEADINGS], rows)


if __name__ == "__main__":
    run(__doc__, families, doubles, left_out)
