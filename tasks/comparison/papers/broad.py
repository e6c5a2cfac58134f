"""Maxout broad learning with model transfer, on CWRU at 48 kHz and on MFPT."""

from collections.abc import Mapping
from typing import Any

from bearingflow.settings import Shots
from bearingflow.tasks.comparison.papers.corpora import mfpt_sets, public
from bearingflow.tasks.comparison.papers.plan import Experiment, Paper, Tasks, Variant, transfers

PROTOCOL = {
    "windows": {"length": 4096, "count": 60},
    "split": {"by": "time", "validation": 1 / 3, "holdout": 0.8},
}
AS_PUBLISHED = {"input": "spectrum", "target_share": 1}
FIXED = [(5, 1, 30, 10), (30, 40, 5, 20), (50, 20, 40, 30), (20, 5, 10, 40), (10, 30, 20, 50)]
ON_CWRU = {
    "broad": "98.4%, 35.1 s",
    "broad-as-published": "98.4%, 35.1 s",
    "bls-as-published": "97.0%, 27.4 s",
    "broad-as-published-no-transfer": "90.1%, 29.1 s",
    "dann": "about as broad, 1,400 s more",
    "broad-jda": "about as broad, 80 s more",
    "cnn": "79.0%",
    "lstm": "80.6%",
    "bpnn": "78.7%",
    "dbn": "86.4%",
}
ON_MFPT = {
    "broad": "99.4%, 30.0 s",
    "broad-as-published": "99.4%, 30.0 s",
    "dann": "99.1%, 1,076 s",
    "broad-jda": "100%, 106 s",
    "cnn": "90.8%, 71.6 s",
    "lstm": "90.0%, 57.8 s",
    "bpnn": "93.7%, 135.1 s",
    "dbn": "89.7%, 565.7 s",
}


def _tasks(column: str, names: str) -> Tasks:
    """`02_13` is the task from 0 and 2 to 1 and 3."""
    sides = {name: name.split("_") for name in names.split()}
    return transfers(column, {name: (list(s), list(t)) for name, (s, t) in sides.items()})


def _variants(published: Mapping[str, str], full: bool) -> list[Variant]:
    quick, slow = (5, 5) if full else (2, 1)

    def line(name: str, repeats: int, shots: Shots, /, **model: Any) -> Variant:
        return Variant(name, model, published.get(name, ""), repeats, [shots])

    return [
        line("broad", quick, "all"),
        line("broad-no-transfer", quick, 0, name="broad"),
        line("broad-as-published", quick, "all", name="broad", **AS_PUBLISHED),
        line("broad-as-published-no-transfer", quick, 0, name="broad", **AS_PUBLISHED),
        line("bls", quick, "all"),
        line("bls-as-published", quick, "all", name="bls", **AS_PUBLISHED),
        *(
            line(f"broad-{a}-{b}-{c}-{d}", slow, "all", name="broad", n1=a, n2=b, n3=c, n4=d)
            for a, b, c, d in FIXED
        ),
        line("cnn", slow, 0),
        line("cnn-fine-tuned", slow, "all", name="cnn"),
        line("cnn-10-epochs", slow, "all", name="cnn", epochs=10, transfer_epochs=2),
        *(line(name, slow, 0) for name in ("lstm", "bpnn", "dbn")),
        # The paper says only what kind its two transfer rivals are: deep, and of broad features.
        line("dann", slow, "all"),
        line("broad-jda", slow, "all"),
    ]


def paper(full: bool) -> Paper:
    loads = _tasks("load", "2_3 2_13 3_012 13_2 02_13 023_1")
    sets = _tasks("set", "A_C A_CD D_ABC CD_B AB_CD ACD_B")
    return Paper(
        {"cwru-48k": public("cwru-48k"), "mfpt": mfpt_sets},
        [
            Experiment("CWRU, 6 tasks", "cwru-48k", loads, PROTOCOL, _variants(ON_CWRU, full)),
            Experiment("MFPT, 6 tasks", "mfpt", sets, PROTOCOL, _variants(ON_MFPT, full)),
        ],
        "2 repeats of the searched nets and 1 of the fixed nets and the networks, not 5.",
    )
