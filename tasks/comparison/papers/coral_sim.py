"""A CNN with CORAL and a similarity loss, without target labels. HIT replaces a private rig."""

from collections.abc import Iterable, Mapping
from itertools import permutations, product
from typing import Any

from bearingflow.tasks.comparison.papers.corpora import public
from bearingflow.tasks.comparison.papers.plan import (
    Experiment,
    Paper,
    Tasks,
    Variant,
    confusion_of,
    transfers,
)

# The paper trains on the whole loss from the start, so pretraining is as short as it can be.
FULL = {"learning_rate": 1e-4, "transfer_rate": 1e-4, "epochs": 1, "transfer_epochs": 100}
# The same network, which never sees the target: not even in its batch normalisation.
SAME_CNN = {"name": "cnn", "architecture": "six-layer", "activation": "leaky-relu", "epochs": 15}
GRID = list(product((0.001, 0.005, 0.01, 0.05, 0.1), (1, 5, 10, 15, 20)))


def _pairs(column: str, values: Iterable[int]) -> Tasks:
    return transfers(column, {f"{s}_{t}": (s, t) for s, t in permutations(values, 2)})


def _protocol(length: int, full: bool) -> dict[str, Any]:
    return {
        "windows": {"length": length, "count": 600 if full else 150},
        "split": {"by": "time", "validation": 1 / 3, "holdout": 1 / 3},
    }


def _variants(published: str, schedule: Mapping[str, Any], *, searched: bool) -> list[Variant]:
    """Without a search, the weights are the paper's: 0.01 and 10."""
    own = {"name": "coral-sim", **schedule}
    fixed = {**own, "search": "none"}
    rival = {**schedule, "search": "default" if searched else "none"}
    source_only = {"epochs": 100, "learning_rate": 1e-4} if schedule is FULL else {}
    return [
        Variant("coral-sim", own if searched else fixed, published),
        *([Variant("coral-sim-unsearched", fixed, published)] if searched else []),
        Variant("coral-sim-raw", {**fixed, "input": "raw"}, published),
        Variant("coral", rival, "lower"),
        Variant("mmd", rival, "lower"),
        Variant("cnn-unaligned", {**SAME_CNN, **source_only}, "lower"),
        Variant("jda", {}, "lower"),
        Variant("tca", {}, "lower"),
    ]


def paper(full: bool) -> Paper:
    schedule = FULL if full else {"trials": 10}
    loads, speeds = _pairs("load", range(4)), _pairs("rpm", (600, 900, 1200))
    short, long = _protocol(1024, full), _protocol(2048, full)
    on_cwru = _variants("86.81%", schedule, searched=not full)
    on_hit = _variants("82.7% on its own rig", schedule, searched=False)
    grid = [
        Variant(
            f"coral-sim-{alignment}-{similarity}",
            {"name": "coral-sim", "alignment": alignment, "similarity": similarity, **schedule},
            "best" if (alignment, similarity) == (0.01, 10) else "",
        )
        for alignment, similarity in GRID
    ]
    return Paper(
        {"cwru": public("cwru"), "hit": public("hit")},
        [
            Experiment("CWRU, 12 load pairs", "cwru", loads, short, on_cwru),
            Experiment("HIT, 6 speed pairs", "hit", speeds, long, on_hit),
            Experiment("Lambda and mu, load 0 to 1", "cwru", {"0_1": loads["0_1"]}, short, grid),
        ],
        "150 windows a recording, not 600; 15 epochs on the source at a rate of 0.005 and 3 on the "
        "whole loss at 0.0005, not 100 at 0.0001; the search tries 10 of the grid's 25 points.",
        [confusion_of(method="coral-sim", dataset="hit")],  # the paper draws its own rig's
    )
