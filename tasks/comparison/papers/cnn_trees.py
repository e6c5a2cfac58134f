"""A CNN under extremely randomised trees. CWRU's load 0 stands in for the paper's private rig."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, cast

from bearingflow.models.experiment import steps
from bearingflow.models.experiment.outcome import Outcome
from bearingflow.reports.drawing.svg import Canvas
from bearingflow.tasks.comparison.papers.corpora import (
    EARLY_TO_LATE,
    FAULTY_PERCENT,
    FOLDS,
    faulty_shares,
    one_load,
    ten_folds,
)
from bearingflow.tasks.comparison.papers.plan import (
    Experiment,
    Figure,
    Paper,
    Variant,
    confusion_of,
    transfers,
)

ACTIVATIONS = {"sigmoid": "74.89%", "tanh": "95.11%", "relu": "98.45%", "prelu": "98.14%"}
BATCHES = {8: "96.1%", 16: "97.4%", 32: "99.1%", 64: "99.6%", 128: "98.5%"}
RATES = (1e-4, 1e-3, 5e-3, 0.01, 0.05)
BEST = {("adam", 5e-3): "best"}
MAPPED = 600  # windows in each t-SNE
HOP = 364  # 330 windows in ten seconds
SHARES_HOP = 52  # about 3,300 windows in all, for each faulty share


def _protocol(hop: int) -> dict[str, Any]:
    """The search validates inside the early part. Nothing adapts, so the late one is all tested."""
    return {
        "windows": {"length": 512, "hop": hop},
        "split": {"by": "time", "validation": 0.2, "holdout": 0.999},
    }


def _maps(outcome: Outcome) -> dict[str, Canvas]:
    """A t-SNE of the test windows before and after the network."""
    from bearingflow.models.neural.network import Network
    from bearingflow.reports.embedding import draw_map

    tested = steps.examples(outcome.segments.target.where("test")).thinned(MAPPED)
    network = cast(Network, outcome.finetuned.model.method)
    return {
        "t-sne-input": draw_map("Input", tested.X, tested.y),
        "t-sne-dense": draw_map("Dense layer", network.hidden(tested.X), tested.y),
    }


def paper(full: bool) -> Paper:
    repeats, sweeps = (20, 10) if full else (3, 1)

    def swept(suffix: object, published: str, **setting: Any) -> Variant:
        model = {"name": "cnn-trees", "search": "default" if full else "none", **setting}
        return Variant(f"cnn-trees-{suffix}", model, published, sweeps)

    plain = {"architecture": "three-block", "input": "raw", "dropout": 0.25, "epochs": 15}
    rivals = [
        Variant("cnn-trees", {}, "99.6%", repeats),
        Variant("cnn-decision-tree", {}, "95.7%", repeats),
        Variant("cnn", plain, "90.2%", repeats),
        Variant("extra-trees", {"input": "raw"}, "lower", repeats if full else 1),
        Variant("decision-tree", {"input": "raw"}, "lowest", repeats if full else 1),
    ]
    optimisers = [
        swept(f"{o}-{r:g}", BEST.get((o, r), ""), optimiser=o, learning_rate=r)
        for o, r in product(("adam", "sgd", "rmsprop"), RATES)
    ]
    tables = {
        "CWRU load 0": rivals,
        "Optimisers and rates": optimisers,
        "Batches": [swept(f"batch-{n}", figure, batch=n) for n, figure in BATCHES.items()],
    }
    experiments = [
        Experiment(title, "cwru", {"0": EARLY_TO_LATE}, _protocol(HOP), variants)
        for title, variants in tables.items()
    ]
    folds = {f"fold={k}": ([n for n in range(FOLDS) if n != k], k) for k in range(FOLDS)}
    activations = [
        replace(swept(a, shown, activation=a), repeats=1) for a, shown in ACTIVATIONS.items()
    ]
    experiments.append(
        Experiment(
            "Activations, ten folds",
            "cwru-folds",
            transfers("fold", folds),
            _protocol(HOP),
            activations,
        )
    )
    for percent in FAULTY_PERCENT:
        sides = {side: {**part, "faulty": percent} for side, part in EARLY_TO_LATE.items()}
        variant = swept(f"faulty-{percent}", "98.9% or more")
        task = {f"faulty={percent}": sides}
        experiments.append(
            Experiment("Faulty share", "cwru-shares", task, _protocol(SHARES_HOP), [variant])
        )
    return Paper(
        {
            "cwru": partial(one_load, tested=0.25),
            "cwru-folds": ten_folds,
            "cwru-shares": faulty_shares,
        },
        experiments,
        "3 repeats (1 of the trees on raw windows), not 20; sweeps run once and without the "
        "search, not 10 times.",
        [Figure({"method": "cnn-trees"}, _maps), confusion_of(method="cnn-trees")],
    )
