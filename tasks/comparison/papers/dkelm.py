"""The deep kernel ELM with Bayesian optimisation, on CWRU's load 0."""

from functools import partial
from typing import Any

from bearingflow.models.experiment.outcome import Outcome
from bearingflow.reports.drawing.svg import Canvas
from bearingflow.reports.scores import draw_search
from bearingflow.tasks.comparison.papers.corpora import EARLY_TO_LATE, one_load
from bearingflow.tasks.comparison.papers.plan import Experiment, Figure, Paper, Variant

# 250 windows in ten seconds, split 7:2:1. Nothing adapts, so the late part is all for the test.
PROTOCOL = {
    "windows": {"length": 1024, "hop": 480},
    "split": {"by": "time", "validation": 2 / 9, "holdout": 0.999},
}


def _variants(kind: str, suffix: str, full: bool) -> list[Variant]:
    quick, slow = (20, 20) if full else (5, 1)
    schedule = {"batch": 8, "epochs": 500} if full else {"epochs": 25}

    def line(title: str, published: str, repeats: int, **model: Any) -> Variant:
        return Variant(title + suffix, {"name": title, "input": kind, **model}, published, repeats)

    # Our copy of the paper lacks the untuned settings. These are ours.
    untuned = {"name": "dkelm", "n1": 100, "n2": 100, "c1": 1, "c2": 1, "delta": 1}
    return [
        line("dkelm", "99.60%", quick),
        line("dkelm-untuned", "94.54%", quick, **untuned),
        line("kelm-untuned", "83.74%", 1, name="kelm", search="none"),
        line("elm-untuned", "79.58%", quick, name="elm", search="none"),
        line("kelm", "", slow),
        line("elm", "", slow),
        *(line(name, "lower", slow, **schedule) for name in ("cnn", "cnn-2d", "cnn-fused")),
        line("dbn", "lowest", slow, **(schedule if full else {})),
    ]


def _convergence(outcome: Outcome) -> dict[str, Canvas]:
    name = outcome.finetuned.model.method.input
    scores = [trial.score for trial in outcome.pretrained.trials]
    return {f"convergence-{name}": draw_search(f"Bayesian search, input: {name}", scores)}


def paper(full: bool) -> Paper:
    experiment = partial(Experiment, dataset="cwru", tasks={"0": EARLY_TO_LATE}, protocol=PROTOCOL)
    linear = Variant(
        "dkelm-amplitudes", {"name": "dkelm", "input": "spectrum"}, "", 20 if full else 5
    )
    return Paper(
        {"cwru": partial(one_load, tested=0.11)},  # a tenth, plus the split's gap of one window
        [
            experiment("Log spectra", variants=[*_variants("log-spectrum", "", full), linear]),
            experiment("Raw windows, as in the paper", variants=_variants("raw", "-raw", full)),
        ],
        "5 repeats of the deep kernel ELM and 1 of the slower rivals, not 20; networks train for "
        "25 epochs (the DBN 100) in batches of 64, not 500 in batches of 8.",
        [Figure({"method": name}, _convergence) for name in ("dkelm", "dkelm-raw")],
    )
